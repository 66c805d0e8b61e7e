"""Wall-clock time of traced work, start-up included."""

from collections.abc import Sequence
from dataclasses import dataclass

import table
import workloads
from comparison import medians_of
from table import Target
from tracers import UNTRACED, Tracer, under_empty_hooks
from workloads import Workload

# A peer that takes longer runs only once.
PATIENCE_SECONDS = 5


@dataclass(frozen=True)
class Row:
    work: str
    workload: Workload
    targets: tuple[Target, ...]
    reach: float | None = None
    flags: tuple[str, ...] = ()
    with_paths: bool = False
    # Whether to measure hooks that do nothing, too.
    with_floor: bool = False


ROWS = {
    "dd": Row("`dd bs=1`, 500,000 calls", workloads.dd(250_000),
              (Target("at least", 20, "strace"), Target("at least", 6, "perf trace"))),
    "dd-long": Row("2,000,000 calls", workloads.dd(1_000_000),
                   (Target("at most", 2.5, "untraced"),), reach=1.8),
    "dd-filtered": Row("2,000,000 calls, `-e openat`", workloads.dd(1_000_000),
                       (Target("at most", 1.35, "untraced"),), reach=1.15, flags=("-e", "openat"),
                       with_floor=True),
    "tar": Row("`tar` of `/usr/include`", workloads.TAR, (Target("at most", 1.4, "untraced"),),
               with_paths=True),
    "true": Row("`true`", workloads.TRUE, (Target("at most", 0.6, "perf trace"),), reach=0.25),
}


def variants(row: Row, spoor: Tracer, peers: Sequence[Tracer]) -> dict[str, list[str]]:
    work = row.workload.command
    commands = {each.name: each.command(work, row.flags) for each in (UNTRACED, spoor, *peers)}
    if row.with_paths:
        commands["spoor -y"] = spoor.command(work, (*row.flags, "-y"))
    if row.with_floor:
        commands["empty entry"] = under_empty_hooks(work, "sys_enter")
        commands["empty hooks"] = under_empty_hooks(work, "sys_enter", "sys_exit")
    return commands


def report(row: Row, spoor: Tracer, strace: Tracer, peers: Sequence[Tracer],
           repetitions: int) -> None:
    # This run also warms the page cache.
    expected = workloads.expected_lines(strace, row.workload, row.flags)
    commands = variants(row, spoor, peers)
    times: dict[str, list[float]] = {name: [] for name in commands}
    print(*row.workload.command, *row.flags)
    # Interleaved, so that a slow spell of the machine falls on every variant alike.
    for _ in range(repetitions):
        for name, command in commands.items():
            if times[name] and times[name][0] > PATIENCE_SECONDS:
                continue
            workloads.remove_outputs()
            times[name].append(workloads.timed_run(command))
            if name.startswith(spoor.name):
                workloads.check_complete(expected)

    medians = medians_of(times)
    table.judge(row.work, medians, row.targets, reach=row.reach)
    if row.with_paths:
        table.judge("the same with `-y`", {name: medians[name] for name in ("spoor", "spoor -y")},
                    [Target("at most", 1.3, "spoor")], subject="spoor -y")
    if row.with_floor:
        for name, work in ("empty hooks", "both ends"), ("empty entry", "the entry alone"):
            table.add(f"the same under hooks that do nothing, on {work}", [],
                      f"{medians[name] / medians['untraced']:.2f}x untraced", "")
