"""With -D, the command takes over spoor's process."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.live import text_so_far, wait_for_line, wait_for_text
from support.processes import TIMEOUT, close_input, finish, state_of, wait_until

host_only = pytest.mark.host_only
BACKENDS = pytest.mark.parametrize("backend", [
    "--backend=bpf", pytest.param("--backend=ptrace", marks=host_only)])


def start_daemon(spoor, start, *flags, script="read line"):
    """Return the command, and the pid of its tracer."""
    command = start(spoor.executable, *flags, "-o", "log", "sh", "-c", f"echo $$ $PPID; {script}",
                    stdin=subprocess.PIPE)
    assert wait_for_line(command.stdout, " ") == f"{command.pid} {os.getpid()}\n"
    return command, tracer_of(command.pid)


def tracer_of(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("TracerPid:")[1].split()[0])


@BACKENDS
@pytest.mark.parametrize("flags, end", [([], "+++ exited with 3 +++\n"),
                                        pytest.param(["-c"], " total\n", marks=host_only)])
def test_the_trace_is_whole_when_the_parent_learns_of_the_end(spoor, start, backend, flags, end):
    command, _ = start_daemon(spoor, start, backend, "-D", *flags, script="read line; exit 3")
    assert not Path(f"/proc/{command.pid}/task/{command.pid}/children").read_text()
    close_input(command)
    os.waitid(os.P_PID, command.pid, os.WEXITED | os.WNOWAIT)
    assert text_so_far().endswith(end)
    # Its stderr ends with spoor.
    assert finish(command).returncode == 3


@host_only
@BACKENDS
def test_the_parent_does_not_wait_for_children_that_stay(spoor, start, backend):
    command, _ = start_daemon(spoor, start, backend, "-D", "-f", "-e", "chdir",
                              script="exec 3<&0; (read line <&3; cd /) & exit 3")
    assert command.wait(TIMEOUT) == 3 and "exited with 3" in text_so_far()
    close_input(command)
    finish(command)
    assert 'chdir("/")' in text_so_far()


@host_only
@pytest.mark.parametrize("flag, own_group, own_session", [
    ("-D", False, False), ("-DD", True, False), ("--daemonize=session", True, True)])
def test_group_and_session(spoor, start, flag, own_group, own_session):
    command, daemon = start_daemon(spoor, start, flag, "-e", "none")
    assert os.getpgid(daemon) == (daemon if own_group else command.pid)
    assert os.getsid(daemon) == (daemon if own_session else command.pid)
    os.kill(daemon, signal.SIGTERM)
    os.killpg(command.pid, signal.SIGTERM)
    assert finish(command).returncode == -signal.SIGTERM
    assert text_so_far().endswith("+++ killed by SIGTERM +++\n")


@host_only
def test_stops_and_a_closed_output_reach_the_parent(spoor, start):
    command, _ = start_daemon(spoor, start, "-D", script="exec >&-; kill -STOP $$; exit 5")
    assert command.stdout.read() == ""
    assert os.WSTOPSIG(os.waitpid(command.pid, os.WUNTRACED)[1]) == signal.SIGSTOP
    wait_for_text("stopped by SIGSTOP")
    assert state_of(command.pid) in "Tt"
    command.send_signal(signal.SIGCONT)
    assert command.wait(TIMEOUT) == 5


@host_only
@pytest.mark.parametrize("flags, status", [([], 0), (["--kill-on-exit"], -signal.SIGKILL)])
def test_the_command_and_a_killed_daemon(spoor, start, flags, status):
    command, daemon = start_daemon(spoor, start, "-D", *flags, script="read line; exit 0")
    os.kill(daemon, signal.SIGKILL)
    wait_until(lambda: state_of(command.pid) == "Z" if flags else not tracer_of(command.pid),
               "the tracer is gone")
    close_input(command)
    assert finish(command).returncode == status


@host_only
def test_an_error_keeps_the_command_from_running(spoor):
    result = spoor.run("-D", "-o", "nowhere/log", "echo", "ran")
    assert (result.returncode, result.stdout) == (1, "") and "nowhere/log" in result.stderr


@host_only
def test_the_marker_file_is_no_child_of_the_command(spoor):
    result = spoor.run("-D", "-e", "marks", "sh", "-c",
                       "read c </proc/$$/task/$$/children; echo hello$c >$SPOOR_MARKER")
    assert '=== <"hello">' in result.stderr


@host_only
@BACKENDS
def test_the_last_calls_of_a_containers_first_process_are_written(spoor, backend):
    """Its end kills spoor."""
    trace = spoor.trace(backend, "-D", "true", wrapper=["unshare", "-pf", "--mount-proc"])
    assert trace.matching("exit_group")


@host_only
@BACKENDS
def test_the_command_is_not_taken_for_a_child_of_an_attached_process(spoor, start, backend):
    shell = start("sh", "-c", '"$@" -p $$ true; :', "sh", spoor.executable, backend, "-D", "-f",
                  "-o", "log", "-e", "read,execve")
    assert finish(shell).stderr == "" and "execve(" in text_so_far().splitlines()[0]
