"""Compare spoor's text with strace's, line for line, on one execution.

spoor traces strace while strace traces the command. Both see the same pids, addresses and bytes,
so only column padding and the places where lines are split can differ. $SPOOR and $STRACE name
the two programs.
"""

import argparse
import difflib
import itertools
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from support import locations, processes

# With -Y, a command name follows the pid.
PID_AND_TEXT = re.compile(r"(\d+)(?:<.*?>)? +(.*)")
RESUMED = re.compile(r"<\.\.\. \S+ resumed>")
UNFINISHED = " <unfinished ...>"
# A result has a quote only in what -y says of a descriptor.
PADDING = re.compile(r"(?<=\)) +(?== (?:[^\"]*|\d+<.*>(?:\(deleted\))?)$)")
ONLY_IN_SPOOR = "=== "


class Difference(NamedTuple):
    """A line as each tracer printed it; empty where one of them has no such line."""

    strace: str
    spoor: str

    @property
    def call(self) -> str:
        return re.split(r"[( ]", self.strace or self.spoor, maxsplit=1)[0]

    def describe(self) -> str:
        return f"  strace: {self.strace or '(no line)'}\n  spoor:  {self.spoor or '(no line)'}"


@dataclass
class Comparison:
    equal: int
    differences: list[Difference]

    @property
    def total(self) -> int:
        return self.equal + len(self.differences)

    @property
    def percent_equal(self) -> float:
        return 100 * self.equal / self.total

    def report(self, every_pair: bool = False) -> str:
        """Describe every difference, or one for each call, the most frequent call first."""
        if every_pair:
            parts = [f"{pair.call}:\n{pair.describe()}" for pair in self.differences]
        else:
            by_call = defaultdict(list)
            for pair in self.differences:
                by_call[pair.call].append(pair)
            parts = [f"{pairs[0].call}: {len(pairs)} differ\n{pairs[0].describe()}"
                     for pairs in sorted(by_call.values(), key=len, reverse=True)]
        parts.append(f"{self.equal} of {self.total} lines equal ({self.percent_equal:.2f}%)")
        return "\n".join(parts)


def without_padding(line: str) -> str:
    return PADDING.sub(" ", line)


def lines_by_thread(log: str) -> dict[int, list[str]]:
    """Return each thread's lines from a log written with -f -o, with split calls joined."""
    threads: dict[int, list[str]] = defaultdict(list)
    last_thread: list[str] = []
    for line in log.splitlines():
        match = PID_AND_TEXT.fullmatch(line)
        if not match:
            # A hex dump, for one, has no pid: it belongs to the call before it.
            last_thread.append(line)
            continue
        last_thread, text = threads[int(match[1])], match[2]
        if text.startswith(ONLY_IN_SPOOR):
            continue
        resumed = RESUMED.match(text)
        if resumed and last_thread and last_thread[-1].endswith(UNFINISHED):
            text = last_thread.pop().removesuffix(UNFINISHED) + text[resumed.end():]
        last_thread.append(without_padding(text))
    return dict(threads)


def paired(expected: list[str], actual: list[str]) -> Iterable[tuple[str, str]]:
    if len(expected) == len(actual):
        yield from zip(expected, actual)
        return
    for _, start, end, actual_start, actual_end in \
            difflib.SequenceMatcher(None, expected, actual).get_opcodes():
        yield from itertools.zip_longest(expected[start:end], actual[actual_start:actual_end],
                                         fillvalue="")


def from_first_execve(lines: list[str]) -> list[str]:
    return list(itertools.dropwhile(lambda line: "execve(" not in line, lines)) or lines


def only_threads(log: str, tids: Iterable[int]) -> str:
    """Return these threads' lines, each with the lines without a pid that follow it."""
    wanted = "|".join(map(str, tids))
    return "".join(re.findall(rf"\n(?:{wanted})\b.*(?:\n[^\d\n].*)*", "\n" + log))


