"""What an untraced process pays while a tracer watches another, idle one."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

import table
import workloads
from comparison import medians_of
from table import Target
from tracers import UNTRACED, BenchmarkError, Tracer

IDLE_UNTIL_END_OF_INPUT = ("sh", "idle.sh")
WORK = workloads.dd(1_000_000)


def seconds_beside(tracer: Tracer) -> float:
    with subprocess.Popen(tracer.command(IDLE_UNTIL_END_OF_INPUT), stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as idle:
        if not idle.stdout or idle.stdout.readline() != b"ready\n":
            raise BenchmarkError(f"{tracer.name} did not start its command")
        seconds = workloads.timed_run(WORK.command)
        idle.communicate()
    return seconds


def report(tracers: Sequence[Tracer], repetitions: int) -> None:
    times: dict[str, list[float]] = {tracer.name: [] for tracer in (UNTRACED, *tracers)}
    Path("idle.sh").write_text("echo ready; exec cat\n")
    print(*WORK.command, "beside a tracer of another process")
    for _ in range(repetitions):
        for tracer in UNTRACED, *tracers:
            times[tracer.name].append(seconds_beside(tracer))
    table.judge("2,000,000 untraced calls beside a trace", medians_of(times),
                [Target("at most", 1.15, "untraced")])
