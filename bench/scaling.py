"""Reads recordings with ten times as much of one thing, and compares time and memory."""

import os
import subprocess
from pathlib import Path

import table
import tracers

MAKER = Path(__file__).resolve().parent.parent / "tests/make-recording"
USUAL_COUNTS = {"events": 200_000, "processes": 20_000, "crowd": 5_000, "threads": 5_000,
                "files": 50_000, "stacks": 20_000, "points": 20_000, "spans": 20_000,
                "arguments": 20_000, "perf_processes": 20_000, "perf_mappings": 5_000}
READERS = {"report": ["report", "-v"], "json": ["report", "--json"], "summary": ["summary"],
           "script": ["script"], "python": ["script", "-s", "count.py"],
           "chrome": ["export", "--format=chrome"], "folded": ["export", "--format=folded"],
           "html": ["export", "--format=html"]}
TIME_TARGET = 20  # tables that outgrow the CPU's caches cost more than ten times as much


def cost_of(command: list[str]) -> tuple[float, float]:
    """Return CPU seconds and peak megabytes, which are never fewer than this program's."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as reader:
        _, status, usage = os.wait4(reader.pid, 0)
    if status:
        raise tracers.BenchmarkError(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def report(repetitions: int) -> None:
    spoor = tracers.find_spoor().prefix[0]
    print("CPU time and memory at ten times the size, once each")
    Path("count.py").write_text("def on_event(event):\n    pass\n")
    worst = 0.0
    for shape, count in USUAL_COUNTS.items():
        for name, size in ("small", count), ("large", 10 * count):
            with open(name, "wb") as recording:
                subprocess.run([MAKER, shape, str(size)], stdout=recording, check=True)
        print(f"  {shape}: {count} and {10 * count}")
        for reader, words in READERS.items():
            small, large = (cost_of([spoor, *words, "-i", name]) for name in ("small", "large"))
            ratio = large[0] / small[0]
            print(f"    {reader:8}{small[0]:6.2f} to {large[0]:5.2f} s"
                  f"{small[1]:6.0f} to {large[1]:3.0f} MB"
                  f"  {ratio:4.1f}x", flush=True)
            worst = max(worst, ratio)
    table.add_figure("reading ten times as much, the worst case", f"{worst:.1f}x the time",
                     f"{TIME_TARGET}x", worst <= TIME_TARGET)
