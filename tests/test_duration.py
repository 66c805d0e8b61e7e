"""--duration keeps the slow calls, with their inputs as they were at entry."""

import re
import subprocess
import time
from pathlib import Path

import pytest

from support.live import burst, stopped, wait_for_line
from support.processes import wait_until
from support.programs import program

SLEEPER = ["perl", "-e", "select undef, undef, undef, $_ for 0.001, 0.7, 0.001"]


def test_only_slow_calls_are_shown(spoor):
    trace = spoor.trace("--duration", "500", "--json", "-e", "pselect6,select,brk", *SLEEPER)
    slow, _ = trace.events
    assert slow["args"]["timeout"] == {"tv_sec": 0, "tv_nsec": 700_000_000}
    assert slow["duration"] >= 700_000_000


def test_large_inputs_are_kept_too(spoor):
    script = "dd if=/dev/zero bs=99999 count=1 | (sleep 1; cat)"
    trace = spoor.trace("-f", "--duration=0.5s", "-s", "5000", "-e", "write", "--json",
                        "sh", "-c", f"({script}) >/dev/null 2>&1")
    call, = trace.calls("write")
    assert (call["ret"], len(call["args"]["buf"])) == (99999, 5000)


def test_fast_calls_never_reach_the_rings(spoor, start):
    tracer = start(spoor.executable, "--duration=60s", "--ring-size=16k", "-o", "log",
                   program("numbered_calls"), stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    burst(tracer, 1)
    with stopped(tracer):
        burst(tracer, 5000)
    _, errors = tracer.communicate()
    assert errors == ""
    assert Path("log").read_text() == "+++ exited with 0 +++\n"


@pytest.mark.parametrize("flags, shown", [
    (["--duration=200"], True), (["--duration=60s"], False), (["-c", "-w"], True)])
def test_a_call_that_began_before_attaching_counts_from_then(spoor, start, flags, shown):
    reader = start("head", "-c1", stdin=subprocess.PIPE)
    wait_until(lambda: Path(f"/proc/{reader.pid}/syscall").read_text().startswith("0 0x0 "),
               "it reads")
    tracer = start(spoor.executable, *flags, "-e", "read", "-T", "-o", "log", "-p", reader.pid,
                   stderr=subprocess.PIPE)
    wait_for_line(tracer.stderr, "attached")
    time.sleep(0.3)
    reader.communicate("x")
    tracer.wait()
    seconds = re.findall(r"(\d+\.\d{6})(?:>| .* read)$", Path("log").read_text(), re.MULTILINE)
    assert [float(each) >= 0.3 for each in seconds] == [True] * shown
