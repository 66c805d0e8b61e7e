"""Runs spoor summary and spoor export on the recording in the current directory."""

import json

# Markup, quotes, a terminal's code, and what separates the frames and lines of folded stacks.
AWKWARD = "<img src=x onerror='alert(1)'>\"é\"&amp;<!--<script>\x1b[31m;\n end"
STATES = "running", "waiting", "blocked", "unknown"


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
