"""spoor as the command's parent: it reaps what comes to it, and holds none of its descriptors."""

import os
import select
import signal
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.live import wait_for_line, wait_for_text
from support.processes import TIMEOUT, close_input, finish
from support.programs import program

host_only = pytest.mark.host_only
BACKENDS = pytest.mark.parametrize("backend", ["--backend=bpf", "--backend=ptrace"])
FIRST_PROCESS = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
SUBREAPER = ["/usr/bin/python3", "-Sc",
             "import ctypes, os, sys; ctypes.CDLL(None).prctl(36, 1, 0, 0, 0);"
             "os.execv(sys.argv[1], sys.argv[1:])"]


@host_only
@BACKENDS
@pytest.mark.parametrize("follow", [[], ["-f"]], ids=["alone", "followed"])
@pytest.mark.parametrize("kind, wrapper", [
    ("sibling", []), ("orphans", FIRST_PROCESS), ("orphans", SUBREAPER),
    ("inner_orphan", FIRST_PROCESS)], ids=["sibling", "pid-1", "subreaper", "inner-orphan"])
def test_children_that_come_to_spoor_are_reaped(spoor, backend, follow, kind, wrapper):
    """The program waits until they are gone. Their status is 9, and must not become spoor's."""
    trace = spoor.trace(backend, *follow, "-e", "none", program("odd_children"), kind,
                        wrapper=wrapper)
    assert len(trace.matching(r"\+\+\+ exited with 0")) == 1


@host_only
def test_a_child_from_before_the_exec_is_reaped(spoor):
    script = 'cat <&3 & exec "$0" -o log sh -c "kill $!; while kill -0 $!; do :; done; exit 3"'
    assert processes.run(["sh", "-c", f"exec 3<&0; {script}", spoor.executable],
                         stdin=subprocess.PIPE).returncode == 3


@host_only
def test_a_script_gets_the_status_of_its_own_child(spoor):
    Path("own.py").write_text("""if True:
        import os
        child = os.posix_spawn("/bin/sh", ["sh", "-c", "exit 7"], {})
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        def trace_end():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))""")
    result = processes.run([*FIRST_PROCESS, spoor.executable, "script", "-s", "own.py", "--",
                            program("odd_children"), "orphans"])
    assert (result.returncode, result.stdout) == (0, "7\n"), result.stderr


@host_only
def test_the_failure_of_a_pipe_command_is_seen_in_a_container(spoor):
    result = processes.run([*FIRST_PROCESS, spoor.executable, "-o", "|exec <&-; : >gone; exit 1",
                            "sh", "-c", "until test -e gone; do :; done"])
    assert result.returncode == 1 and "Broken pipe" in result.stderr


def test_a_first_process_survives_signals_that_it_does_not_handle(spoor):
    trace = spoor.trace("sh", "-c", "kill -USR1 1; kill -ALRM 1; kill -PWR 1; exit 3", status=3,
                        wrapper=FIRST_PROCESS)
    assert trace.lines[-1] == "+++ exited with 3 +++"


@host_only
def test_the_command_inherits_the_signals_that_glibc_hides(spoor):
    """posix_spawn(), as make uses it, leaves them ignored."""
    def ignored(*command):
        spawn = "import os, sys; os.waitpid(os.posix_spawnp(sys.argv[1], sys.argv[1:], {}), 0)"
        return processes.run(["/usr/bin/python3", "-Sc", spawn, *command, "grep", "SigIgn",
                              "/proc/self/status"]).stdout

    assert ignored(spoor.executable, "-o", "log") == ignored() != ""


def wait_for_hangup(fd):
    poller = select.poll()
    poller.register(fd, 0)
    assert poller.poll(TIMEOUT * 1000), f"descriptor {fd} is still open at its other end"


@host_only
@BACKENDS
@pytest.mark.parametrize("words, writes_to_stdout", [
    (["-f"], False), (["-o", "|exec cat >log"], False), (["record"], False),
    (["-o", "|cat"], True), (["script"], True), (["script", "-s", "quiet.py"], True)],
    ids=["stderr", "pipe-to-file", "record", "pipe", "text", "script"])
def test_a_pipe_ends_when_the_command_closes_it(spoor, start, backend, words, writes_to_stdout):
    Path("quiet.py").write_text("def on_event(event): pass\n")
    os.mkfifo("go")
    own_end, extra = os.pipe()
    tracer = start(spoor.executable, *words, backend, "-e", "chdir,marks", "--", "bash", "-c",
                   f"exec <&- >&- {extra}>&-; read <go", stdin=subprocess.PIPE, pass_fds=[extra])
    os.close(extra)
    for fd in own_end, tracer.stdin.fileno(), *[tracer.stdout.fileno()] * (not writes_to_stdout):
        wait_for_hangup(fd)
    os.close(own_end)
    assert tracer.poll() is None
    Path("go").write_text("\n")
    close_input(tracer)
    assert finish(tracer).returncode == 0


@host_only
def test_descriptors_that_are_named_stay_open(spoor):
    Path("late.py").write_text(
        "import sys\ndef trace_end():\n    with open(sys.argv[1], 'a') as file: file.write('end')")
    result = processes.run(["sh", "-ec", """exec 3>>log
        "$0" -qq -a0 -e exit_group -o '|cat >&3' true
        "$0" script -s late.py /dev/fd/3 -- true""", spoor.executable])
    assert (result.returncode, Path("log").read_text()) == (0, "exit_group(0) = ?\nend")


@host_only
def test_an_interrupt_reaches_the_command_of_a_first_process(spoor, start):
    outer = start(*FIRST_PROCESS, spoor.executable, "-o", "log", "sh", "-c",
                  "echo ready; read line", stdin=subprocess.PIPE)
    wait_for_line(outer.stdout, "ready")
    first = processes.run(["pgrep", "-P", outer.pid]).stdout
    os.kill(int(first), signal.SIGTERM)
    wait_for_text("--- SIGTERM")
