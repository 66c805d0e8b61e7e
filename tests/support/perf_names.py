"""Waives where perf and spoor name a frame differently. docs/perf-data.md lists them."""

import functools
import re
from collections import defaultdict

from support import processes

LIBRARIES = ["/usr/lib/x86_64-linux-gnu/libc.so.6", "/usr/lib64/ld-linux-x86-64.so.2"]


@functools.cache
def _aliases() -> dict[str, str]:
    """For each name of the C library's code, the least of those that share an address with it."""
    groups = {}
    for library in LIBRARIES:
        notes = processes.run(["readelf", "-n", library]).stdout
        folder, rest = re.search(r"Build ID: (\w\w)(\w+)", notes).groups()
        table = processes.run(["nm", f"/usr/lib/debug/.build-id/{folder}/{rest}.debug"])
        by_address = defaultdict(set)
        for address, name in re.findall(r"^(\w+) [TtWi] ([\w.]+)", table.stdout, re.MULTILINE):
            by_address[address].add(name)
        for names in by_address.values():
            joined = names.union(*(groups.get(name, ()) for name in names))
            groups |= dict.fromkeys(joined, joined)
    return {name: min(group) for name, group in groups.items()}


def without_stub_names(text: str) -> str:
    """perf often takes one stub of a PLT for another."""
    return re.sub(r"\w+@plt", "@plt", text)


def _without_aliases(text: str) -> str:
    """Give each function of the C library one of its names, without a version."""
    return re.sub(r"([\w.]+?)(?:@@?GLIBC[\w.]+)?(?=_\[k\]|[^\w.@]|$)",
                  lambda found: _aliases().get(found[1], found[1]), text)


def assert_same_frames(printed: str, perfs: str):
    """perf calls a function inlined, and by its name in the source, if its symbol has another."""
    own, others = without_stub_names(printed).split("\n"), without_stub_names(perfs).split("\n")
    assert len(own) == len(others)
    renamed = ["(inlined)" in other and "(inlined)" not in line for line, other in zip(own, others)]
    for index, (line, other) in enumerate(zip(own, others)):
        # With source lines, the mark is on the line after the name's.
        if renamed[index] or (any(renamed[index + 1:index + 2]) and own[index + 1][0] == " "):
            line = re.sub(r"\.(isra|constprop|part)\.\d+| \(/.*\)", "", _without_aliases(line))
            other = _without_aliases(other).replace(" (inlined)", "")
        assert line == other
