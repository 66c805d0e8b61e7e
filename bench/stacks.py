"""Probe hits with backtraces in a tight loop, beside perf's DWARF stacks."""

import os
import subprocess
import time
from pathlib import Path

import table
import workloads
from comparison import medians_of
from table import Target
from tracers import ROOT, BenchmarkError, find_perf, find_spoor
from workloads import OUTPUT, to_file

HITS = 50_000
BYTES_AN_EVENT = 50
SETTLING_SECONDS = 0.5  # the kernel is still taking the last tool's probe away


def printing_time(*command: str) -> tuple[float, int]:
    """Return the seconds, and how many stacks reached the loop."""
    seconds = workloads.timed_run(to_file(*command))
    with open(OUTPUT, "rb") as output:
        count = sum(b"repeated+0x" in line for line in output)
    os.unlink(OUTPUT)
    return seconds, count


def compare_tools(program: str, perf_event: str, repetitions: int) -> None:
    spoor, perf = find_spoor().prefix[0], find_perf().prefix[0]
    tools = {"spoor": (spoor, "trace.data", ["-e", f"uprobe:{program}:leaf"]),
             "perf": (perf, "perf.data", ["-N", "-m", "64M", "-e", perf_event])}
    costs: dict[str, list[float]] = {name: [] for name in tools}
    sizes, losses = dict.fromkeys(tools, 0.0), dict.fromkeys(tools, 0.0)
    for _ in range(repetitions):
        for name, (tool, file, options) in tools.items():
            recording = workloads.timed_run([tool, "record", "--call-graph=dwarf", *options, "-o",
                                             file, "--", program, "without_calls"])
            printing, count = printing_time(tool, "script", "-i", file)
            size = Path(file).stat().st_size / max(count, 1)
            os.unlink(file)
            time.sleep(SETTLING_SECONDS)
            print(f"  {name:6} record {recording:.3f} s, script {printing:.3f} s, "
                  f"{HITS - count} lost, {size:.1f} bytes an event")
            if not count:
                raise BenchmarkError(f"{name} printed no stack")
            costs[name].append((recording + printing) / count * 1e6)
            sizes[name] = max(sizes[name], size)
            losses[name] = max(losses[name], 100 * (HITS - count) / HITS)
    table.judge("a hit with 12 frames, recorded and printed", medians_of(costs, "µs"),
                [Target("at least", 4, "perf")], "µs")
    table.add("its size", table.figures(sizes, "bytes"),
              "" if sizes["spoor"] <= BYTES_AN_EVENT else "**larger**", f"{BYTES_AN_EVENT} bytes")
    table.add(f"the most lost of {HITS:,}", table.figures(losses, "%"),
              "**some**" if losses["spoor"] else "", "none")


def report(repetitions: int) -> None:
    program, perf = os.path.abspath("backtraces"), find_perf().prefix[0]
    event = f"spoor_bench_{os.getpid()}:leaf"
    subprocess.run(["gcc", "-O2", "-D_GNU_SOURCE", "-pthread", "-o", program,
                    ROOT / "tests/programs/backtraces.c"], check=True)
    print(f"{HITS:,} probe hits with stacks of 12 frames")
    workloads.timed_run([perf, "probe", "-x", program, f"{event}=leaf"])
    try:
        compare_tools(program, event, repetitions)
    finally:
        workloads.timed_run([perf, "probe", "-d", event])