def compare_logs(spoor_log: str, strace_log: str) -> Comparison:
    """Compare the threads that strace saw; most of spoor's log is about strace itself."""
    expected = lines_by_thread(strace_log)
    if not expected:
        raise ValueError("strace logged nothing")
    actual = lines_by_thread(only_threads(spoor_log, expected))
    # spoor also sees what strace does in its child before the command starts.
    first = next(iter(expected))
    actual[first] = from_first_execve(actual.get(first, []))

    pairs = [pair for tid in expected for pair in paired(expected[tid], actual.get(tid, []))]
    differences = [Difference(*pair) for pair in pairs if pair[0] != pair[1]]
    return Comparison(len(pairs) - len(differences), differences)


def read_log(path: Path) -> str:
    return path.read_text(errors="backslashreplace")


def compare_execution(strace: Path, command: Sequence, flags: Sequence[str] = (),
                      **options) -> tuple[Comparison, subprocess.CompletedProcess]:
    """Run the command once under both tracers, which both get the flags."""
    with tempfile.TemporaryDirectory() as scratch:
        spoor_log, strace_log = Path(scratch, "spoor.log"), Path(scratch, "strace.log")
        result = processes.run([locations.SPOOR, "-f", *flags, "-o", spoor_log, "--",
                                strace, "-f", *flags, "-o", strace_log, "--", *command], **options)
        if not strace_log.exists():
            raise ValueError(f"the command did not start: {result.stderr.strip()}")
        return compare_logs(read_log(spoor_log), read_log(strace_log)), result


def compare_tampering(strace: Path, command: Sequence, injections: Sequence[str],
                      flags: Sequence[str] = (),
                      **options) -> tuple[Comparison, subprocess.CompletedProcess]:
    """Compare the calls that the injections name, in an execution under each tracer.

    Both have the same addresses. The command must have one thread, and repeat itself.
    """
    traced = ",".join(injection.partition(":")[0] for injection in injections)
    flags = [f"--trace={traced}", *(f"--inject={injection}" for injection in injections), *flags]
    logs, results = [], []
    for tracer in locations.SPOOR, strace:
        with tempfile.TemporaryDirectory() as scratch:
            log = Path(scratch, "log")
            results.append(processes.run(["setarch", "-R", tracer, "-f", *flags, "-o", log, "--",
                                          *command], **options))
            if not log.exists():
                raise ValueError(f"the command did not start: {results[-1].stderr.strip()}")
            logs.append(read_log(log))
    # In both logs, as either pid may also be a plain number.
    pids = "|".join(re.match(r"\d*", log)[0] or "1" for log in logs)
    return compare_logs(*(re.sub(rf"\b({pids})\b", "1", log) for log in logs)), results[0]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flags", default="", help="options for both tracers: --flags='-v -y'")
    parser.add_argument("--inject", action="append", metavar="EXPRESSION",
                        help="run the command under each tracer in turn, with this tampering")
    parser.add_argument("--all", action="store_true",
                        help="print every differing pair, not one for each call")
    parser.add_argument("--at-least", type=float, default=100, metavar="PERCENT",
                        help="the share of equal lines that counts as success (default: 100)")
    parser.add_argument("--logs", nargs=2, type=Path, metavar=("SPOOR_LOG", "STRACE_LOG"),
                        help="compare two logs written with -f -o")
    parser.add_argument("command", nargs="*", help="the command to trace, after --")
    arguments = parser.parse_args()
    if bool(arguments.logs) == bool(arguments.command):
        parser.error("give either a command or --logs")
    return arguments


def comparison_for(arguments: argparse.Namespace) -> Comparison:
    if arguments.logs:
        return compare_logs(*map(read_log, arguments.logs))
    strace = locations.reference_strace()
    if not strace:
        raise ValueError(locations.STRACE_MISSING)
    flags = shlex.split(arguments.flags)
    if arguments.inject:
        comparison, result = compare_tampering(strace, arguments.command, arguments.inject, flags)
    else:
        comparison, result = compare_execution(strace, arguments.command, flags)
    sys.stderr.write(result.stderr)
    return comparison


def main() -> int:
    arguments = parse_arguments()
    try:
        comparison = comparison_for(arguments)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        sys.exit(f"strace-diff: {error}")
    print(comparison.report(every_pair=arguments.all))
    return 0 if comparison.percent_equal >= arguments.at_least else 1
