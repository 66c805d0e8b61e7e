"""The processes that descend from this one, as /proc shows them."""

import contextlib
import ctypes
import os
import signal
from pathlib import Path

from support.locations import SPOOR

PR_SET_CHILD_SUBREAPER = 36


def read(path) -> str:
    """Return nothing for a thread that has gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def threads_of(pid) -> list[str]:
    try:
        return [f"/proc/{pid}/task/{tid}" for tid in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def state_of(thread) -> str:
    return read(f"{thread}/stat").rpartition(") ")[2][:1]


def session_of(pid) -> int:
    fields = read(f"/proc/{pid}/stat").rpartition(") ")[2].split()
    return int(fields[3]) if fields else 0


def name_of(pid) -> str:
    return f"{read(f'/proc/{pid}/comm').strip() or 'process'} {pid}"


def children_of(pid) -> list[int]:
    return [int(child) for thread in threads_of(pid)
            for child in read(f"{thread}/children").split()]


def descendants(pid=None) -> list[int]:
    return [found for child in children_of(pid or os.getpid())
            for found in (child, *descendants(child))]


def is_spoor(pid) -> bool:
    try:
        return Path(os.readlink(f"/proc/{pid}/exe")) == SPOOR
    except OSError:
        return False


def reap_orphans():
    """Each child that we have started leads a session. Of the others, only a janitor does."""
    for child in children_of(os.getpid()):
        if session_of(child) != child or "janitor" in name_of(child):
            os.waitpid(child, os.WNOHANG)


@contextlib.contextmanager
def adopting_orphans():
    """What a killed spoor leaves stays in sight, and nothing outlives the run."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        yield
    finally:
        for pid in descendants():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
