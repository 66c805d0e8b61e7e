"""A reader that does not keep up costs no events, and no more memory."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support.live import burst, numbers
from support.locations import IN_GUEST
from support.processes import finish
from support.programs import program


def stall(spoor, start, calls, *flags):
    """Have the program make all its calls while nobody reads the trace from spoor's stderr."""
    tracer = start(spoor.executable, *flags, "-e", "trace=lseek", program("numbered_calls"),
                   "paced", stdin=subprocess.PIPE, env=os.environ | {"TMPDIR": os.getcwd()})
    burst(tracer, calls)
    return tracer


def assert_complete(result, calls):
    assert result.returncode == 0
    has_losses = "lost" in result.stderr
    assert not has_losses
    in_order = numbers(result.stderr) == list(range(1, calls + 1))
    assert in_order, "calls are missing or out of order"


def test_stalled_pipe_loses_nothing(spoor, start):
    calls, ring_size = (60_000, "2M") if IN_GUEST else (500_000, "8M")
    assert_complete(finish(stall(spoor, start, calls, f"--ring-size={ring_size}")), calls)


@pytest.mark.host_only
def test_large_backlog_spills_to_an_unlinked_file(spoor, start):
    calls = 1_500_000
    tracer = stall(spoor, start, calls)

    process = Path(f"/proc/{tracer.pid}")
    spilled = sum(descriptor.stat().st_size for descriptor in (process / "fd").iterdir()
                  if os.readlink(descriptor).startswith(os.getcwd() + "/"))
    peak_kilobytes = int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1])
    assert spilled > 0
    assert os.listdir() == []
    if os.cpu_count() <= 2:  # more CPUs have more rings
        assert peak_kilobytes < 150_000
    assert_complete(finish(tracer), calls)
