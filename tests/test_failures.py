"""Whatever befalls spoor, the program carries on, nothing is left, and what was written reads."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.leftovers import Holdings
from support.live import INTERRUPTIBLE, burst, stopped
from support.load import (CALL, MARK, PROBE, USDT, Busy, Traces, assert_unbroken, attach,
                          every_kind, lives_in, lives_reported)
from support.programs import program

host_only = pytest.mark.host_only
EVERY_KIND = CALL, PROBE, USDT, MARK


def small_disk(size):
    """A wrapper whose command alone sees the folder `disk` as a file system of this size."""
    Path("disk").mkdir()
    return ["unshare", "--mount", "sh", "-ec", f'mount -t tmpfs -o size={size} - disk; exec "$@"',
            "sh"]


def start_busy(spoor, start, *arguments, wrapper=()):
    """Return the program, whose `process` is the spoor that runs it, and what that holds."""
    busy = Busy(start, *wrapper, *INTERRUPTIBLE, spoor.executable, *arguments, *every_kind())
    busy.wait_for(Traces(1, 1, 1))
    holdings = Holdings(busy.pid)
    assert len(holdings.objects) > 10 and holdings.files
    return busy, holdings


def assert_readable_start(spoor, path):
    result = spoor.run("report", "-i", path, "--format=strace")
    assert result.returncode == 0 and "incomplete" in result.stderr
    Path("report").write_text(result.stdout)
    for kind in EVERY_KIND:
        assert_unbroken(lives_in("report", kind))


def test_killed(spoor, start):
    busy, holdings = start_busy(spoor, start, "record", "-e", "sched,faults", "-g")
    processes.wait_until(lambda: '<"1">' in spoor.run("report").stdout, "some is written")
    busy.process.kill()
    holdings.assert_gone()
    busy.assert_undisturbed(status=-signal.SIGKILL)
    assert_readable_start(spoor, "trace.data")


@host_only
@pytest.mark.parametrize("follow", [[], ["-f"]], ids=str)
def test_killed_at_any_moment_of_its_start(spoor, start, follow):
    """The moments are those at which it has opened so many descriptors."""
    busy = Busy(start)
    for descriptors in range(5, 200, 8):
        tracer = start(spoor.executable, *follow, *every_kind(), "-o", "log", "-p", busy.pid)
        while len(os.listdir(f"/proc/{tracer.pid}/fd")) < descriptors and not Path("log").exists():
            assert tracer.poll() is None
        with stopped(tracer):
            holdings = Holdings(tracer.pid)
            tracer.kill()
        holdings.assert_gone()
        busy.wait_for(Traces())
        if Path("log").exists():
            break
    busy.assert_undisturbed()


@host_only
def test_stopped(spoor, start):
    busy = Busy(start)
    tracer = attach(spoor, start, busy.pid, "record", *every_kind(), log="trace.data")
    busy.let_work()
    with stopped(tracer):
        busy.let_work(2000)
    busy.let_work()
    tracer.send_signal(signal.SIGINT)
    said = processes.finish(tracer).stderr
    busy.assert_undisturbed()
    assert said.startswith("spoor: recorded") and said.count("\n") == 1
    for kind in EVERY_KIND:
        assert_unbroken(lives_reported(spoor, kind))


@host_only
@pytest.mark.parametrize("command", [["-f"], ["record"]], ids=["live", "recorded"])
def test_the_disk_fills(spoor, start, command):
    busy, holdings = start_busy(spoor, start, *command, "-o", "disk/log",
                                wrapper=small_disk("256k"))
    with open(f"/proc/{busy.pid}/cwd/disk/log", "rb") as log:
        said = busy.assert_undisturbed(status=1)
        Path("log").write_bytes(log.read())
    assert re.fullmatch(r"spoor: cannot write to 'disk/log': No space left on device.*room.*\n",
                        said)
    holdings.assert_gone()
    if command == ["record"]:
        assert_readable_start(spoor, "log")
    else:
        assert_unbroken(lives_in("log"))


@host_only
@pytest.mark.parametrize("command, writers, writes", [
    pytest.param(["-f", "-s", 4096], 1, 3000, id="live"),
    pytest.param(["record", "-s", 4096], 1, 3000, id="recorded"),
    pytest.param(["-ff", "-s", 4096], 300, 10, id="a-file-for-each-thread"),
    pytest.param(["script"], 1, 60000, id="perf-text")])
def test_the_trace_leaves_the_program_room_on_its_disk(spoor, command, writers, writes):
    script = (f"for i in $(seq {writers}); do {program('random_writes')} {writes}; done "
              ">/dev/null; while [ ! -s said ]; do :; done; "
              "head -c 1500000 /dev/zero >disk/own && echo written")
    with open("said", "w") as said:
        result = processes.run([*small_disk("8M"), spoor.executable, *command, "-o", "disk/log",
                                "-e", "pwrite64", "--", "sh", "-c", script], stderr=said)
    assert (result.returncode, result.stdout) == (1, "written\n")
    assert "a reserve for other programs" in Path("said").read_text()


@host_only
@pytest.mark.parametrize("command", [["-f"], ["record"]], ids=["live", "recorded"])
def test_a_small_trace_goes_on_while_the_program_fills_the_disk(spoor, command):
    result = processes.run([*small_disk("8M"), spoor.executable, *command, "-o", "disk/log",
                            "-e", "execve", "sh", "-c", "head -c 7500000 /dev/zero >disk/own"])
    assert result.returncode == 0 and "cannot" not in result.stderr


@host_only
def test_the_backlog_has_no_folder(spoor, start):
    calls = 500_000
    os.mkfifo("fifo")
    reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
    tracer = start(spoor.executable, "-f", "-o", "fifo", "-e", "lseek",
                   program("numbered_calls"), stdin=subprocess.PIPE,
                   env=os.environ | {"TMPDIR": "missing"})
    burst(tracer, calls)
    processes.close_input(tracer)
    os.set_blocking(reader, True)
    lives = lives_in(reader)
    said = processes.finish(tracer).stderr

    lost = sum(life.lost for life in lives)
    assert sum(life.delivered + life.exits for life in lives) + lost == calls + 1
    assert not any(life.unexplained for life in lives)
    assert "cannot write to missing: No such file or directory; set TMPDIR" in said
    assert f"lost {lost} events" in said


@host_only
@pytest.mark.parametrize("command", [["-f"], ["record"]], ids=["live", "recorded"])
def test_the_pipe_is_closed(spoor, start, command):
    os.mkfifo("fifo")
    reader = start("sh", "-c", "exec cat fifo >log")
    busy, holdings = start_busy(spoor, start, *command, "-o", "fifo")
    processes.wait_until(lambda: Path("log").stat().st_size > 100_000, "some is read")
    reader.kill()
    assert "cannot" not in busy.assert_undisturbed()
    holdings.assert_gone()
