"""Calls that wait before the kernel runs them: for a page, a seccomp supervisor or a tracer."""

import signal
import subprocess
from pathlib import Path

import pytest

from support.json_lines import parse_events
from support.live import INTERRUPTIBLE, wait_for_line
from support.overview import by_name, summary
from support.processes import close_input, finish, state_of, wait_until
from support.programs import program
from support.trace_data import record

CALLS = ["-e", "pwrite64,chdir,fchdir"]
WAIT = 300_000_000
CAUSES = ["page", "answer", "consent", "tracer"]


def calls_in(log="log"):
    return [e for e in parse_events(Path(log).read_bytes()) if e["kind"] == "syscall"]


def wait_until_held(process):
    caller = wait_for_line(process.stdout, "waiting").split()[1]
    wait_until(lambda: state_of(caller) in "SDt", "the call waits")
    return caller


@pytest.mark.parametrize("flags", [[], ["--duration=200"]], ids=["all", "slow"])
@pytest.mark.parametrize("backend, cause", [*(("bpf", cause) for cause in CAUSES),
                                            *(("ptrace", cause) for cause in CAUSES[:3])])
def test_the_wait_is_part_of_the_call(spoor, backend, cause, flags):
    trace = spoor.trace(f"--backend={backend}", "-f", "--json", *flags, *CALLS,
                        program("early_waits"), cause, stdin=subprocess.DEVNULL)
    call, = trace.calls("pwrite64" if cause == "page" else "chdir")
    assert call["duration"] >= WAIT - 50_000_000 and "entry_unseen" not in call
    assert {"late", "/"} & set(call["args"].values())
    for following in trace.calls("fchdir"):
        assert following["time"] >= call["time"] + call["duration"] + (
            100_000_000 if cause == "tracer" else 0)


@pytest.mark.parametrize("cause", ["page", "answer"])
def test_the_summary_has_the_wait_in_the_call(spoor, cause):
    record(spoor, *CALLS, "-e", "sched", program("early_waits"), cause, stdin=subprocess.DEVNULL)
    found = summary(spoor)
    assert not [row for row in found["calls"] if "partial" in row]
    name = "pwrite64" if cause == "page" else "chdir"
    assert by_name(found["calls"])[name]["total"] >= WAIT - 50_000_000
    assert found["threads"][0]["blocked_in"][name] >= WAIT - 50_000_000


@pytest.mark.parametrize("cause", ["page", "answer", "tracer"])
def test_one_that_waits_to_the_end_is_shown(spoor, start, cause):
    ignoring = ["env", "--ignore-signal=INT", program("early_waits"), cause]
    tracer = start(*INTERRUPTIBLE, spoor.executable, "-f", "-k", "--json", "--duration=100",
                   "-o", "log", *CALLS, *ignoring, stdin=subprocess.PIPE)
    wait_until_held(tracer)
    tracer.send_signal(signal.SIGINT)
    tracer.wait()
    call, = [call for call in calls_in() if call["status"] == "detached"]
    assert call["elapsed"] >= WAIT and "entry_unseen" not in call
    assert any(frame["symbol"].startswith("wait_for_") for frame in call["stack"])


@pytest.mark.parametrize("cause", ["page", "answer", "consent"])
def test_one_that_is_found_waiting_is_shown_once(spoor, start, cause):
    target = start(program("early_waits"), cause, stdin=subprocess.PIPE)
    wait_until_held(target)
    tracer = start(spoor.executable, "-T", "-o", "log", "-e", "pwrite64,chdir", "-p", target.pid)
    wait_for_line(tracer.stderr, "attached")
    close_input(target)
    finish(tracer)
    text = Path("log").read_text()
    assert text.count("(") == 1 and " /* start not seen */ <" in text


@pytest.mark.host_only
def test_waits_that_find_no_room_are_warned_of(spoor):
    trace = spoor.trace("-f", "-T", *CALLS, program("early_waits"), "crowd")
    assert "calls leave out a wait" in trace.stderr
