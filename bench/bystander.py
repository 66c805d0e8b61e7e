"""What an untraced process pays while a tracer watches another, idle one."""

import statistics
import subprocess
from collections.abc import Sequence

import workloads
from tracers import UNTRACED, BenchmarkError, Tracer

IDLE_UNTIL_END_OF_INPUT = ("sh", "-c", "echo ready; exec cat")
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
    times: dict[Tracer, list[float]] = {tracer: [] for tracer in (UNTRACED, *tracers)}
    for _ in range(repetitions):
        for tracer, seconds in times.items():
            seconds.append(seconds_beside(tracer))

    alone = statistics.median(times.pop(UNTRACED))
    print(f"untraced {' '.join(WORK.command)}, beside a tracer of another process")
    print(f"  {'no tracer':12}{alone:9.3f} s")
    for tracer, seconds in times.items():
        median = statistics.median(seconds)
        print(f"  {tracer.name:12}{median:9.3f} s{median / alone:7.2f}x"
              f"{(median - alone) / WORK.further_calls * 1e9:+7.0f} ns a call")
