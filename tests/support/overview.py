"""Runs spoor summary and spoor export on the recording in the current directory."""

import json
import random
import struct

from support import made_perf_data as perf

# Markup, quotes, a terminal's code, and what separates the frames and lines of folded stacks.
AWKWARD = "<img src=x onerror='alert(1)'>\"é\"&amp;<!--<script>\x1b[31m;\n end"
STATES = "running", "waiting", "blocked", "unknown"
TOUCHING_SPANS = "--span", "cpu-clock,task-clock", "--span", "page-faults,context-switches"


def output_of(spoor, *arguments) -> str:
    result = spoor.run(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def summary(spoor, *arguments) -> dict:
    return json.loads(output_of(spoor, "summary", "--json", *arguments))


def by_name(rows) -> dict:
    return {row["name"]: row for row in rows}


def chrome_events(spoor, *arguments) -> list[dict]:
    return json.loads(output_of(spoor, "export", "--format=chrome", *arguments))["traceEvents"]


def folded(spoor, *arguments) -> dict[tuple, int]:
    lines = output_of(spoor, "export", "--format=folded", *arguments).splitlines()
    stacks = {tuple(line.rpartition(" ")[0].split(";")): int(line.split()[-1]) for line in lines}
    assert len(stacks) == len(lines)
    return stacks


def touching_spans(start):
    """Make a perf.data of spans that touch, each with one inside that ends with it.

    Return their starts and ends, as counted from its first event.
    """
    def hit(event, time):
        return perf.made_sample(1 + time, rest=struct.pack("<Q", event + 1))

    generator = random.Random(1)
    fields = perf.SAMPLE_TID | perf.SAMPLE_TIME | perf.SAMPLE_ID
    records = [perf.made_event(fields, event, [event + 1]) for event in range(5)] + [hit(4, 0)]
    moments, start = [], start + 777
    for _ in range(200):
        inner, end = sorted(generator.sample(range(start + 1, start + 100_000), 2))
        records += [hit(0, start), hit(2, inner), hit(3, end), hit(1, end)]
        moments += [(start, end), (inner, end)]
        start = end
    perf.made_file(*records)
    return moments
