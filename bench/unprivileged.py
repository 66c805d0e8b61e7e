"""The ptrace back end beside strace, with and without a filter."""

import tracers
import workloads
from comparison import Target, compare

PTRACE = "--backend=ptrace"


def report(repetitions: int) -> None:
    spoor, strace = tracers.find_spoor(), tracers.find_strace()
    for count, flags in (15_000, ()), (1_000_000, ("-e", "openat")):
        workload = workloads.dd(count)
        expected = workloads.expected_lines(strace, workload, flags)
        print(" ".join((*workload.command, *flags)))
        compare({"strace": strace.command(workload.command, flags),
                 "spoor": spoor.command(workload.command, (PTRACE, *flags))},
                [Target("spoor", "strace", "at most", 1)], repetitions)
        workloads.check_complete(expected)
