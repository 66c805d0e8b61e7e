"""Tracing the whole machine: -a. These tests never run on the host."""

import os
import re
import signal

import pytest

from support import processes
from support.live import INTERRUPTIBLE, labels, start_family, text_so_far, wait_for_text

pytestmark = pytest.mark.guest_only


@pytest.mark.parametrize("option", ["-a", "--all"])
def test_traces_everything_but_itself(spoor, start, option):
    family = start_family(start)
    tracer = start(*INTERRUPTIBLE, spoor.executable, option, "-o", "log")

    def tracing_has_begun():
        assert tracer.poll() is None, tracer.stderr.read()
        os.access("probe", os.F_OK)
        return "probe" in labels(text_so_far())

    processes.wait_until(tracing_has_begun, "tracing has begun")
    own_threads = set(os.listdir(f"/proc/{tracer.pid}/task"))
    processes.finish(family)
    os.access("last", os.F_OK)
    wait_for_text('"last"')
    tracer.send_signal(signal.SIGINT)
    processes.finish(tracer)

    text = text_so_far()
    assert set(labels(text)) >= {"main", "old-thread", "new-thread", "old-child", "new-child"}
    traced = set(re.findall(r"^\d+", text, re.MULTILINE))
    assert {str(os.getpid()), str(family.pid)} <= traced
    assert not traced & own_threads
