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
    assert trace.matching_whole(r"readv\(-1, NULL, 0\) += -1 .*")
    assert trace.matching_whole(r"readv#64\(0xf{16}, 0, 0\) += -1 .*")


@pytest.mark.host_only
def test_x32_calls_are_marked(spoor):
    text = spoor.run("-e", "readv,ioctl", program("odd_calls")).stderr
    assert re.findall(r"runs in (.*) mode. ]\n(\w+)", text) == [("x32", "readv"),
                                                                ("64 bit", "ioctl")]
    assert spoor.trace("--json", program("odd_calls")).calls("readv")[0]["abi"] == "x32"


@pytest.mark.host_only
def test_an_unfinished_struct_shows_its_inputs(spoor, strace):
    def line(tracer):
        return tracer.trace("-e", "ioctl", "--inject=ioctl:signal=KILL", program("odd_calls"),
                            status=-9).matching("^ioctl")

    assert line(spoor) == line(strace) == [
        'ioctl(-1, SIOCGIFMTU, {ifr_name="lo" <unfinished ...>) = ?']


@pytest.mark.host_only
def test_an_unfinished_line_ends_where_it_does_in_strace(spoor, strace):
    calls = ("accept4,recvmsg,readv,sendfile,getsockopt,lookup_dcookie,perf_event_open,"
             "io_uring_setup,bpf,shmctl,ptrace,ioctl")

    def lines(tracer):
        trace = tracer.trace("-f", "-e", calls, "-e", "signal=none",
                             f"--inject={calls}:signal=KILL", program("split_lines"))
        return re.findall(r"\w+\(.*\)", trace.text)

    expected = lines(strace)
    assert lines(spoor) == expected and len(expected) == 23
