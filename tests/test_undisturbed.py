"""A traced program behaves as it does untraced."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.live import burst, text_so_far, wait_for_text
from support.programs import program

INHERITED_STATE = re.compile(
    r"^(?:Umask|[UG]id|Groups|TracerPid|Threads|Sig(?:Pnd|Blk|Ign)|ShdPnd|Cap\w+|NoNewPrivs|Seccomp"
    r"|Cpus_allowed):.*", re.MULTILINE)

SETUPS = {
    "plain": [],
    "odd": ["nice", "env", "--ignore-signal=INT,PIPE,CHLD,HUP", "--block-signal=USR1,TERM",
            "prlimit", "--nofile=200:", "--memlock=65536:"],
}


def both_outputs(spoor, wrapper, *command, **options):
    untraced = processes.run([*wrapper, *command], **options)
    assert untraced.returncode == 0, untraced.stderr
    return spoor.trace("-f", *command, wrapper=wrapper, **options).stdout, untraced.stdout


@pytest.mark.parametrize("redirection", ["", "7</dev/null", "<&-"],
                         ids=["usual", "extra", "closed-stdin"])
def test_descriptors(spoor, redirection):
    wrapper = ["sh", "-c", f'exec "$@" {redirection}', "sh"]
    traced, untraced = both_outputs(spoor, wrapper, "ls", "/proc/self/fd")
    assert traced == untraced


@pytest.mark.parametrize("setup", SETUPS)
def test_signal_state_credentials_and_limits(spoor, setup):
    traced, untraced = both_outputs(spoor, SETUPS[setup], "cat", "/proc/self/limits",
                                    "/proc/self/status")
    assert INHERITED_STATE.findall(traced) == INHERITED_STATE.findall(untraced) != []
    assert traced.partition("Name:")[0] == untraced.partition("Name:")[0]


@pytest.mark.host_only
@pytest.mark.parametrize("setup", SETUPS)
def test_scheduling(spoor, setup):
    traced, untraced = both_outputs(spoor, SETUPS[setup], "sh", "-c", "exec ps -o cls,ni,rtprio $$")
    assert traced == untraced


@pytest.mark.host_only
def test_environment(spoor):
    environment = {"PATH": "/usr/bin", "EMPTY": "", "ODD": "a=b\nc"}
    traced, untraced = both_outputs(spoor, [], "env", "-0", env=environment)
    assert traced == untraced


@pytest.mark.host_only
def test_standard_input_reaches_the_program(spoor):
    Path("input").write_text("one\ntwo\n")
    with open("input") as file:
        assert spoor.trace("cat", stdin=file).stdout == "one\ntwo\n"


def test_ignored_signal_does_not_interrupt_a_call(spoor):
    trace = spoor.trace("-f", program("child_during_epoll"))
    assert trace.stdout == "epoll_wait=0 first_fd=3\n"
    assert len(trace.matching("--- SIGCHLD ")) == 1


@pytest.mark.host_only
@pytest.mark.parametrize("status", [0, 1, 42, 255])
def test_exit_status_becomes_spoors(spoor, status):
    trace = spoor.trace("sh", "-c", f"exit {status}", status=status)
    assert trace.lines[-1] == f"+++ exited with {status} +++"


@pytest.mark.host_only
@pytest.mark.parametrize("name", ["TERM", "KILL", "SEGV", "PIPE", "USR1"])
def test_fatal_signal_becomes_spoors(spoor, name):
    trace = spoor.trace("sh", "-c", f"ulimit -c 0; kill -{name} $$",
                        status=-signal.Signals[f"SIG{name}"])
    assert trace.lines[-1].startswith(f"+++ killed by SIG{name} ")
    assert os.listdir() == [], "spoor must not leave a core dump of its own"


def test_program_goes_on_when_spoor_is_killed(spoor, start):
    tracer = start(spoor.executable, "-o", "log", program("numbered_calls"), stdin=subprocess.PIPE)
    burst(tracer, 1)
    tracer.kill()
    tracer.wait()
    print(1, file=tracer.stdin)
    assert processes.finish(tracer).stdout == "done\n"


def test_an_ignored_signal_shows_while_the_call_goes_on(spoor, start):
    reader = start("head", "-c1", stdin=subprocess.PIPE)
    start(spoor.executable, "-e", "read", "-o", "log", "-p", reader.pid)
    wait_for_text("read(0")
    reader.send_signal(signal.SIGWINCH)
    wait_for_text("--- SIGWINCH")
    assert "ERESTART" not in text_so_far()
