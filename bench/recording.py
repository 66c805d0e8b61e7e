"""Recording and reading, beside perf record and perf script."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

import table
import tracers
import workloads
from comparison import compare
from table import Target
from workloads import OUTPUT, to_file

DD = workloads.dd(250_000).command
LONG_DD = workloads.dd(2_500_000).command
VARIED = ("sh", "-c",
          "for i in 1 2 3; do tar -cf headers.tar -C /usr include; ls -lR /usr/share; done")
BUILT_FOLDERS = ("base", "file", "output", "output/filter", "output/json", "output/kinds",
                 "output/text")
READING_MEGABYTES = 200
EVENTS_A_SECOND = 5e6


def count_events(spoor: str, least: int) -> int:
    result = subprocess.run(to_file(spoor, "report"), capture_output=True, text=True)
    with open(OUTPUT, "rb") as output:
        count = sum(1 for _ in output)
    if result.stderr or count < least:
        raise tracers.BenchmarkError(f"the recording is not whole: {result.stderr}")
    return count


def peak_megabytes(command: list[str]) -> float:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as reader:
        _, status, usage = os.wait4(reader.pid, 0)
        reader.returncode = status
    if status:
        raise tracers.BenchmarkError(f"{' '.join(command)} failed")
    return int(usage.ru_maxrss) * 1024 / 1e6


def report_dd(spoor: str, perf: str, repetitions: int) -> None:
    print(*DD)
    medians = compare({"untraced": DD, "spoor": [spoor, "record", *DD],
                       "perf": [perf, "record", "-o", "perf.data", "-e", "raw_syscalls:*", *DD]},
                      repetitions)
    table.judge("`record` of 500,000 calls", medians, [Target("at least", 2, "perf")])
    count_events(spoor, 500_000)
    table.judge("its file", {name: Path(file).stat().st_size / 1e6 for name, file in
                             (("spoor", "trace.data"), ("perf", "perf.data"))},
                [Target("at least", 20, "perf")], "MB")
    medians = compare({"report": to_file(spoor, "report"), "summary": to_file(spoor, "summary"),
                       "perf script": to_file(perf, "script", "-i", "perf.data")}, repetitions)
    table.judge("`report` of it", medians, [Target("at least", 5, "perf script")], subject="report")
    del medians["perf script"]
    table.judge("`summary` of it", medians, [Target("at most", 1, "report")], subject="summary")


def report_rate(spoor: str, work: str, command: Sequence[str], repetitions: int) -> None:
    workloads.timed_run([spoor, "record", *command])
    count = count_events(spoor, 100_000)
    rate = count / compare({"report": to_file(spoor, "report")}, repetitions)["report"]
    table.add_figure(f"`report` of {work}", f"{rate / 1e6:.1f} million events/s",
                     f"reach {EVENTS_A_SECOND / 1e6:g}", rate >= EVENTS_A_SECOND)


def report_memory(spoor: str) -> None:
    peak = max(peak_megabytes([spoor, reader]) for reader in ("report", "summary"))
    table.add_figure("memory of `report` or `summary` on those", f"{peak:.0f} MB",
                     f"{READING_MEGABYTES} MB", peak < READING_MEGABYTES)


def report_build(spoor: str, repetitions: int) -> None:
    sources = [path for folder in BUILT_FOLDERS
               for path in sorted((tracers.ROOT / "src" / folder).glob("*.c"))]
    Path("Makefile").write_text(
        f"VPATH = {' '.join(sorted({str(path.parent) for path in sources}))}\n"
        f"CFLAGS = -O2 -D_GNU_SOURCE -DSPOOR_VERSION='\"0\"' -I{tracers.ROOT}/src "
        f"-I{tracers.ROOT}/include -I/usr/include/traceevent\n"
        f"all: {' '.join(path.stem + '.o' for path in sources)}\n")
    build = ["make", "--always-make", f"-j{os.cpu_count()}", "CC=gcc"]
    print(f"{' '.join(build)}, of {len(sources)} of spoor's files")
    medians = compare({"untraced": build, "spoor": [spoor, "record", *build]}, repetitions)
    table.judge("`record` of a parallel build", medians, [Target("at most", 1.10, "untraced")])
    count_events(spoor, len(sources))


def report(repetitions: int) -> None:
    spoor = tracers.find_spoor().prefix[0]
    report_dd(spoor, tracers.find_perf().prefix[0], repetitions)
    report_rate(spoor, "5,000,000 calls of `dd`", LONG_DD, repetitions)
    report_memory(spoor)
    report_rate(spoor, "`tar` and `ls -lR`", VARIED, repetitions)
    report_build(spoor, repetitions)
