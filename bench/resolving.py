"""The time to find a probe's place and values, beside perf probe."""

import os
from pathlib import Path

import table
from comparison import compare
from table import Target
from tracers import find_perf, find_spoor

LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"
TARGETS = (Target("at least", 2, "perf"),)


def find_vmlinux() -> Path | None:
    cache = Path(os.environ.get("SPOOR_CACHE") or Path.home() / ".cache/spoor")
    return max([*cache.glob("kernels/*/vmlinux"), *Path("/usr/lib/debug/boot").glob("vmlinux-*")],
               default=None)


def report(repetitions: int) -> None:
    spoor, perf = find_spoor().prefix[0], find_perf().prefix[0]
    rows = [("-x", LIBC, "__libc_malloc bytes"), ("-x", LIBC, "getenv name")]
    if vmlinux := find_vmlinux():
        rows += [("-k", str(vmlinux), "tcp_rcv_established skb->len"),
                 ("-k", str(vmlinux), "getname_flags filename:ustring")]
    else:
        print("no vmlinux with debug information; scripts/test fetches one")
    for option, binary, spec in rows:
        print(f"resolving '{spec}' in {Path(binary).name}")
        medians = compare({"spoor": [spoor, "probe", option, binary, "-n", spec],
                           "perf": [perf, "probe", option, binary, "-D", spec]}, repetitions)
        table.judge(f"resolving `{spec.split()[0]}` in {Path(binary).name}", medians, TARGETS)
