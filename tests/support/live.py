"""Looks at a trace while it is still being written, and steers the programs that make it."""

import contextlib
import re
import signal
import subprocess
from pathlib import Path

from support.processes import read_line, state_of, wait_until
from support.programs import program

# A shell starts background jobs with SIGINT ignored, and the tests may be such a job.
INTERRUPTIBLE = ["env", "--default-signal=INT"]


def text_so_far(log="log"):
    return Path(log).read_text() if Path(log).exists() else ""


def wait_for_text(text, log="log"):
    wait_until(lambda: text in text_so_far(log), f"the trace has {text!r}")


def labels(text):
    """Return the labels of the labelled calls in a trace; see programs/support.h."""
    return re.findall(r'access\("([^"]*)", F_OK', text)


def numbers(text):
    """Return the numbers of the numbered calls in a trace."""
    return [int(number) for number in re.findall(r"lseek\(-1, (\d+),", text)]


def start_family(start):
    family = start(program("family"), stdin=subprocess.PIPE)
    wait_for_line(family.stdout, "ready")
    return family


def wait_for_line(stream, text):
    """Read from a pipe up to a line that has the text."""
    seen = []
    while not seen or text not in seen[-1]:
        seen.append(read_line(stream))
        assert seen[-1], f"the output ended without {text!r}: {seen}"
    return seen[-1]


def burst(process, count):
    """Have programs/numbered_calls.c make this many calls."""
    print(count, file=process.stdin, flush=True)
    wait_for_line(process.stdout, "done")


def has_stopped(pid):
    """Threads come and go until the last one has taken the signal."""
    try:
        return all(state_of(task.name) in "TZ" for task in Path(f"/proc/{pid}/task").iterdir())
    except (FileNotFoundError, ProcessLookupError):
        return False


@contextlib.contextmanager
def stopped(process):
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: has_stopped(process.pid), "all threads have stopped")
    yield
    process.send_signal(signal.SIGCONT)
