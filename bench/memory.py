"""spoor's peak memory, with what the kernel holds for it in rings and other BPF maps."""

import re
import subprocess
import time
from pathlib import Path

import table
import workloads
from tracers import BenchmarkError, Tracer

DD_COUNTS = (250_000, 2_500_000)
TARGET_MEGABYTES = 150
BPF_MAP_TYPE_RINGBUF = 27


def field(text: str, name: str) -> int:
    match = re.search(rf"^{name}:\s*(\d+)", text, re.MULTILINE)
    return int(match[1]) if match else 0


def bytes_in_bpf_objects(process: Path) -> int:
    total = 0
    for descriptor in (process / "fdinfo").iterdir():
        info = descriptor.read_text()
        # Older kernels leave a ring's data out of "memlock".
        is_ring = field(info, "map_type") == BPF_MAP_TYPE_RINGBUF
        total += max(field(info, "memlock"), field(info, "max_entries") if is_ring else 0)
    return total


def peak_bytes_so_far(process: Path) -> int:
    # A ring is mapped twice in a row, so the resident size would count it twice more.
    mappings = (process / "smaps").read_text().split("anon_inode:bpf-map")[1:]
    mapped_kilobytes = sum(field(mapping, "Rss") for mapping in mappings)
    in_kernel = bytes_in_bpf_objects(process)
    peak_kilobytes = field((process / "status").read_text(), "VmHWM")
    return (peak_kilobytes - mapped_kilobytes) * 1024 + in_kernel


def peak_megabytes(command: list[str]) -> float:
    peak = 0
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as tracer:
        while tracer.poll() is None:
            try:
                peak = max(peak, peak_bytes_so_far(Path(f"/proc/{tracer.pid}")))
            except (FileNotFoundError, ProcessLookupError):
                pass  # a descriptor was closed between listing and reading
            time.sleep(0.02)
    if tracer.returncode != 0:
        raise BenchmarkError(f"{' '.join(command)} failed")
    return peak / 1e6


def report(spoor: Tracer, strace: Tracer, repetitions: int) -> None:
    print("dd")
    for workload in map(workloads.dd, DD_COUNTS):
        expected = workloads.expected_lines(strace, workload)
        peaks = []
        for _ in range(repetitions):
            workloads.remove_outputs()
            peaks.append(peak_megabytes(spoor.command(workload.command)))
            workloads.check_complete(expected)
        table.add_figure(f"peak memory, rings included, at {workload.further_calls + 2:,} calls",
                         f"{max(peaks):.0f} MB", f"{TARGET_MEGABYTES} MB",
                         max(peaks) < TARGET_MEGABYTES)
