"""Which calls the filters choose, and which data the dumps show, beside strace."""

import re
from pathlib import Path

import pytest

from support import processes
from support.programs import program

pytestmark = pytest.mark.host_only

# getcwd's buffer is no input, and Linux has never had the other two.
ONLY_STRACE = {"getcwd", "getpmsg", "putpmsg"}
# Their second path, their own descriptor, and the group's.
ONLY_SPOOR = {"rename", "epoll_ctl", "perf_event_open"}


def test_a_path_chooses_the_calls_that_strace_chooses(spoor, strace):
    def chosen(tracer):
        trace = tracer.trace("-qq", "-P", "/etc/passwd", "-e", "raw=all", program("each_argument"),
                             "/etc/passwd")
        return {re.sub(r"0x\w{8,}", "POINTER", line) for line in trace.lines}

    def names(lines):
        return {line.partition("(")[0] for line in lines}

    actual, expected = chosen(spoor), chosen(strace)
    assert len(actual) > 200
    assert names(expected - actual) <= ONLY_STRACE and names(actual - expected) <= ONLY_SPOOR


@pytest.mark.parametrize("flags", ["--backend=bpf", "--backend=ptrace"])
def test_dumps_of_vectors_and_messages(spoor, strace, flags):
    arguments = ["-e", "/v$|msg", "-e", "read=all", "-e", "write=all", program("transfers")]
    actual, expected = (trace.matching(r"^ [|*=]")
                        for trace in [spoor.trace(flags, *arguments), strace.trace(*arguments)])
    assert " = 0 buffers in vector 1" in actual and " * 4 bytes in buffer 2" in actual
    assert actual == expected


def test_an_execve_that_changes_the_id_is_detached(spoor, strace):
    actual, expected = (
        [re.sub(r"0x\w+|\d+", "", line) for line in tracer.trace(
            "-f", "-e", "execve", "-e", "status=detached", program("lifecycle"),
            "thread_executes").matching("execve")]
        for tracer in [spoor, strace])
    assert actual[0].endswith("<pid changed to  ...>") and actual == expected


def test_a_change_of_personality_is_a_line_of_the_trace(spoor, strace):
    actual, expected = (tracer.trace("--quiet=none", program("int_0x80")).text
                        for tracer in [spoor, strace])
    pattern = r"(?m)^\[ Process PID=\S+ (runs in .*)\n(\w+)"
    assert re.findall(pattern, actual) == re.findall(pattern, expected) != []


def test_pids_that_are_always_shown_have_no_brackets(spoor):
    text = spoor.run("--always-show-pid", "-e", "none", "true").stderr
    assert re.fullmatch(r"\d+ +\+\+\+ exited with 0 \+\+\+\n", text)


@pytest.mark.parametrize("flags", ["-e kvm=vcpu", "--kvm=vcpu+", "--kvm=vcpu+ -X verbose"])
def test_exits_of_a_virtual_cpu(spoor, strace, flags):
    """Without KVM, both show only that no machine could be made."""
    status = processes.run([program("tiny_guest")]).returncode
    actual, expected = (
        tracer.trace(*flags.split(), "-e", "ioctl", program("tiny_guest"),
                     status=status).matching("KVM_CREATE_VM|KVM_RUN|^ VCPU")
        for tracer in [spoor, strace])
    assert actual == expected != []
    assert status or any(line.endswith("= 0 (KVM_EXIT_MMIO)") for line in actual)


def test_each_process_has_a_file_even_if_nothing_is_chosen(spoor):
    result = spoor.run("-ff", "-o", "log", "-qq", "-e", "none", "-e", "signal=none",
                       "sh", "-c", "/bin/true & wait; echo $$ $!")
    assert {path.name: path.read_text() for path in Path().glob("log*")} == {
        f"log.{pid}": "" for pid in result.stdout.split()} != {}
