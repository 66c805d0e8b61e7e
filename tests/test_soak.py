"""A short run of tests/soak/run, and that it sees what it looks for."""

import re
import signal
import subprocess
import sys

import pytest

from soak.pauses import PauseWatch
from soak.remains import remains_in
from support.live import stopped
from support.locations import TESTS
from support.processes import finish, wait_until
from support.uprobes import Probed, interrupt, start_tracer

pytestmark = [pytest.mark.host_only, pytest.mark.unsanitized]

HANG_SECONDS = 900


@pytest.mark.alone
def test_a_real_mix_is_unharmed_while_spoor_comes_and_goes(start):
    soak = start(TESTS / "soak/run", "--seed", 1, "--seconds", 15, stderr=subprocess.STDOUT)
    try:
        report, _ = soak.communicate(timeout=HANG_SECONDS)
    except subprocess.TimeoutExpired:
        soak.send_signal(signal.SIGTERM)
        report = finish(soak).stdout
    assert soak.returncode == 0, report
    assert re.search(r" [1-9]\d* bytes of traces, .* 0 faults$", report), report


def test_stops_and_spins_are_pauses_and_waiting_for_a_cpu_is_not(start, tmp_path, monkeypatch):
    def held():
        return {(int(pause.who.split()[-1]), pause.how)
                for pause in watch.pauses() if pause.length > 100e6}

    monkeypatch.setenv("SLOW_STEPS", "")
    watch = PauseWatch(start, tmp_path)
    sleeper = start("sleep", "infinity")
    spinner = start("taskset", "-c", 0, sys.executable, "-c",
                    "import os\nwhile True: os.getrandom(200 << 20)")
    start("taskset", "-c", 0, "nice", "-19", "sh", "-c", "while :; do :; done")
    expected = {(sleeper.pid, "was stopped"), (spinner.pid, "spun in the kernel")}
    with watch.polling(), stopped(sleeper):
        wait_until(lambda: held() >= expected, "both pauses are seen")
    assert held() == expected


def test_breakpoints_are_seen_in_a_program(spoor, start):
    probed = Probed(start)
    tracer = start_tracer(start, spoor, "-p", probed.pid)
    probed.wait_for(Probed.ARMED)
    assert any("has breakpoints in" in text for text in remains_in(probed.pid))
    interrupt(tracer)
    probed.wait_for(Probed.UNTOUCHED)
    wait_until(lambda: not list(remains_in(probed.pid)), "the breakpoints are gone")
