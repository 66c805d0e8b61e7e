"""spoor script beside perf script, on one perf.data of 500,000 events."""

import subprocess
import time
from pathlib import Path

import table
import workloads
from comparison import medians_of
from table import Target
from tracers import BenchmarkError, find_perf, find_spoor

DATA = "script-speed.data"
OUTPUT = Path("script-speed.txt")
STOCK = Path("/usr/lib/perf-core/scripts")

# A name, the options, and how many times faster spoor should be.
ROWS: list[tuple[str, list[str], float]] = [
    ("text", [], 5),
    ("syscall-counts.py", ["-s", str(STOCK / "python/syscall-counts.py")], 2.5),
    ("failed-syscalls.pl", ["-s", str(STOCK / "perl/failed-syscalls.pl")], 1.5),
]


def timed(command: list[str]) -> float:
    OUTPUT.unlink(missing_ok=True)
    with OUTPUT.open("wb") as output:
        start = time.perf_counter()
        subprocess.run(command, stdout=output, stderr=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start


def report(repetitions: int) -> None:
    tools = {"perf": find_perf().prefix[0], "spoor": find_spoor().prefix[0]}
    timed([tools["perf"], "record", "-N", "-m", "64M", "-o", DATA, "-e", "raw_syscalls:*", "--",
           *workloads.dd(125_000).command])
    print("script: 500,000 events of raw_syscalls:* in a perf.data")
    for row, options, factor in ROWS:
        times: dict[str, list[float]] = {name: [] for name in tools}
        outputs = set()
        for _ in range(repetitions):
            for name, tool in tools.items():
                times[name].append(timed([tool, "script", "-i", DATA, *options]))
                outputs.add(hash(OUTPUT.read_bytes()))
        if not options and len(outputs) != 1:
            raise BenchmarkError("spoor's text differs from perf's")
        table.judge(f"`script` on a perf.data of 500,000 events, {row}", medians_of(times),
                    [Target("at least", factor, "perf")])
    OUTPUT.unlink()
    Path(DATA).unlink()
