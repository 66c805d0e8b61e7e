"""Shows which call stacks allocate the most.

    spoor record -g -e 'uprobe:libc:malloc bytes' COMMAND
    spoor script -s allocations.py [STACKS]
"""

import sys
from collections import Counter
from typing import Any

shown = int(sys.argv[1]) if len(sys.argv) > 1 else 10
sizes: Counter[tuple[str, ...]] = Counter()
calls: Counter[tuple[str, ...]] = Counter()


def probe_libc__malloc(event_name: str, context: object, cpu: int, secs: int, nsecs: int, tid: int,
                       comm: str, callchain: list[dict[str, Any]], bytes: int) -> None:
    stack = tuple(frame["sym"]["name"] if "sym" in frame else "[unknown]" for frame in callchain)
    sizes[stack] += bytes
    calls[stack] += 1


def trace_end() -> None:
    print(f"{sum(sizes.values())} bytes in {sum(calls.values())} calls")
    for stack in sorted(sizes, key=lambda stack: (-sizes[stack], stack))[:shown]:
        print(f"\n{sizes[stack]} bytes in {calls[stack]} calls")
        for name in stack:
            print(f"    {name}")
