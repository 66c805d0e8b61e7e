"""--duration keeps the slow calls, with their inputs as they were at entry."""

import subprocess

from support.live import burst, stopped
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
    assert open("log").read() == "+++ exited with 0 +++\n"
