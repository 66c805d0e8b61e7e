"""The ptrace back end beside strace, with and without a filter."""

import dataclasses

import table
import tracers
import workloads
from comparison import compare
from table import Target

PTRACE = "--backend=ptrace"


def report(repetitions: int) -> None:
    spoor, strace = tracers.find_spoor(), tracers.find_strace()
    # Both tracers need these for a seccomp filter.
    spoor = dataclasses.replace(spoor, filter_flags=strace.filter_flags)
    for count, flags in (15_000, ()), (1_000_000, ("-e", "openat")):
        workload = workloads.dd(count)
        expected = workloads.expected_lines(strace, workload, flags)
        print(" ".join((*workload.command, *flags)))
        medians = compare({"strace": strace.command(workload.command, flags),
                           "spoor": spoor.command(workload.command, (PTRACE, *flags))}, repetitions)
        label = ", `--seccomp-bpf -e openat`" if flags else ""
        table.judge(f"ptrace back end, {2 * count:,} calls{label}", medians,
                    [Target("at most", 1, "strace")])
        workloads.check_complete(expected)
