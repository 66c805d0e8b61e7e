"""Tracing every process of a control group: --cgroup."""

import contextlib
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import processes
from support.live import INTERRUPTIBLE, text_so_far, wait_for_text
from support.trace_data import events


def own_cgroup():
    mount = re.search(r"^\S+ (\S+) cgroup2 ", Path("/proc/mounts").read_text(), re.MULTILINE)
    if not mount:
        pytest.skip("needs cgroup v2")
    path = re.search(r"^0::/(.*)", Path("/proc/self/cgroup").read_text(), re.MULTILINE)
    return Path(mount[1], path[1])


@pytest.fixture
def cgroup():
    """A new group, with a group named inner in it, that holds only what the test puts there."""
    group = own_cgroup() / f"spoor-test-{os.getpid()}"
    with contextlib.ExitStack() as cleanup:
        for directory in (group, group / "inner"):
            directory.mkdir()
            cleanup.callback(directory.rmdir)
        yield group


def run_in(group, script):
    result = processes.run(["sh", "-ec", f"echo $$ >{group}/cgroup.procs; {script}"])
    assert result.returncode == 0, result.stderr


def test_traces_members_and_nobody_else(spoor, cgroup, start):
    tracer = start(*INTERRUPTIBLE, spoor.executable, "-o", "log", "--cgroup", cgroup)

    def tracing_has_begun():
        assert tracer.poll() is None, tracer.stderr.read()
        run_in(cgroup, ": >probe")
        return '"probe"' in text_so_far()

    processes.wait_until(tracing_has_begun, "tracing has begun")
    run_in(cgroup, ": >member; (: >child); true")
    run_in(cgroup / "inner", ": >nested")
    run_in(cgroup, f"echo $$ >{cgroup.parent}/cgroup.procs; : >departed")
    Path("outsider").touch()
    run_in(cgroup, ": >last")
    wait_for_text('"last"')
    tracer.send_signal(signal.SIGINT)
    processes.finish(tracer)

    created = re.findall(r'^\d+ +openat\(AT_FDCWD, "(\w+)"', text_so_far(), re.MULTILINE)
    assert [name for name in created if name != "probe"] == ["member", "child", "nested", "last"]


def test_duration_shows_calls_that_began_before_or_end_after(spoor, cgroup, start):
    def reader():
        cat = start("cat", stdin=subprocess.PIPE)
        processes.wait_until(
            lambda: Path(f"/proc/{cat.pid}/syscall").read_text().startswith("0 0x0 "), "it reads")
        return cat

    ends, stays = reader(), reader()
    reader()  # an outsider
    for member in ends, stays:
        (cgroup / "cgroup.procs").write_text(str(member.pid))
    tracer = start(*INTERRUPTIBLE, spoor.executable, "record", "--cgroup", cgroup, "-e", "read",
                   "--duration=100")
    processes.wait_until(Path("trace.data").exists, "it records")
    time.sleep(0.2)
    processes.finish(ends)
    tracer.send_signal(signal.SIGINT)
    processes.finish(tracer)
    processes.finish(stays)
    calls = {e["pid"]: e for e in events(spoor) if e["kind"] == "syscall"}
    assert set(calls) == {ends.pid, stays.pid}
    assert min(calls[ends.pid]["duration"], calls[stays.pid]["elapsed"]) >= 200_000_000
