"""Tracers come and go, also two at once, and a busy process does not notice."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.leftovers import Holdings
from support.live import INTERRUPTIBLE, burst, stopped
from support.load import (CALL, MARK, PROBE, USDT, Busy, Traces, assert_unbroken, assert_whole,
                          attach, every_kind, lives_in, run_long)
from support.locations import IN_GUEST
from support.programs import program
from support.uprobes import interrupt, lost_race_with_relatives

host_only = pytest.mark.host_only


def complaints(said):
    return [line for line in said.splitlines() if not line.endswith(("tached", " threads"))]


def visit(spoor, start, busy, *arguments, kinds=(CALL,)):
    tracer = attach(spoor, start, busy.pid, *arguments)
    busy.let_work()
    said = complaints(interrupt(tracer))
    if said and lost_race_with_relatives(said[-1]):
        said, kinds = said[:-1], set(kinds) - {PROBE, USDT}
    assert said == []
    assert tracer.returncode == -signal.SIGINT
    for kind in kinds:
        assert_unbroken(lives_in("log", kind))


@pytest.mark.parametrize("follow", [pytest.param([], marks=host_only), ["-f"]], ids=str)
def test_probes_and_marks_come_and_go(spoor, start, follow):
    busy = Busy(start)
    for _ in range(1 if IN_GUEST else 8):
        visit(spoor, start, busy, *follow, *every_kind(), kinds=(CALL, PROBE, USDT, MARK))
        busy.wait_for(Traces())
    busy.assert_undisturbed()


@host_only
@pytest.mark.parametrize("backend, times", [("bpf", 200), ("ptrace", 30)])
def test_attaching_and_detaching_many_times(spoor, start, backend, times):
    busy = Busy(start)
    for turn in range(times):
        visit(spoor, start, busy, f"--backend={backend}", *["-f"] * (turn % 2))
    busy.assert_undisturbed()


@host_only
@pytest.mark.parametrize("first_flags, second_flags", [([], []), (["-f"], []), (["-f"], ["-f"])],
                         ids=["links", "events and links", "events"])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["leaves", "is killed"])
def test_the_second_of_two_goes_on_when_the_first(spoor, start, first_flags, second_flags, ending):
    busy = Busy(start)
    first = attach(spoor, start, busy.pid, *first_flags, *every_kind(), log="first")
    busy.let_work()
    second = attach(spoor, start, busy.pid, *second_flags, *every_kind(), log="second")
    busy.let_work()
    holdings = Holdings(first.pid)
    first.send_signal(ending)
    assert complaints(processes.finish(first).stderr) == []
    holdings.assert_gone()
    busy.let_work()
    assert busy.traces()[:2] == (1, 1)
    said = interrupt(second)

    assert "another spoor is reading them" in said
    for kind in CALL, PROBE, USDT:
        assert_unbroken(lives_in("second", kind))
    for kind in (CALL, PROBE, USDT, MARK) if ending == signal.SIGINT else ():
        assert_unbroken(lives_in("first", kind))
    busy.assert_undisturbed()


@host_only
def test_spoor_traces_spoor(spoor):
    run_long(spoor.executable, "-f", "-o", "outer", spoor.executable, "-f", "-o", "inner",
             program("crowd"), "threads", 4, 20_000)
    for log in "inner", "outer":
        assert_whole(lives_in(log), 4, 20_000)
    assert "bpf(BPF_PROG_LOAD" in Path("outer").read_text()


def held_up_by_a_fifo(spoor, start, target):
    """Opening a FIFO holds spoor up, as arming many probes does."""
    os.mkfifo("fifo")
    tracer = start(*INTERRUPTIBLE, spoor.executable, "-f", "-e", "lseek", "-o", "fifo",
                   "-p", target.pid)
    processes.wait_until(lambda: Path(f"/proc/{tracer.pid}/wchan").read_text() in
                         ("wait_for_partner", "fifo_open"), "spoor waits for a reader")
    return tracer


@host_only
def test_nothing_is_lost_while_spoor_gets_ready(spoor, start):
    target = start(program("numbered_calls"), stdin=subprocess.PIPE)
    held_up_by_a_fifo(spoor, start, target)
    burst(target, 300_000)
    processes.finish(target)
    assert_whole(lives_in("fifo"), 1, 300_000)


@host_only
def test_an_interrupt_while_the_output_opens_keeps_what_was_captured(spoor, start):
    target = start(program("numbered_calls"), stdin=subprocess.PIPE)
    tracer = held_up_by_a_fifo(spoor, start, target)
    burst(target, 100)
    with stopped(tracer):
        tracer.send_signal(signal.SIGINT)
        reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)

    assert processes.finish(tracer).returncode == -signal.SIGINT
    with open(reader) as output:
        assert output.read().count("lseek(") == 100


@host_only
def test_an_interrupt_ends_the_wait_for_a_reader(spoor, start):
    target = start(program("numbered_calls"), stdin=subprocess.PIPE)
    tracer = held_up_by_a_fifo(spoor, start, target)
    interrupt(tracer)

    assert tracer.returncode == -signal.SIGINT


@host_only
def test_an_interrupt_while_the_output_opens_keeps_the_command_from_starting(spoor):
    Path("slow.py").write_text("import os, signal, time\n"
                               "def trace_begin():\n"
                               "    os.kill(os.getpid(), signal.SIGTERM)\n"
                               "    time.sleep(0.9)\n")
    result = spoor.run("script", "-s", "slow.py", "-e", "write", "--", "touch", "ran")

    assert result.returncode == -signal.SIGTERM
    assert not Path("ran").exists()
