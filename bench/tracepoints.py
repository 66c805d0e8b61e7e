"""Recording a busy tracepoint and printing it, beside perf record and perf script."""

import tracers
import workloads
from comparison import Target, compare
from recording import check_recording, to_file

DD = workloads.dd(250_000).command
EVENT = ("-e", "raw_syscalls:sys_enter")
FILTER = ("--filter", "id == 2")


def report(repetitions: int) -> None:
    spoor, perf = tracers.find_spoor().prefix[0], tracers.find_perf().prefix[0]
    for flags in (*EVENT, *FILTER), EVENT:
        print(" ".join(DD), f"({' '.join(flags)})")
        compare({"untraced": DD, "spoor record": [spoor, "record", *flags, *DD],
                 "perf record": [perf, "record", "-o", "perf.data", *flags, *DD]},
                [Target("perf record", "spoor record", "at least", 1)], repetitions)
    check_recording(spoor, 500_000)
    compare({"report": to_file(spoor, "report"),
             "perf script": to_file(perf, "script", "-i", "perf.data")},
            [Target("perf script", "report", "at least", 1)], repetitions)
