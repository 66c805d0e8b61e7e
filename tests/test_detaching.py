"""Leaving programs before they end: -b, --syscall-limit, -I and --kill-on-exit; and odd targets."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.live import INTERRUPTIBLE, stopped, text_so_far, wait_for_line, wait_for_text
from support.masking import mask_addresses, mask_pids
from support.processes import close_input, finish, run, state_of, wait_until

host_only = pytest.mark.host_only
BACKENDS = pytest.mark.parametrize("backend", [
    "--backend=bpf", pytest.param("--backend=ptrace", marks=host_only)])
WAITING = ["sh", "-c", "echo $$; read line; echo went on"]


def outcome(tracer, *arguments):
    result = tracer.run(*arguments)
    said = mask_pids(mask_addresses(result.stderr.replace(f"{tracer.executable}: ", "spoor: ")))
    return result.returncode, result.stdout, re.sub(r"(Process|pid) +\d+|\d+ vars", "N", said)


def has_ended(pid):
    try:
        return state_of(pid) == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def start_waiting(start, *tracer):
    """Return the tracer, and the pid of a command that waits for a line."""
    process = start(*INTERRUPTIBLE, *tracer, "-e", "read", "-o", "log", *WAITING,
                    stdin=subprocess.PIPE)
    pid = int(wait_for_line(process.stdout, "\n"))
    wait_for_text("read(0")
    return process, pid


@BACKENDS
@pytest.mark.parametrize("script", ["cd /; exec sh -c 'cd /tmp; echo on; exit 3'",
                                    "/nowhere 2>&-; sh -c 'cd /tmp'; cd /; exit 4"],
                         ids=["command", "child"])
def test_detaching_at_execve(spoor, strace, backend, script):
    arguments = ["-f", "-q", "-a1", "-b", "execve", "-e", "execve,chdir", "-e", "signal=none",
                 "sh", "-c", script]
    expected = outcome(strace, *arguments)
    assert "<detached ...>" in expected[2] and 'chdir("/tmp' not in expected[2]
    assert outcome(spoor, backend, *arguments) == expected


@host_only
@BACKENDS
@pytest.mark.parametrize("flags", [
    "--syscall-limit=1", "--syscall-limit=1 -Z -c -U calls", "--syscall-limit=3",
    "--syscall-limit=1 -f --seccomp-bpf"])
def test_the_limit_and_the_status(spoor, strace, backend, flags):
    """A call that never returns does not count."""
    arguments = [*flags.split(), "-e", "chdir,exit_group", "sh", "-c",
                 "cd /; cd /nowhere 2>&-; exit 3"]
    assert outcome(spoor, backend, *arguments) == outcome(strace, *arguments)


@host_only
@BACKENDS
def test_a_first_execve_that_fails(spoor, backend):
    Path("text").touch(0o755)
    lines = spoor.run(backend, "./text").stderr.splitlines()
    assert "= -1 ENOEXEC" in lines[0]
    assert lines[1:] == ["spoor: exec: Exec format error; a script needs a #! line",
                         "+++ exited with 1 +++"]


@host_only
@pytest.mark.parametrize("level, passes_it_on", [("anywhere", False), ("waiting", True)])
def test_an_interrupt_detaches_at_once(spoor, start, level, passes_it_on):
    tracer, pid = start_waiting(start, spoor.executable, "-I", level)
    tracer.terminate()
    assert tracer.wait() == -signal.SIGTERM
    assert text_so_far().endswith(" <detached ...>\n")
    if passes_it_on:
        wait_until(lambda: has_ended(pid), "the command has ended")
    close_input(tracer)
    assert finish(tracer).stdout == ("" if passes_it_on else "went on\n")


@host_only
@pytest.mark.parametrize("way", ["never", "blocked", "named strace"])
def test_an_interrupt_that_is_not_answered(spoor, start, way):
    os.symlink(spoor.executable, "strace")
    tracer, _ = start_waiting(start, *{
        "never": [spoor.executable, "-I3"],
        "blocked": ["env", "--block-signal=TERM", spoor.executable, "-I2"],
        "named strace": ["./strace"]}[way])
    tracer.terminate()
    if way == "named strace":
        wait_until(lambda: "ShdPnd:\t" + "0" * 16 in Path(f"/proc/{tracer.pid}/status").read_text(),
                   "spoor has taken the signal")
    close_input(tracer)
    assert finish(tracer).returncode == 0
    assert text_so_far().endswith("+++ exited with 0 +++\n")


@host_only
def test_a_signal_for_the_commands_parent_does_not_come_back(spoor):
    script = 'kill $PPID; until grep -q "ShdPnd:.0*$" /proc/$PPID/status; do :; done; sleep 0.2'
    assert spoor.trace("-e", "none", "-e", "signal=TERM", "sh", "-c", script).lines == [
        "+++ exited with 0 +++"]


@host_only
def test_ptrace_names_the_call_that_attaching_interrupts(spoor, start):
    sleeper = start("sleep", "1000")
    wait_until(lambda: "nanosleep" in Path(f"/proc/{sleeper.pid}/wchan").read_text(), "it sleeps")
    start(spoor.executable, "--backend=ptrace", "-o", "log", "-p", sleeper.pid)
    wait_for_text("...>")
    assert text_so_far() == "restart_syscall(<... resuming interrupted clock_nanosleep ...>"


@host_only
def test_a_pending_blocked_signal_stays_so(spoor):
    assert run(["env", "--block-signal=HUP", "sh", "-c", 'kill -HUP $$; exec "$@"', "sh",
                spoor.executable, "-I2", "-e", "none", "true"]).returncode == 0


@BACKENDS
@pytest.mark.parametrize("ending", [signal.SIGKILL, pytest.param(signal.SIGTERM, marks=host_only)])
def test_kill_on_exit_reaches_the_children(spoor, start, backend, ending):
    tracer = start(spoor.executable, backend, "-f", "-I1", "--kill-on-exit", "-e", "none",
                   "sh", "-c", "sleep 600 & echo $$ $!; wait")
    pids = wait_for_line(tracer.stdout, " ").split()
    tracer.send_signal(ending)
    wait_until(lambda: all(map(has_ended, pids)), "both have been killed")


@BACKENDS
def test_attaching_to_a_stopped_process_names_the_signal(spoor, start, backend):
    """The parent's wait takes the signal out of /proc."""
    target = start("sleep", "600", start_new_session=False, process_group=0,
                   preexec_fn=lambda: signal.signal(signal.SIGTSTP, signal.SIG_DFL))
    target.send_signal(signal.SIGTSTP)
    os.waitpid(target.pid, os.WUNTRACED)
    tracer = start(spoor.executable, backend, "-o", "log", "-p", target.pid)
    wait_for_text("\n")
    tracer.terminate()
    assert finish(tracer).stderr == (f"spoor: Process {target.pid} attached\n"
                                     f"spoor: Process {target.pid} detached\n")
    assert text_so_far() == "--- stopped by SIGTSTP ---\n"
    wait_until(lambda: state_of(target.pid) == "T", "it is only stopped")


