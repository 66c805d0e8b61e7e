"""Recording and reading, beside perf record and perf script."""

import os
import subprocess
from pathlib import Path

import tracers
import workloads
from comparison import Target, compare

DD = workloads.dd(250_000).command
LONG_DD = workloads.dd(2_500_000).command
READING_MEGABYTES = 200


def to_file(*command: str) -> list[str]:
    return ["sh", "-c", 'exec "$@" > output', "sh", *command]


def check_recording(spoor: str, least_events: int) -> None:
    result = subprocess.run(to_file(spoor, "report"), capture_output=True, text=True)
    with open("output", "rb") as output:
        if result.stderr or sum(1 for _ in output) < least_events:
            raise tracers.BenchmarkError(f"the recording is not whole: {result.stderr}")


def peak_megabytes(command: list[str]) -> float:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as reader:
        _, status, usage = os.wait4(reader.pid, 0)
        reader.returncode = status
    if status:
        raise tracers.BenchmarkError(f"{' '.join(command)} failed")
    return int(usage.ru_maxrss) * 1024 / 1e6


def report_dd(spoor: str, perf: str, repetitions: int) -> None:
    print(" ".join(DD))
    compare({"untraced": DD, "spoor record": [spoor, "record", *DD],
             "perf record": [perf, "record", "-o", "perf.data", "-e", "raw_syscalls:*", *DD]},
            [Target("perf record", "spoor record", "at least", 2)], repetitions)
    check_recording(spoor, 500_000)
    sizes = {name: Path(name).stat().st_size / 1e6 for name in ("trace.data", "perf.data")}
    print(" ", ", ".join(f"{name} {size:.2f} MB" for name, size in sizes.items()))
    print(" ", Target("perf.data", "trace.data", "at least", 20).describe(sizes))
    compare({"report": to_file(spoor, "report"), "summary": to_file(spoor, "summary"),
             "perf script": to_file(perf, "script", "-i", "perf.data")},
            [Target("perf script", "report", "at least", 5),
             Target("report", "summary", "at least", 1)], repetitions)


def report_memory(spoor: str) -> None:
    workloads.timed_run([spoor, "record", *LONG_DD])
    for reader in "report", "summary":
        peak = peak_megabytes([spoor, reader])
        print(f"  {reader} of 5,000,000 calls: {peak:.1f} MB; target under {READING_MEGABYTES}: "
              f"{'met' if peak < READING_MEGABYTES else 'MISSED'}")


def report_build(spoor: str, repetitions: int) -> None:
    sources = [path for folder in ("base", "file", "output")
               for path in sorted((tracers.ROOT / "src" / folder).glob("*.c"))]
    Path("Makefile").write_text(
        f"VPATH = {' '.join(sorted({str(path.parent) for path in sources}))}\n"
        f"CFLAGS = -O2 -D_GNU_SOURCE -DSPOOR_VERSION='\"0\"' -I{tracers.ROOT}/src "
        f"-I{tracers.ROOT}/include -I/usr/include/traceevent\n"
        f"all: {' '.join(path.stem + '.o' for path in sources)}\n")
    build = ["make", "--always-make", f"-j{os.cpu_count()}", "CC=gcc"]
    print(f"{' '.join(build)}, of {len(sources)} of spoor's files")
    compare({"untraced": build, "spoor record": [spoor, "record", *build]},
            [Target("spoor record", "untraced", "at most", 1.10)], repetitions)
    check_recording(spoor, len(sources))


def report(repetitions: int) -> None:
    spoor = tracers.find_spoor().prefix[0]
    report_dd(spoor, tracers.find_perf().prefix[0], repetitions)
    report_memory(spoor)
    report_build(spoor, repetitions)
