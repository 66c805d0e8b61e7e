"""A program that is faster than spoor is slowed down, and loses nothing."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import processes
from support.json_lines import parse_events
from support.live import burst, stopped
from support.load import assert_whole, lives_in, run_long
from support.locations import IN_GUEST
from support.programs import program
from support.trace_data import report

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


def test_nobody_waits_for_a_stopped_spoor(spoor, start):
    """A thread that paused would find spoor stalled, which the line would then say."""
    tracer = start(spoor.executable, "-e", "lseek", "-o", "log", SMALL_RINGS,
                   program("numbered_calls"), "fast", stdin=subprocess.PIPE)
    burst(tracer, 10)
    with stopped(tracer):
        burst(tracer, EVENTS)
    assert re.fullmatch(r"spoor: lost \d+ events.* while it was stopped\n",
                        processes.finish(tracer).stderr)


def test_a_wrong_choice_is_refused(spoor):
    result = spoor.run("--when-full=block", "true")
    assert result.returncode != 0
    assert "wait" in result.stderr and "drop" in result.stderr
