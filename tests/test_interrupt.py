"""Ctrl-C ends a trace cleanly, with all that was captured."""

import os
import re
import signal
import subprocess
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