@host_only
@BACKENDS
def test_a_bad_pid_does_not_keep_the_others_from_being_traced(spoor, start, backend):
    target = start("cat", stdin=subprocess.PIPE)
    with stopped(target):
        tracer = start(spoor.executable, backend, "-o", "log", "-e", "exit_group",
                       "-p", f"{2**22},{target.pid}", "sh", "-c", "exit 3")
        wait_for_text("exited with 3")
    close_input(target)
    result = finish(tracer)
    assert result.returncode == 3 and f"cannot attach to {2**22}: no such" in result.stderr
    lines = [line.split(maxsplit=1) for line in text_so_far().splitlines()]
    assert lines[0] == [str(target.pid), "--- stopped by SIGSTOP ---"]
    assert lines[-1] == [str(target.pid), "+++ exited with 0 +++"]


@host_only
def test_kill_on_exit_outlasts_a_change_of_user(spoor, start):
    """That clears a parent-death signal."""
    tracer = start(spoor.executable, "--kill-on-exit", "-e", "none", "setpriv", "--reuid=65534",
                   "sh", "-c", "echo $$; exec sleep 600")
    pid = int(wait_for_line(tracer.stdout, "\n"))
    tracer.kill()
    wait_until(lambda: has_ended(pid), "it has been killed")
