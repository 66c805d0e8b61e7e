"""Events come out in time order, and a call that blocks does not wait for its result."""

import re
import subprocess
from decimal import Decimal

from support.live import burst, numbers, text_so_far, wait_for_text
from support.locations import IN_GUEST
from support.processes import finish
from support.programs import program

CALLS = 500 if IN_GUEST else 2000


def test_thread_that_changes_cpu_on_every_call(spoor, start):
    tracer = start(spoor.executable, "-o", "log", program("numbered_calls"), "hop",
                   stdin=subprocess.PIPE)
    burst(tracer, CALLS)
    assert finish(tracer).returncode == 0
    assert numbers(text_so_far()) == list(range(1, CALLS + 1))


def test_processes_that_take_turns_on_two_cpus(spoor):
    trace = spoor.trace("-f", "-ttt", program("taking_turns"), CALLS)
    assert numbers(trace.text) == list(range(1, CALLS + 1))
    times = [Decimal(line.split()[1]) for line in trace.lines]
    assert times == sorted(times)


def test_blocked_call_shows_before_it_returns(spoor, start):
    tracer = start(spoor.executable, "-o", "log", "head", "-c", "5", stdin=subprocess.PIPE)
    wait_for_text("\nread(0")
    assert text_so_far().endswith("\nread(0")
    tracer.stdin.write("hello")
    assert finish(tracer).stdout == "hello"
    assert re.search(r'\nread\(0, "hello", 5\) += 5\n', text_so_far())
