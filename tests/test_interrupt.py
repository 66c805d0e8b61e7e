"""Ctrl-C ends a trace cleanly, with all that was captured."""

import fcntl
import os
import re
import select
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from support.live import INTERRUPTIBLE, burst, numbers, text_so_far, wait_for_line, wait_for_text
from support.processes import TIMEOUT, finish, wait_until
from support.programs import program


def press_ctrl_c(process):
    """Signal the whole process group, as a terminal does, and wait with the input still open."""
    os.killpg(process.pid, signal.SIGINT)
    return process.wait(TIMEOUT)


def start_calls(spoor, start, *flags):
    tracer = start(*INTERRUPTIBLE, spoor.executable, *flags, "-o", "log", program("numbered_calls"),
                   stdin=subprocess.PIPE)
    burst(tracer, 1000)
    return tracer


def test_command_dies_of_it(spoor, start):
    assert press_ctrl_c(start_calls(spoor, start)) == -signal.SIGINT
    assert numbers(text_so_far()) == list(range(1, 1001))
    assert re.search(r"\n--- SIGINT \{.*\} ---\n\+\+\+ killed by SIGINT \+\+\+\n$", text_so_far())


@pytest.mark.host_only
def test_command_that_handles_it_is_traced_to_its_end(spoor, start):
    script = "trap ': >cleaned-up; exit 5' INT; echo ready; while :; do sleep 0.1; done"
    tracer = start(*INTERRUPTIBLE, spoor.executable, "-o", "log", "sh", "-c", script)
    wait_for_line(tracer.stdout, "ready")
    assert press_ctrl_c(tracer) == 5
    assert '"cleaned-up"' in text_so_far()
    assert text_so_far().endswith("+++ exited with 5 +++\n")


@pytest.mark.host_only
def test_summary_is_still_printed(spoor, start):
    press_ctrl_c(start_calls(spoor, start, "-c"))
    assert re.search(r" 1000 +1000 lseek\n", text_so_far())


def test_attached_process_goes_on(spoor, start):
    target = start(program("numbered_calls"), stdin=subprocess.PIPE)
    tracer = start(*INTERRUPTIBLE, spoor.executable, "-o", "log", "-p", target.pid)
    wait_for_line(tracer.stderr, "attached")
    burst(target, 1000)
    wait_for_text("lseek(-1, 1000,")
    wait_until(lambda: text_so_far().endswith("read(0"), "the process waits for input")

    assert press_ctrl_c(tracer) in (0, -signal.SIGINT)
    assert finish(tracer).stderr == f"spoor: Process {target.pid} detached\n"
    assert numbers(text_so_far()) == list(range(1, 1001))
    assert text_so_far().endswith("\nread(0 <detached ...>\n")
    burst(target, 1)
    assert finish(target).returncode == 0


@pytest.mark.host_only
def test_a_second_signal_ends_spoor_even_if_its_output_is_stalled(spoor, start):
    script = "seq 2000 >n; while read -r x; do :; done <n; >ran"
    tracer = start(spoor.executable, "sh", "-c", script, stderr=subprocess.PIPE)
    wait_until(Path("ran").exists, "the command has run")

    def insist():
        tracer.terminate()
        return tracer.poll() is not None

    wait_until(insist, "spoor has ended")
    assert tracer.returncode == -signal.SIGTERM


class Terminal:
    """Runs a command that reads from its controlling terminal, and by default has it for stderr."""

    def __init__(self, start, *command, **options):
        self.screen, device = os.openpty()
        self.process = start(*INTERRUPTIBLE, *command, **{"stdin": device, "stderr": device,
                                                          **options},
                             preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        self.device = open(device)  # spoor lets go of it, and the screen would then read as closed

    def type(self, keys):
        os.write(self.screen, keys)

    def wait_for(self, pattern, pause=0):
        shown = b""
        while not re.search(pattern, shown):
            assert select.select([self.screen], [], [], TIMEOUT)[0], shown
            shown = shown[-500:] + os.read(self.screen, 4096)
            select.select([], [], [], pause)

    def flood(self, calls):
        self.type(b"%d\n" % calls)
        wait_for_line(self.process.stdout, "done")


LEFT = rb"spoor: [\d.]+ MB of events are still to be written; Ctrl-C again skips them"


@pytest.mark.host_only
@pytest.mark.parametrize("flags, stderr, calls, notice", [
    (["-o", "|trap '' INT; >deaf; exec sleep 600"], {}, 50_000, LEFT),
    (["-o", "|trap '' INT; cat >deaf; exec sleep 600"], {}, 1, b"Ctrl-C again skips it"),
    ([], {"stderr": subprocess.PIPE}, 50_000, LEFT),
], ids=["pager", "pager that has it all", "stderr to a pager"])
def test_ctrl_c_behind_a_pager_says_what_is_left(spoor, start, flags, stderr, calls, notice):
    terminal = Terminal(start, spoor.executable, *flags, program("numbered_calls"), **stderr)
    terminal.flood(calls)
    wait_until(lambda: not flags or Path("deaf").exists(), "the pager ignores Ctrl-C")
    terminal.type(b"\x03")
    terminal.wait_for(notice)
    terminal.type(b"\x03")
    assert terminal.process.wait(TIMEOUT) == -signal.SIGINT


@pytest.mark.host_only
def test_ctrl_c_ends_a_flood_on_the_terminal(spoor, start):
    terminal = Terminal(start, spoor.executable, program("numbered_calls"))
    terminal.flood(200_000)
    terminal.type(b"\x03")
    terminal.wait_for(rb"spoor: skipped the last [\d.]+ MB of events", pause=0.005)
    assert terminal.process.wait(TIMEOUT) == -signal.SIGINT


@pytest.mark.host_only
def test_without_a_terminal_stderr_is_told_and_the_rest_still_comes(spoor, start):
    os.mkfifo("fifo")
    fifo = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
    tracer = start(spoor.executable, "-o", "fifo", program("numbered_calls"), stdin=subprocess.PIPE)
    burst(tracer, 50_000)
    tracer.terminate()
    wait_for_line(tracer.stderr, "MB of events are still to be written")
    os.set_blocking(fifo, True)
    with open(fifo) as trace:
        assert len(numbers(trace.read())) == 50_000
    assert tracer.wait(TIMEOUT) == -signal.SIGTERM
