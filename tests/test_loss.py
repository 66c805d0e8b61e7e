"""When spoor is stopped and the rings overflow, it says exactly what was lost, and where."""

import re
import subprocess
from pathlib import Path

import pytest

from support.json_lines import parse_events
from support.live import burst, stopped, text_so_far, wait_for_text
from support.processes import close_input, finish, state_of, wait_until
from support.programs import program

FLOOD = 10_000
LOSS = re.compile(r"=== lost (?:(1) event|([2-9]|\d\d+) events)$")


def start_with_small_rings(spoor, start, *flags, mode="fast"):
    tracer = start(spoor.executable, "--ring-size=64k", "-o", "log", *flags,
                   program("numbered_calls"), mode, stdin=subprocess.PIPE)
    burst(tracer, 10)
    return tracer


def overflow(tracer):
    """Make 10 + FLOOD + 10 calls in all, the flood while spoor is stopped."""
    with stopped(tracer):
        burst(tracer, FLOOD)
    wait_until(lambda: len(text_so_far().splitlines()) > 10, "spoor reads its rings again")
    burst(tracer, 10)
    return finish(tracer)


def account_for(text):
    """Check that each gap is as long as the losses reported in it. Return (accounted, lost)."""
    accounted = lost = 0
    for line in text.splitlines():
        if loss := LOSS.search(line):
            count = int(loss[1] or loss[2])
            accounted += count
            lost += count
        elif call := re.search(r"lseek\(-1, (\d+),", line):
            accounted += 1
            assert int(call[1]) == accounted
        else:
            assert line.endswith("+++ exited with 0 +++")
            accounted += 1
    return accounted, lost


def assert_reported(result, lost):
    assert result.returncode == 0
    assert lost > 0
    assert result.stderr.splitlines()[-1].startswith(f"spoor: lost {lost} event")


@pytest.mark.parametrize("mode", ["fast", pytest.param("hop", marks=pytest.mark.host_only)])
def test_losses_are_counted_in_place(spoor, start, mode):
    result = overflow(start_with_small_rings(spoor, start, "-e", "trace=lseek", mode=mode))
    accounted, lost = account_for(text_so_far())
    assert accounted == 10 + FLOOD + 10 + 1  # the exit is an event too
    assert_reported(result, lost)


@pytest.mark.host_only
def test_loss_line_has_the_pid_and_time_prefix(spoor, start):
    overflow(start_with_small_rings(spoor, start, "-f", "-tt", "-e", "trace=lseek"))
    pid = text_so_far().split()[0]
    assert re.search(rf"^{pid} +\d\d:\d\d:\d\d\.\d{{6}} === lost \d+ events$", text_so_far(),
                     re.MULTILINE)


def test_losses_of_a_program_that_ends_while_spoor_is_stopped(spoor, start):
    tracer = start_with_small_rings(spoor, start, "-f", "-e", "trace=lseek")
    wait_for_text("lseek(-1, 10,")
    pid = text_so_far().split()[0]
    with stopped(tracer):
        burst(tracer, FLOOD)
        close_input(tracer)
        wait_until(lambda: state_of(pid) == "Z", "the program has ended")
    result = finish(tracer)
    accounted, lost = account_for(text_so_far())
    assert accounted == 10 + FLOOD + 1
    assert_reported(result, lost)


@pytest.mark.host_only
def test_losses_in_json(spoor, start):
    result = overflow(start_with_small_rings(spoor, start, "--json", "-e", "trace=lseek"))
    accounted = lost = 0
    for event in parse_events(Path("log").read_bytes()):
        accounted += event["count"] if event["kind"] == "lost" else 1
        lost += event["count"] if event["kind"] == "lost" else 0
        if event["kind"] == "syscall":
            assert event["args"]["offset"] == accounted
    assert accounted == 10 + FLOOD + 10 + 1
    assert_reported(result, lost)


def test_calls_that_are_filtered_out_never_reach_the_rings(spoor, start):
    tracer = start_with_small_rings(spoor, start, "-e", "trace=access")
    with stopped(tracer):
        burst(tracer, FLOOD)
    assert finish(tracer).stderr == ""
    assert "lost" not in text_so_far()
    assert text_so_far().endswith("+++ exited with 0 +++\n")
