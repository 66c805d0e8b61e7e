"""Marks fit a program's limits, give its memory back, and are not lost when they come fast."""

import re
import shutil
import signal
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from support import processes
from support.json_lines import parse_events
from support.live import INTERRUPTIBLE, stopped, wait_for_line, wait_for_text
from support.locations import IN_GUEST, TESTS
from support.marks import messages, of_kind, request, start_on_request
from support.processes import wait_until
from support.programs import program

host_only = pytest.mark.host_only

FLOOD = 24_000 if IN_GUEST else 40_000  # the buffer holds some 21,000
POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
MAY_LOCK_8_MB = ["prlimit", "--memlock=8388608", *POWERLESS]
ON_ONE_CPU = ["taskset", "--cpu-list", "0"]
WITHOUT_PRIORITY = ["prlimit", "--rtprio=0", "--nice=0",
                    "setpriv", "--bounding-set=-sys_nice", "--inh-caps=-sys_nice"]
BACKENDS = pytest.mark.parametrize("tracer", [[], POWERLESS], ids=["bpf", "ptrace"])


def trace_marks(spoor, *command, tracer=(), flags=()):
    trace = spoor.trace("--json", "-f", "-e", "marks", *flags, *command, wrapper=tracer)
    assert {event["status"] for event in of_kind(trace.events, "exit")} == {0}, trace.stderr
    return trace


def counted_by_thread(events):
    """Return how far each thread has counted. A loss must stand where its marks would."""
    reached = defaultdict(int)
    for event in events:
        if event["kind"] == "lost":
            reached[event["tid"]] += event["count"]
        elif event["kind"] == "mark" and event["message"].isdigit():
            assert int(event["message"]) == reached[event["tid"]]
            reached[event["tid"]] += 1
    return list(reached.values())


def assert_whole(trace, threads, each):
    assert not of_kind(trace.events, "lost") and not of_kind(trace.events, "warning")
    assert counted_by_thread(trace.events) == [each] * threads


@host_only
@BACKENDS
@pytest.mark.parametrize("limits, steps, threads", [
    (MAY_LOCK_8_MB, "threads=1 lock threads=64", 65),
    (MAY_LOCK_8_MB, "lock forks=8", 8),
    (["prlimit", "--as=110000000"], "threads=1 allocate=100", 1),
    (["prlimit", "--as=3200000"], "threads=4", 4),
    (["prlimit", "--data=1700000"], "allocate=1 threads=1", 1),
    (["prlimit", "--fsize=0"], "threads=2", 2),
    (["prlimit", "--nofile=8"], "descriptors forks=2", 2),
], ids=["lock", "lock and fork", "as", "tight as", "data", "fsize", "nofile"])
def test_a_program_keeps_within_its_limits(spoor, tracer, limits, steps, threads):
    limits = [word for word in limits if not (tracer and word in POWERLESS)]
    assert_whole(trace_marks(spoor, *limits, program("mark_loads"), "marks=50", *steps.split(),
                             tracer=tracer), threads, 50)


@host_only
@pytest.mark.parametrize("name", ["mark_formats", "mark_formats_i386"])
def test_formats_come_out_the_same_without_a_buffer(spoor, name):
    trace = trace_marks(spoor, "prlimit", "--fsize=0", program(name), tracer=POWERLESS)
    assert messages(trace.events) == trace.stdout.split("\0")[:-1]


@host_only
def test_long_marks_come_out_the_same_without_a_buffer(spoor):
    with_buffer, without = (trace_marks(spoor, *limits, program("marking"), "sizes").events
                            for limits in ([], ["prlimit", "--as=3200000"]))
    assert messages(without) == messages(with_buffer) != []


@host_only
def test_libraries_share_one_buffer(spoor):
    Path("lib.c").write_text('#include <spoor/trace.h>\n'
                             'void speak(const char *name) { trace_printf("%s", name); }')
    subprocess.run(["gcc", "-shared", "-fPIC", f"-I{TESTS.parent}/include", "lib.c",
                    "-o", "lib.so"], check=True)
    names = [shutil.copy("lib.so", f"./lib{i}.so") for i in range(60)]
    trace = trace_marks(spoor, *MAY_LOCK_8_MB, program("mark_loads"), "libraries=60", "lock",
                        "allocate=2")
    assert messages(trace.events) == names


