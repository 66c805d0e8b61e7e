"""Tracing every process of a control group: --cgroup."""

import contextlib
import os
import re
import signal
from pathlib import Path

import pytest

from support import processes
from support.live import INTERRUPTIBLE, text_so_far, wait_for_text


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
