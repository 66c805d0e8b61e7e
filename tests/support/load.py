"""Counts large traces with programs/tally.c, and steers programs/busy.c."""

import subprocess
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from support import processes
from support.live import INTERRUPTIBLE
from support.programs import program

# What stands before the number of each kind of event.
CALL = "lseek(-1, "
PROBE = "=== probe_busy:step(number="
USDT = "=== sdt_busy:step(number="
MARK = '=== <"'

# Tracing millions of calls on a busy machine takes its time.
LONG_TIMEOUT = 400


class Life(NamedTuple):
    """One thread, from its first line to its exit."""
    tid: int
    first: int
    last: int
    delivered: int
    lost: int
    unexplained: int
    exits: int


def parse_lives(text):
    return [Life(*map(int, line.split())) for line in text.splitlines()]


def lives_in(log, kind=CALL):
    with open(log) as file:
        result = processes.run([program("tally"), kind], stdin=file)
    assert (result.returncode, result.stderr) == (0, "")
    return parse_lives(result.stdout)


def run_long(*command):
    """Return the output of a command that has nothing to complain of."""
    with processes.started(command) as process:
        stdout, stderr = process.communicate(timeout=LONG_TIMEOUT)
    assert (process.returncode, stderr) == (0, "")
    return stdout


def lives_traced(spoor, *arguments, wrapper=()):
    return parse_lives(run_long(*wrapper, spoor.executable, "-f", "-o",
                                f"|{program('tally')} '{CALL}'", *arguments))


def lives_reported(spoor, kind=CALL):
    return parse_lives(run_long("bash", "-o", "pipefail", "-c",
                                '"$0" report --format=strace | "$1" "$2"',
                                spoor.executable, program("tally"), kind))


def lives_recorded(spoor, *arguments, wrapper=()):
    run_long(*wrapper, spoor.executable, "record", "-q", *arguments)
    return lives_reported(spoor)


def assert_unbroken(lives):
    """Each thread's events follow one another, from wherever they begin."""
    assert any(life.delivered for life in lives)
    assert [life for life in lives if life.lost or life.unexplained] == []


def assert_whole(lives, workers, calls):
    assert_unbroken(lives)
    assert Counter((life.first, life.last, life.delivered) for life in lives
                   if life.delivered) == {(1, calls, calls): workers}


class Traces(NamedTuple):
    """What a tracer has changed in a process."""
    breakpoint: int = 0
    semaphore: int = 0
    marks: int = 0


class Busy:
    def __init__(self, start, *wrapper):
        self.process = start(*wrapper, program("busy"), stdin=subprocess.PIPE)
        self.pid = self.process.pid
        self.traces()  # so it has been loaded

    def traces(self):
        print(file=self.process.stdin, flush=True)
        line = processes.read_line(self.process.stdout)
        assert line, processes.finish(self.process)
        self.steps, *traces = map(int, line.split())
        return Traces(*traces)

    def wait_for(self, traces):
        processes.wait_until(lambda: self.traces() == traces, f"it has {traces}")

    def let_work(self, steps=100):
        self.traces()
        goal = self.steps + steps
        processes.wait_until(lambda: self.traces() and self.steps >= goal, "it has worked on")

    def assert_undisturbed(self, status=0):
        """Let it end, once nothing of a tracer is left in it. Return what a wrapper said."""
        self.wait_for(Traces())
        self.let_work()
        result = processes.finish(self.process)
        assert (result.returncode, result.stdout) == (status, "done\n"), result.stderr
        return result.stderr


def every_kind():
    """The events of all that programs/busy.c does in a step."""
    return ["-e", "lseek,marks", "-e", f"uprobe:{program('busy')}:step number=$arg1:s64",
            "-e", "sdt_busy:step number=arg1"]


def attach(spoor, start, pid, *arguments, log="log"):
    """Return once tracing has begun."""
    Path(log).unlink(missing_ok=True)
    tracer = start(*INTERRUPTIBLE, spoor.executable, *arguments, "-o", log, "-p", pid)

    def has_begun():
        assert tracer.poll() is None, tracer.stderr.read()
        return Path(log).exists() and Path(log).stat().st_size

    processes.wait_until(has_begun, "tracing has begun")
    return tracer
