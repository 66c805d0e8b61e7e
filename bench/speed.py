"""Wall-clock time of traced work, start-up included."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import workloads
from comparison import Target
from tracers import LOG, UNTRACED, Tracer, under_empty_hooks
from workloads import Workload


@dataclass(frozen=True)
class Row:
    workload: Workload
    targets: tuple[Target, ...]
    flags: tuple[str, ...] = ()
    # Flags for one more variant of spoor.
    extra_flags: tuple[str, ...] = ()
    # Whether to measure hooks that do nothing, too.
    with_floor: bool = False


ROWS = {
    "dd": Row(workloads.dd(250_000), (Target("strace", "spoor", "at least", 20),
                                      Target("perf trace", "spoor", "at least", 6))),
    "dd-long": Row(workloads.dd(1_000_000), (Target("spoor", "untraced", "at most", 2.5),)),
    "dd-filtered": Row(workloads.dd(1_000_000), (Target("spoor", "untraced", "at most", 1.35),),
                       flags=("-e", "openat"), with_floor=True),
    "tar": Row(workloads.TAR, (Target("spoor", "untraced", "at most", 1.4),
                               Target("spoor -y", "spoor", "at most", 1.3)), extra_flags=("-y",)),
    "true": Row(workloads.TRUE, (Target("spoor", "perf trace", "at most", 0.6),)),
}


def variants(row: Row, spoor: Tracer, peers: Sequence[Tracer]) -> dict[str, list[str]]:
    work = row.workload.command
    commands = {each.name: each.command(work, row.flags) for each in (UNTRACED, spoor, *peers)}
    if row.extra_flags:
        name = " ".join((spoor.name, *row.extra_flags))
        commands[name] = spoor.command(work, row.flags + row.extra_flags)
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
    lines: dict[str, int] = {}
    # Interleaved, so that a slow spell of the machine falls on every variant alike.
    for _ in range(repetitions):
        for name, command in commands.items():
            workloads.remove_outputs()
            times[name].append(workloads.timed_run(command))
            lines[name] = workloads.lines_in_log() if LOG in command else 0
            if name.startswith(spoor.name):
                workloads.check_complete(expected)

    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    print(" ".join(row.workload.command), f"({' '.join(row.flags)})" if row.flags else "")
    print(f"  {'':12}{'median s':>9}{'min':>9}{'max':>9}"
          f"{'/ untraced':>12}{'/ spoor':>9}{'lines':>10}")
    for name, median in medians.items():
        print(f"  {name:12}{median:9.3f}{min(times[name]):9.3f}{max(times[name]):9.3f}"
              f"{median / medians[UNTRACED.name]:12.2f}{median / medians[spoor.name]:9.2f}"
              f"{lines[name]:10}")
    for target in row.targets:
        if {target.numerator, target.denominator} <= medians.keys():
            print(" ", target.describe(medians))
