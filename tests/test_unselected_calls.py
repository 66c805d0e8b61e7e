"""What is shown of calls that -e trace= does not name, or that have no place in the tables."""

import re

import pytest

from support.programs import program

BACKENDS = pytest.mark.parametrize("backend", ["--backend=bpf", "--backend=ptrace"])


def names(trace):
    return re.findall(r"^(\w+)\(", trace.text, re.MULTILINE)


@BACKENDS
@pytest.mark.parametrize("calls", ["none", "exit_group"])
def test_unknown_calls_are_always_shown(spoor, strace, backend, calls):
    command = ["-e", f"trace={calls}", program("unknown_calls")]
    expected = names(strace.trace(*command))
    assert "syscall_0x190" in expected
    assert names(spoor.trace(backend, *command)) == expected


def test_but_not_where_only_other_events_are_named(spoor):
    assert not names(spoor.trace("-e", "marks", program("unknown_calls")))


@BACKENDS
def test_the_number_on_an_exit_is_that_of_the_last_call(spoor, strace, backend):
    command = ["-n", "-e", "chdir", "env", "-C", "/", "true"]
    assert spoor.trace(backend, *command).lines == strace.trace(*command).lines


@pytest.mark.host_only
def test_calls_that_are_only_noted_are_not_tampered_with(spoor):
    spoor.trace("-n", "-e", "execve", "--inject=chdir:error=EIO", "env", "-C", "/", "true")


@BACKENDS
def test_restart_syscall_names_a_call_that_is_not_shown(spoor, backend):
    trace = spoor.trace(backend, "-f", "-e", "restart_syscall", program("resumed_sleep"))
    assert set(re.findall(r"(\w+)\((<.*?>)?", trace.text)) == {
        ("restart_syscall", "<... resuming interrupted nanosleep ...>")}


@BACKENDS
def test_x32_calls_have_names(spoor, backend):
    trace = spoor.trace(backend, "-e", "access,readv", program("odd_calls"))
    assert trace.matching_whole(r'access\("x32", F_OK\) += -1 .*')
    assert names(trace)[-1] == "readv"


@pytest.mark.host_only
def test_an_unfinished_struct_shows_its_inputs(spoor, strace):
    def line(tracer):
        return tracer.trace("-e", "ioctl", "--inject=ioctl:signal=KILL", program("odd_calls"),
                            status=-9).matching("^ioctl")

    assert line(spoor) == line(strace) == [
        'ioctl(-1, SIOCGIFMTU, {ifr_name="lo" <unfinished ...>) = ?']
