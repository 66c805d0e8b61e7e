"""Starts processes so that none outlives its test, and waits for things with a time-out."""

import contextlib
import os
import select
import signal
import subprocess
import time
from pathlib import Path

from support.locations import IN_GUEST

# Only a hang should reach this, even on a busy machine.
TIMEOUT = 120 if IN_GUEST else 60


def wait_until(condition, description):
    """Poll until condition() is true, and return its value."""
    deadline = time.monotonic() + TIMEOUT
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {description}")
        time.sleep(0.1 if IN_GUEST else 0.01)
    return value


def state_of(pid):
    """Return the kernel's letter for a process's state: S asleep, T stopped, Z ended, ..."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


@contextlib.contextmanager
def started(command, **options):
    """Run a command in a session of its own, and kill what is left of it afterwards."""
    defaults = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "encoding": "utf-8",
        "errors": "surrogateescape",
        "start_new_session": True,
    }
    with subprocess.Popen([str(word) for word in command], **defaults | options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def read_line(stream):
    """Read a line from a pipe and nothing beyond it, so that finish() still gets the rest."""
    line = b""
    while not line.endswith(b"\n"):
        if not select.select([stream], [], [], TIMEOUT)[0]:
            raise TimeoutError(f"gave up waiting for a line after {line!r}")
        if not (byte := os.read(stream.fileno(), 1)):
            break
        line += byte
    return line.decode()


def close_input(process):
    process.stdin.close()
    process.stdin = None  # or finish() would try to flush it


def finish(process):
    """Wait for a started process to end, and return its status and remaining output."""
    stdout, stderr = process.communicate(timeout=TIMEOUT)
    # The test would go on under ptrace, and might pass.
    assert "rejects spoor's BPF programs" not in str(stderr), stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run(command, **options):
    with started(command, **options) as process:
        return finish(process)
