"""A trace knows when it ended, and shows what was still under way then."""

import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.json_lines import parse_events
from support.live import INTERRUPTIBLE, wait_for_line
from support.overview import chrome_events, output_of, summary
from support.processes import finish, state_of, wait_until
from support.programs import program
from support.trace_data import events, record, report

SECONDS = 0.3
WAIT = SECONDS * 1e9


def wait_until_hung(output, pid=None):
    wait_for_line(output, "ready")
    if pid:
        wait_until(lambda: Path(f"/proc/{pid}/syscall").read_text().startswith("0 0x0 "),
                   "it reads")


def trace_hang(spoor, start, *arguments, call_is_new=False, ending=signal.SIGINT, until=None):
    """Attach to programs/hung.c, and leave while it is blocked."""
    target = start(program("hung"), stdin=subprocess.PIPE)
    wait_until_hung(target.stdout, target.pid)
    tracer = start(*INTERRUPTIBLE, spoor.executable, *arguments, "-p", target.pid)
    wait_until(lambda: Path("log").exists() or Path("trace.data").exists(), "it has attached")
    wait_until(lambda: state_of(target.pid) == "S", "ptrace has let it go on")
    if call_is_new:
        print(file=target.stdin, flush=True)
        wait_until_hung(target.stdout, target.pid)
    time.sleep(SECONDS)
    if until:
        wait_until(until, "the recording has got that far")
    tracer.send_signal(ending)
    return finish(tracer)


def check_hung_read(found, entry_unseen):
    call, = [event for event in found if event.get("status") == "detached"]
    assert (call["name"], call["args"]["fd"]) == ("read", 0)
    assert call["elapsed"] >= WAIT and call.get("entry_unseen", False) == entry_unseen
    assert re.search("await_input.* main ", " ".join(f["symbol"] for f in call["stack"]))


@pytest.mark.parametrize("call_is_new", [False, True])
@pytest.mark.parametrize("backend", ["bpf", "ptrace"])
def test_duration_shows_the_call_that_hangs(spoor, start, backend, call_is_new):
    trace_hang(spoor, start, f"--backend={backend}", "--duration=100", "-k", "--json", "-o", "log",
               call_is_new=call_is_new)
    check_hung_read(parse_events(Path("log").read_bytes()), not call_is_new)


@pytest.mark.parametrize("flags", [[], ["--duration=100"]])
def test_so_does_a_recording(spoor, start, flags):
    trace_hang(spoor, start, "record", "-g", *flags, call_is_new=True)
    check_hung_read(events(spoor, "--duration=100"), False)
    assert re.search(r"\d{3}\.\d+ ms\): hung/\d+ read\(0, .*\) = \? <detached>\n", report(spoor))
    assert "detached" not in report(spoor, "--duration=100s")


def test_its_text_has_the_time_and_the_stack(spoor, start):
    trace_hang(spoor, start, "--duration=100", "-k", "-o", "log")
    text = Path("log").read_text()
    seconds = re.match(r"read\(0 <detached ...> /\* start not seen \*/ <unfinished after (.*)>",
                       text)
    assert float(seconds[1]) >= SECONDS and "await_input" in text


def test_each_hung_call_names_its_thread(spoor, start):
    targets = [start(program("hung"), stdin=subprocess.PIPE) for _ in range(2)]
    for target in targets:
        wait_until_hung(target.stdout, target.pid)
    tracer = start(*INTERRUPTIBLE, spoor.executable, "--duration=1",
                   *(f"-p{target.pid}" for target in targets))
    wait_for_line(tracer.stderr, f"{targets[1].pid} attached")
    time.sleep(0.01)
    tracer.send_signal(signal.SIGINT)
    named = re.findall(r"\[pid +(\d+)\] read", finish(tracer).stderr)
    assert sorted(map(int, named)) == sorted(target.pid for target in targets)


@pytest.mark.parametrize("deaf", [False, True])
def test_open_spans_and_operations_are_shown_too(spoor, start, deaf):
    tracer = start(*INTERRUPTIBLE, spoor.executable, "--duration=100", "--json", "-o", "log",
                   "env", *["--ignore-signal=TERM"] * deaf, program("hung"), stdin=subprocess.PIPE)
    wait_until_hung(tracer.stdout)
    time.sleep(SECONDS + 0.1)
    tracer.terminate()
    tracer.wait()
    found = {e.get("name"): e for e in parse_events(Path("log").read_bytes())}
    for name in "read", "READ", "open":
        assert found[name].get("elapsed", found[name].get("duration")) >= WAIT


@pytest.mark.parametrize("backend", ["bpf", "ptrace"])
def test_an_attached_recording_lasts_until_it_is_ended(spoor, start, backend):
    trace_hang(spoor, start, "record", f"--backend={backend}")
    found = summary(spoor)
    thread, = found["threads"]
    assert found["duration"] == thread["lifetime"] >= WAIT
    assert thread["in_calls"]["read"] >= WAIT
    if backend == "bpf":
        assert thread["blocked"] == thread["blocked_in"]["read"] == found["duration"]
    assert summary(spoor, "--time=100,200")["duration"] == 100_000_000
    assert max(e.get("dur", 0) for e in chrome_events(spoor) if e["name"] == "read") >= WAIT / 1000


