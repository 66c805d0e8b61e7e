"""Runs spoor or strace and hands back what it printed."""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path

from support import processes
from support.json_lines import parse_events
from support.strace_diff import lines_by_thread, without_padding


@dataclass
class Trace:
    status: int
    stdout: str
    stderr: str
    data: bytes

    @property
    def text(self) -> str:
        return self.data.decode()

    @property
    def lines(self) -> list[str]:
        """The lines, without the spaces that align results."""
        return [without_padding(line) for line in self.text.splitlines()]

    @property
    def events(self) -> list[dict]:
        return parse_events(self.data)

    def matching(self, pattern: str) -> list[str]:
        return [line for line in self.lines if re.search(pattern, line)]

    def matching_whole(self, pattern: str) -> list[str]:
        """As matching(), but calls that another thread's line has split are joined first."""
        threads = lines_by_thread(self.text).values() or [self.lines]
        return [line for lines in threads for line in lines if re.search(pattern, line)]

    def calls(self, name: str) -> list[dict]:
        return [e for e in self.events if e["kind"] == "syscall" and e["name"] == name]


class Tracer:
    def __init__(self, executable: Path, directory: Path):
        self.executable = executable
        self._logs = (directory / f"{executable.name}-{n}.log" for n in itertools.count())

    def run(self, *arguments, **options):
        """Run with exactly these arguments."""
        return processes.run([self.executable, *arguments], **options)

    def trace(self, *arguments, status=0, wrapper=(), **options) -> Trace:
        """Run with the trace going to a file, and check the exit status."""
        log = next(self._logs)
        result = processes.run([*wrapper, self.executable, "-o", log, *arguments], **options)
        assert result.returncode == status, result.stderr
        return Trace(result.returncode, result.stdout, result.stderr, log.read_bytes())
