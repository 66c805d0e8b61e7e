"""Recording a busy tracepoint and printing it, beside perf record and perf script."""

import table
import tracers
import workloads
from comparison import compare
from recording import count_events
from table import Target
from workloads import to_file

DD = workloads.dd(250_000).command
EVENT = ("-e", "raw_syscalls:sys_enter")
FILTER = ("--filter", "id == 2")


def report(repetitions: int) -> None:
    spoor, perf = tracers.find_spoor().prefix[0], tracers.find_perf().prefix[0]
    as_fast = [Target("at least", 1, "perf")]
    for work, flags in ("filtered out", (*EVENT, *FILTER)), ("recorded", EVENT):
        print(*DD, *flags)
        medians = compare({"untraced": DD, "spoor": [spoor, "record", *flags, *DD],
                           "perf": [perf, "record", "-o", "perf.data", *flags, *DD]}, repetitions)
        table.judge(f"500,000 tracepoint hits, {work}", medians, as_fast)
    count_events(spoor, 500_000)
    medians = compare({"spoor": to_file(spoor, "report"),
                       "perf": to_file(perf, "script", "-i", "perf.data")}, repetitions)
    table.judge("the same, printed", medians, as_fast)