def test_so_nearly_does_that_of_a_killed_recorder(spoor, start):
    def has_lasted():
        result = spoor.run("report", "--json", "-e", "read")
        return any(e.get("elapsed", 0) >= 2 * WAIT for e in parse_events(result.stdout.encode()))

    trace_hang(spoor, start, "record", ending=signal.SIGKILL, until=has_lasted)
    assert has_lasted()


def test_with_duration_it_says_that_it_lacks_the_call(spoor, start):
    trace_hang(spoor, start, "record", "--duration=100", call_is_new=True, ending=signal.SIGKILL,
               until=lambda: not spoor.run("report").returncode)
    assert "lacks the calls that had not returned" in spoor.run("report").stderr


@pytest.mark.guest_only
@pytest.mark.parametrize("flags", [[], ["--duration=100"]])
def test_a_wide_scope_counts_calls_from_its_start(spoor, start, flags):
    ends, stays = (start(program("hung"), stdin=subprocess.PIPE) for _ in range(2))
    for target in ends, stays:
        wait_until_hung(target.stdout, target.pid)
    tracer = start(*INTERRUPTIBLE, spoor.executable, "record", "-a", "-e", "read", *flags)
    wait_until(Path("trace.data").exists, "it records")
    time.sleep(SECONDS)
    finish(ends)
    tracer.send_signal(signal.SIGINT)
    finish(tracer)
    calls = {e["pid"]: e for e in events(spoor, "--duration=100") if e.get("name") == "read"}
    assert calls[ends.pid]["duration"] >= WAIT and calls[ends.pid]["entry_unseen"]
    if flags:
        assert calls[stays.pid]["elapsed"] >= WAIT


@pytest.mark.guest_only
def test_a_wide_recording_of_nothing_has_a_length(spoor):
    record(spoor, "-a", "-e", "swapon", "sleep", SECONDS)
    assert summary(spoor, "-e", "swapon")["duration"] >= WAIT


HITS = ["-e", "uprobe:libc:nanosleep", "-e", "uprobe:libc:nanosleep%return"]
SPAN = ["--span", "nanosleep,nanosleep%return"]
NAPS = ["sh", "-c", "sleep 0.3; sleep 0"]


def kinds(found):
    return [event["kind"] for event in found if event["kind"] not in ("exit", "signal")]


def test_duration_keeps_slow_spans_and_no_hits(spoor):
    flags = [*SPAN, "--duration=290"]
    assert kinds(spoor.trace("-f", "--json", *HITS, *flags, *NAPS).events)[:1] == ["span"]
    record(spoor, *HITS, "-e", "cpu-clock", *NAPS)
    assert set(kinds(events(spoor, *flags))) == {"span"}
    assert kinds(events(spoor, "--duration=0.001")) == []
    assert "probe" not in output_of(spoor, "summary", *flags)


def test_duration_warns_that_hits_are_dropped(spoor):
    trace = spoor.trace("--json", *HITS, "--duration=1", "sleep", "0.01")
    assert kinds(trace.events) == [] and "--span" in trace.stderr


def test_quick_calls_still_begin_and_end_spans(spoor):
    trace = spoor.trace("--json", "--duration=200", "--span", "getppid,getpgrp",
                        "-e", "getppid,getpgrp", "perl", "-e",
                        "getppid; select undef, undef, undef, 0.3; getpgrp")
    assert "span" in kinds(trace.events)


def test_probes_calls_and_switches_cover_the_same_time(spoor, start):
    target = start(program("lockstep"))
    wait_for_line(target.stdout, "ready")
    tracer = start(*INTERRUPTIBLE, spoor.executable, "record", "-g", "-e", "lseek,sched",
                   "-e", f"uprobe:{program('lockstep')}:step number=$arg1:s64", "-p", target.pid)
    wait_until(lambda: "lseek" in spoor.run("report").stdout, "it records")
    tracer.send_signal(signal.SIGINT)
    finish(tracer)
    found = events(spoor, "--sched")
    hits = [e["args"]["number"] for e in found if e["kind"] == "probe"]
    calls = [e["args"]["offset"] for e in found if e["kind"] == "syscall"]
    assert calls[0] in (hits[0] - 1, hits[0]) and calls[-1] in (hits[-1] - 1, hits[-1])
    last_switch = max(e["time"] for e in found if e["name"].startswith("sched:"))
    assert sum(e["time"] > last_switch for e in found if e["kind"] == "syscall") <= 1


@pytest.mark.host_only
def test_a_signal_that_is_sent_twice_does_not_end_a_slow_detach(spoor, start):
    """As by timeout(1). A stop makes the detach slow, unless it comes too late for it."""
    target = start("sleep", "600")

    def recording_is_whole():
        Path("trace.data").unlink(missing_ok=True)
        tracer = start(spoor.executable, "record", "-e", "uprobe:libc:str[a-f]*", "-p", target.pid)
        wait_until(lambda: not spoor.run("report").returncode, "it records")
        tracer.terminate()
        time.sleep(0.003)
        for number in signal.SIGTERM, signal.SIGSTOP:
            tracer.send_signal(number)
        time.sleep(0.35)
        tracer.send_signal(signal.SIGCONT)
        finish(tracer)
        return "incomplete" not in spoor.run("report").stderr

    assert any(recording_is_whole() for _ in range(3))


def test_counts_say_that_they_lack_a_start_and_an_end(spoor, start):
    result = trace_hang(spoor, start, "-c", "-w", "-o", "log", call_is_new=True)
    assert "the start of 1 call was not seen" in result.stderr
    assert "calls that have not returned are not counted" in result.stderr
