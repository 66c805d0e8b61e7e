"""A program that is faster than spoor is slowed down, and loses nothing."""

import contextlib
import ctypes
import json
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import processes
from support.json_lines import parse_events
from support.live import burst, stopped, text_so_far, wait_for_text
from support.load import assert_unbroken, assert_whole, attach, lives_in, run_long
from support.locations import IN_GUEST
from support.programs import program
from support.trace_data import report
from support.uprobes import interrupt

EVENTS = 2_000 if IN_GUEST else 20_000
SMALL_RINGS = "--ring-size=64k"
ON_ONE_CPU = ["taskset", "--cpu-list", max(os.sched_getaffinity(0))]
# As in a container: spoor's threads then have no priority over the program's.
UNPRIVILEGED = ["prlimit", "--rtprio=0", "--nice=0",
                "setpriv", "--bounding-set=-sys_nice", "--inh-caps=-sys_nice"]
REAL_TIME = ["chrt", "--fifo", "50"]


def crowd(spoor, threads, *flags, tracer=(), target=()):
    return [*ON_ONE_CPU, *tracer, spoor.executable, SMALL_RINGS, *flags, "-f", "-e", "lseek",
            "-o", "log", *target, program("crowd"), "threads", threads, EVENTS // threads]


@pytest.mark.parametrize("threads", [1, 8])
def test_calls_wait_for_a_reader_without_priority(spoor, threads):
    run_long(*crowd(spoor, threads, tracer=UNPRIVILEGED))
    assert_whole(lives_in("log"), threads, EVENTS // threads)


def test_a_real_time_program_does_not_starve_the_reader(spoor):
    run_long(*crowd(spoor, 2, target=REAL_TIME))
    assert_whole(lives_in("log"), 2, EVENTS // 2)


@pytest.mark.host_only
def test_threads_wait_while_a_monitor_has_locked_spoors_memory(spoor, start):
    """The kernel holds that lock for whoever reads smaps, and the crowd starves the holder."""
    threads, calls = 16, 20_000
    tracer = start(*UNPRIVILEGED, spoor.executable, "-f", "-e", "lseek", "-o", "log",
                   "--ring-size=1M", program("crowd"), "threads", threads, calls)
    with contextlib.suppress(ProcessLookupError):
        while tracer.poll() is None:
            Path(f"/proc/{tracer.pid}/smaps_rollup").read_bytes()
    assert processes.finish(tracer).returncode == 0
    assert_whole(lives_in("log"), threads, calls)


def test_probes_wait_in_a_program_that_makes_no_calls(spoor):
    target = program("without_calls")
    run_long(*ON_ONE_CPU, *UNPRIVILEGED, spoor.executable, SMALL_RINGS, "-o", "log",
             "-e", f"uprobe:{target}:step number=$arg1:s64", target, "steps", EVENTS)
    numbers = re.findall(r"number=(\d+)", Path("log").read_text())
    assert list(map(int, numbers)) == list(range(EVENTS))


def test_page_faults_wait_too(spoor):
    run_long(*ON_ONE_CPU, spoor.executable, "record", "-q", SMALL_RINGS, "-e", "faults",
             *REAL_TIME, program("without_calls"), "faults", EVENTS)
    events = parse_events(report(spoor, "--json", "-e", "faults").encode())
    kinds = Counter(event["kind"] for event in events)
    assert kinds["fault"] >= EVENTS and not kinds["lost"]


def test_dropping_is_a_choice_and_is_named_as_the_cause(spoor):
    result = processes.run(crowd(spoor, 1, "--when-full=drop", target=REAL_TIME))
    lives = lives_in("log")
    lost = sum(life.lost for life in lives)
    assert lost > 0
    assert re.fullmatch(rf"spoor: lost {lost} events.* as --when-full=drop allows; .*\n",
                        result.stderr)


def start_counting(spoor, start, *flags):
    tracer = start(spoor.executable, *flags, "-e", "lseek", "-o", "log", SMALL_RINGS,
                   program("numbered_calls"), "fast", stdin=subprocess.PIPE)
    burst(tracer, 10)
    return tracer


def test_nobody_waits_for_a_stopped_spoor(spoor, start):
    """A thread that paused would find spoor stalled, which the line would then say."""
    tracer = start_counting(spoor, start)
    with stopped(tracer):
        burst(tracer, EVENTS)
    assert re.fullmatch(r"spoor: lost \d+ events.* while it was stopped\n",
                        processes.finish(tracer).stderr)


@pytest.mark.host_only
def test_the_cause_of_a_loss_is_in_the_recording(spoor, start):
    tracer = start_counting(spoor, start, "record", "-q", "--when-full=drop")
    with stopped(tracer):
        burst(tracer, EVENTS)
    assert processes.finish(tracer).stderr.endswith(" while it was stopped\n")

    shown = spoor.run("report", "-i", "log")
    assert re.fullmatch(r"spoor: warning: \d+ events were lost while it was stopped\n",
                        shown.stderr)
    assert "warning" not in shown.stdout
    text = spoor.run("summary", "-i", "log").stdout
    assert "spoor lost them while it was stopped.\n" in text and "--ring-size" not in text
    found = json.loads(spoor.run("summary", "-i", "log", "--json").stdout)
    assert (found["lost"]["cause"], found["warnings"]) == ("while it was stopped", [])


def test_nobody_waits_for_a_reader_that_hangs(spoor, start):
    """Only spoor's other threads are held, so it does not look stopped."""
    seize, interrupt, detach, any_thread = 0x4206, 0x4207, 17, 0x40000000
    ptrace = ctypes.CDLL(None).ptrace
    tracer = start_counting(spoor, start)
    wait_for_text("lseek")
    threads = {int(name) for name in os.listdir(f"/proc/{tracer.pid}/task")} - {tracer.pid}
    held = [tid for tid in threads
            if not ptrace(seize, tid, None, None) and not ptrace(interrupt, tid, None, None)]
    for tid in held:
        os.waitpid(tid, any_thread)
    burst(tracer, EVENTS)
    for tid in held:
        ptrace(detach, tid, None, None)
    assert "while it was blocked" in processes.finish(tracer).stderr


@pytest.mark.host_only
@pytest.mark.parametrize("ends", [False, True], ids=["goes on", "ends meanwhile"])
def test_under_ptrace_nobody_waits_for_a_stopped_spoor_either(spoor, start, ends):
    calls = 40_000  # its ring holds 29,000
    tracer = start(spoor.executable, "--backend=ptrace", "-f", "-e", "lseek", "-o", "log",
                   program("numbered_calls"), stdin=subprocess.PIPE)
    burst(tracer, 10)
    wait_for_text("lseek(-1, 10,")
    with stopped(tracer):
        burst(tracer, calls)
        if ends:
            processes.close_input(tracer)
            pid = text_so_far().split()[0]
            processes.wait_until(lambda: processes.state_of(pid) == "Z", "the program has ended")
    if not ends:
        wait_for_text("lseek(-1, 20000,")
        burst(tracer, 10)
    said = processes.finish(tracer).stderr

    life, = lives_in("log")
    assert life.lost > 0 and not life.unexplained and life.exits == 1
    assert life.delivered + life.lost == 10 + calls + (0 if ends else 10)
    assert ends or life.last == 10 + calls + 10
    assert re.fullmatch(rf"spoor: lost {life.lost} events.* while it was stopped\n", said)


def test_a_flood_that_outlasts_the_trace_has_lost_nothing(spoor, start):
    """It goes on while the probe is taken out, and nobody waits for spoor then."""
    target = start(program("numbered_calls"), stdin=subprocess.PIPE)
    burst(target, 1)
    tracer = attach(spoor, start, target.pid, SMALL_RINGS, "-f", "-q", "-e", "lseek,read",
                    "-e", "uprobe:libc:getpid")
    print(10**12, file=target.stdin, flush=True)
    wait_for_text("lseek(-1, 1000,")
    assert interrupt(tracer) == ""
    assert_unbroken(lives_in("log"))


def test_a_wrong_choice_is_refused(spoor):
    result = spoor.run("--when-full=block", "true")
    assert result.returncode != 0
    assert "wait" in result.stderr and "drop" in result.stderr
