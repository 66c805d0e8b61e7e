"""The work that is traced, and the check that a trace of it is complete."""

import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tracers import LOG, BenchmarkError, Tracer

ARCHIVE = "headers.tar"
OUTPUT = "output"


@dataclass(frozen=True)
class Workload:
    command: tuple[str, ...]
    # A quick command that makes the same calls, apart from `further_calls` reads and writes.
    short_command: tuple[str, ...]
    further_calls: int = 0


def dd(count: int) -> Workload:
    command = ("dd", "if=/dev/zero", "of=/dev/null", "bs=1")
    return Workload((*command, f"count={count}"), (*command, "count=1"), 2 * (count - 1))


def whole(*command: str) -> Workload:
    return Workload(command, command)


# Not to /dev/null, for which tar leaves the files unread.
TAR = whole("tar", "-cf", ARCHIVE, "-C", "/usr", "include")
TRUE = whole("true")


def remove_outputs() -> None:
    for name in (LOG, ARCHIVE, OUTPUT):
        Path(name).unlink(missing_ok=True)


def to_file(*command: str) -> list[str]:
    return ["sh", "-c", f'exec "$@" > {OUTPUT}', "sh", *command]


def timed_run(command: Sequence[str]) -> float:
    """Return the seconds from start to exit."""
    start = time.perf_counter()
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if result.returncode != 0:
        raise BenchmarkError(f"{' '.join(command)} failed: {result.stderr.strip()}")
    return seconds


def lines_in_log() -> int:
    with open(LOG, "rb") as log:
        return sum(1 for _ in log)


def expected_lines(strace: Tracer, workload: Workload, flags: Sequence[str] = ()) -> int:
    remove_outputs()
    timed_run(strace.command(workload.short_command, flags))
    return lines_in_log() + (0 if "-e" in flags else workload.further_calls)


def check_complete(expected: int) -> None:
    """Refuse a figure from a run in which spoor did less than the whole job."""
    with open(LOG, "rb") as log:
        if any(line.startswith(b"=== lost ") for line in log):
            raise BenchmarkError("spoor lost events")
    if (lines := lines_in_log()) != expected:
        raise BenchmarkError(f"spoor wrote {lines} lines where strace writes {expected}")
