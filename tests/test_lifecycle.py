"""Signals, stops, exits and overlapping calls read as they do in strace.

The tracers watch separate runs here, because ptrace changes how the kernel delivers signals.
"""

import re
import signal

import pytest

from support.masking import mask_addresses, mask_cpu_times, mask_pids, with_pids_of_one_width
from support.programs import program
from support.strace_diff import lines_by_thread

CALLS = "trace=kill,tgkill,rt_sigqueueinfo,rt_sigreturn,wait4,execve,exit,exit_group," \
    "pause,recvfrom,access"

STATUS_BY_SCENARIO = {
    "handled": 0,
    "queued": 0,
    "ignored": 0,
    "terminated": -signal.SIGTERM,
    "killed": 0,
    "segfault": -signal.SIGSEGV,
    "interrupted": 0,
    "restarted": 0,
    "child_exits": 0,
    "stopped": 0,
    "thread_exits": 4,
    "thread_executes": 0,
    "leader_exits_first": 3,
    "signals_after_the_leader": -signal.SIGTERM,
    "orphan_is_not_stopped": 0,
    "forbidden_call": -signal.SIGKILL,
}


def masked(text):
    return mask_pids(mask_cpu_times(mask_addresses(text)))


def scenarios_and_backends():
    for scenario in STATUS_BY_SCENARIO:
        yield scenario, "bpf"
        yield pytest.param(scenario, "ptrace", marks=pytest.mark.host_only)


@pytest.mark.parametrize("scenario, backend", scenarios_and_backends())
def test_each_thread_reads_as_in_strace(spoor, strace, scenario, backend):
    def threads(tracer, *flags):
        trace = tracer.trace(*flags, "-f", "-e", CALLS, program("lifecycle"), scenario,
                             status=STATUS_BY_SCENARIO[scenario])
        by_thread = lines_by_thread(masked(trace.text))
        return "".join(f"{tid} {line}\n" for tid in by_thread for line in by_thread[tid])

    assert threads(spoor, f"--backend={backend}") == threads(strace)


def test_the_status_is_that_of_the_process_even_if_its_last_thread_is_not_traced(spoor):
    trace = spoor.trace("-e", "exit", program("lifecycle"), "leader_exits_first", status=3)
    assert trace.lines == ["exit(0) = ?", "+++ exited with 3 +++"]


def test_overlapping_calls_are_split_as_in_strace(spoor, strace):
    arguments = ["-f", "-e", "trace=recvfrom,access", program("lifecycle"), "overlapping"]
    actual, expected = with_pids_of_one_width(
        lambda tracer: masked(tracer.trace(*arguments).text), spoor, strace)
    # strace prints this if the process's end kills a thread that it has stopped at some call.
    expected = re.sub(r"^\d+ +\?\?\?\(.*\n", "", expected, flags=re.MULTILINE)
    assert "<unfinished ...>" in expected and "<... recvfrom resumed>" in expected
    assert actual == expected


@pytest.mark.host_only
@pytest.mark.parametrize("flags", [["-f"], ["-f", "-q"], []], ids=" ".join)
def test_pid_prefixes_and_messages_on_stderr(spoor, strace, flags):
    def messages(tracer):
        result = tracer.run(*flags, "-e", "trace=access", program("lifecycle"), "child_exits")
        text = masked(result.stderr.replace(f"{tracer.executable}: ", "spoor: "))
        return re.sub(r"si_pid=\d+", "si_pid=CHILD", text)

    actual, expected = with_pids_of_one_width(messages, spoor, strace)
    assert actual == expected
