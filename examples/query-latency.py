"""Shows how long PostgreSQL takes for each query, with literals replaced by ?.

    postgres=/usr/lib/postgresql/15/bin/postgres
    spoor script -s query-latency.py --all \\
        -e "usdt:$postgres:postgresql:query__start query=arg1:string" \\
        -e "usdt:$postgres:postgresql:query__done"
"""

import re
from collections import defaultdict
from typing import Any

LITERAL = re.compile(r"'(?:[^']|'')*'|(?<![\w$])\d+(?:\.\d+)?")

running: dict[int, dict[str, Any]] = {}
durations: defaultdict[str, list[int]] = defaultdict(list)


def on_event(event: dict[str, Any]) -> None:
    name = event.get("name", "")
    if name.endswith("query__start"):
        running[event["tid"]] = event
    elif name.endswith("query__done") and event["tid"] in running:
        start = running.pop(event["tid"])
        query = " ".join(LITERAL.sub("?", start["args"]["query"] or "").split())
        durations[query].append(event["time"] - start["time"])


def trace_end() -> None:
    print(f"{'calls':>8} {'total ms':>10} {'median ms':>10} {'max ms':>10}  query")
    for query, times in sorted(durations.items(), key=lambda item: -sum(item[1])):
        times.sort()
        figures = (sum(times), times[len(times) // 2], times[-1])
        print(f"{len(times):8}", *(f"{figure / 1e6:10.3f}" for figure in figures), "", query)
