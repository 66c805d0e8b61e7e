"""One hit of a user probe with four values, beside an empty probe, perf record and bpftrace."""

import contextlib
import os
import shutil
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

import table
import tracers
from comparison import medians_of
from table import Target

HITS = 100_000
PLACE = "handle id size flags offset"
PERF_EVENT = f"bench{os.getpid()}:handle"
TARGET = Target("at most", 1.15, "empty probe")


def run(*command: str) -> str:
    """perf and bpftrace mount tracefs, which is to be gone afterwards."""
    result = subprocess.run(["unshare", "--mount", *command], capture_output=True, text=True)
    if result.returncode:
        raise tracers.BenchmarkError(f"{' '.join(command)} failed: {result.stderr}")
    return result.stdout


@contextlib.contextmanager
def perf_probe(perf: str, program: str) -> Iterator[None]:
    run(perf, "--buildid-dir", "cache", "probe", "-x", program, f"{PERF_EVENT}={PLACE}")
    try:
        yield
    finally:
        run(perf, "probe", "-d", PERF_EVENT)


def variants(spoor: str, perf: str, program: str) -> dict[str, list[str]]:
    bpftrace = tracers.find_bpftrace().prefix[0]
    work = [program, str(HITS)]
    event = f"uprobe:{program}:{PLACE}"
    script = f'uprobe:{program}:handle {{ printf("%d %ld %u %ld\\n", arg0, arg1, arg2, arg3); }}'
    return {
        "spoor": [spoor, "-o", tracers.LOG, "-e", event, *work],
        "spoor record": [spoor, "record", "-e", event, *work],
        "perf record": [perf, "record", "-o", "perf.data", "--no-buildid", "-e", PERF_EVENT, *work],
        "bpftrace": [bpftrace, "-o", "bpftrace.log", "-e", script, "-c", " ".join(work)],
    }


def check_hits(spoor: str) -> None:
    last = f"(id={HITS - 1}, size=4096, flags=3, offset={1 - HITS})"
    for text in Path(tracers.LOG).read_text(), run(spoor, "report", "--format=strace"):
        if text.count(":handle(") != HITS or last not in text:
            raise tracers.BenchmarkError("spoor has lost hits, or their values")


def report(repetitions: int) -> None:
    spoor, perf = tracers.find_spoor().prefix[0], tracers.find_perf().prefix[0]
    # A copy, as bpftrace probes every process that runs the file.
    program = os.path.abspath(shutil.copy(
        tracers.locate(tracers.BUILD / "bench/probe_hits", "run scripts/build"), "."))
    commands = variants(spoor, perf, program)
    costs: dict[str, list[float]] = {name: [] for name in commands}
    ratios: dict[str, list[float]] = {name: [] for name in commands}

    print(f"{HITS:,} calls of a function with four arguments; the CPU time of one")
    with perf_probe(perf, program):
        for _ in range(repetitions):
            for name, command in commands.items():
                run(*command)
                traced, empty = map(float, Path("cost").read_text().split())
                costs[name].append(traced)
                ratios[name].append(traced / empty)
            check_hits(spoor)
    medians = medians_of(costs, "ns")
    for work, subject, peer in (("live", "spoor", "bpftrace"),
                                ("recorded", "spoor record", "perf record")):
        # Each run times the empty probe too, so that a slow spell of the machine falls on both.
        empty = medians[subject] / statistics.median(ratios[subject])
        table.judge(f"CPU time of a probe hit with four values, {work}",
                    {"spoor": medians[subject], peer: medians[peer], "empty probe": empty},
                    [TARGET, Target("at least", 1, peer)], "ns")