@pytest.mark.parametrize("name, tracer, target", [
    ("mark_loads", WITHOUT_PRIORITY, []),
    ("mark_loads", [], ["chrt", "--fifo", "50"]),
    pytest.param("mark_loads_i386", WITHOUT_PRIORITY, [], marks=host_only),
    pytest.param("mark_loads", POWERLESS, [], marks=host_only),
], ids=["bpf", "real-time", "i386", "ptrace"])
def test_a_flood_is_not_lost(spoor, name, tracer, target):
    trace = trace_marks(spoor, *target, program(name), f"marks={FLOOD // 16}", "signals=5000",
                        "threads=16", tracer=[*ON_ONE_CPU, *tracer],
                        flags=["--ring-size=64k", "-e", "signal=none"])
    assert_whole(trace, 16, FLOOD // 16)


def attach(spoor, start, process, log, wrapper=()):
    tracer = start(*INTERRUPTIBLE, *wrapper, spoor.executable, "-o", log, "-e", "marks", "-p",
                   str(process.pid), stderr=subprocess.PIPE)
    wait_until(Path(log).exists, "spoor has begun")
    return tracer


def has_buffer(process):
    return re.search("spoor-marks|/dev/zero", Path(f"/proc/{process.pid}/maps").read_text())


def start_traced(spoor, start, *flags, name="mark_loads"):
    tracer = start(spoor.executable, "--json", "-o", "log", *flags, program(name), "on_request",
                   stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    wait_for_line(tracer.stdout, "ready")
    return tracer


def test_marks_that_go_by_calls_show_no_call(spoor, start):
    tracer = start_traced(spoor, start, "-e", "prctl,marks")
    with stopped(tracer):
        request(tracer, FLOOD)
    assert processes.finish(tracer).stderr == ""
    events = parse_events(Path("log").read_bytes())
    assert counted_by_thread(events) == [FLOOD]
    assert 0 < len(of_kind(events, "syscall")) < FLOOD // 4


@BACKENDS
def test_a_buffer_follows_once_a_stopped_spoor_goes_on(spoor, start, tracer):
    process = start_on_request(start, tracer)
    reader = attach(spoor, start, process, "log", tracer)
    with stopped(reader):
        assert request(process, 3) == 3
        assert not has_buffer(process)
    wait_until(lambda: request(process, 1) and has_buffer(process), "it has a buffer")
    made = request(process, 1)
    wait_for_text(f'<"{made - 1}">')
    assert re.findall(r'<"(\d+)">', Path("log").read_text()) == [str(i) for i in range(made)]


@host_only
@pytest.mark.parametrize("name, flags, cause", [
    ("mark_loads", [], "while it was stopped"),
    ("mark_loads", ["--when-full=drop"], "while it was stopped"),
    ("mark_loads_v1", [], "an older spoor/trace.h, which drops them"),
])
def test_a_loss_is_counted_and_has_its_cause(spoor, start, name, flags, cause):
    tracer = start_traced(spoor, start, "--ring-size=16k", "-e", "marks", *flags, name=name)
    for _ in range(3):
        with stopped(tracer):
            request(tracer, 23000)
        request(tracer, 1000)
    stderr = processes.finish(tracer).stderr
    events = parse_events(Path("log").read_bytes())
    assert counted_by_thread(events) == [72000]
    assert f"lost {72000 - len(messages(events))} events" in stderr and cause in stderr


def kilobytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return [int(re.search(rf"{key}:\s+(\d+)", status)[1]) for key in ("VmSize", "VmRSS")]


def start_locked(start, name):
    process = start(*MAY_LOCK_8_MB, program(name), "lock", "on_request", stdin=subprocess.PIPE)
    wait_for_line(process.stdout, "ready")
    request(process, 1)
    return process


def test_attaches_do_not_add_up(spoor, start):
    process = start_locked(start, "mark_loads")
    own = kilobytes(process)
    for turn, ending in enumerate([signal.SIGINT, signal.SIGKILL] * 2):
        tracer = attach(spoor, start, process, f"log{turn}")
        made = request(process, FLOOD)
        wait_for_text(f'<"{made - 1}">', f"log{turn}")
        tracer.send_signal(ending)
        tracer.wait()
        wait_until(lambda: request(process, 1) == request(process, 1), "marks are off")
        assert all(now - before < 700 for now, before in zip(kilobytes(process), own))


@host_only
@BACKENDS
def test_the_first_released_header_still_works(spoor, tracer):
    assert_whole(trace_marks(spoor, program("mark_loads_v1"), "marks=2000", "threads=6",
                             tracer=tracer), 6, 2000)


@host_only
def test_its_large_buffer_is_refused_where_it_would_do_harm(spoor, start):
    advice = "an older spoor/trace.h, whose buffer is too large"
    assert advice in trace_marks(spoor, "prlimit", "--as=200000000", program("mark_loads_v1"),
                                 "allocate=100").stderr
    process = start_locked(start, "mark_loads_v1")
    own = kilobytes(process)
    tracer = attach(spoor, start, process, "log")
    assert request(process, 1) == 0 and kilobytes(process)[0] == own[0]
    tracer.send_signal(signal.SIGINT)
    assert advice in tracer.stderr.read()


@pytest.mark.guest_only
@pytest.mark.parametrize("name", ["mark_loads", "mark_loads_v1"])
def test_a_flood_does_not_fill_a_small_memory_cgroup(spoor, start, name):
    group = Path("/sys/fs/cgroup", name)
    Path("/sys/fs/cgroup/cgroup.subtree_control").write_text("+memory")
    group.mkdir()
    (group / "memory.max").write_text("2M")
    process = start("sh", "-c", f"echo $$ >{group}/cgroup.procs; exec $0 on_request",
                    program(name), stdin=subprocess.PIPE)
    wait_for_line(process.stdout, "ready")
    tracer = attach(spoor, start, process, "log")
    request(process, 1)
    wait_for_text('<"0">')
    with stopped(tracer):
        assert request(process, 100_000) == 100_001
