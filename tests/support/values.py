"""Builds the programs in tests/values, and reads probes' values, from spoor and from gdb."""

import json
import os
import re
from pathlib import Path

from support import processes
from support.locations import TESTS
from support.programs import built_once

SOURCES = TESTS / "values"
GONE = "<optimised out>"
UNREADABLE = "<unreadable>"


def built(mode: str, *sources: str) -> Path:
    """Compile once with -g; `mode` is a compiler and its flags."""
    paths = [SOURCES / name for name in sources]
    compiler, *flags = mode.split()
    return built_once(paths[0].stem, [compiler, "-g", *flags, *paths],
                      [*paths, SOURCES / "kinds.h"])


def line_of(source: str, text: str) -> str:
    """Return FILE:LINE for the first line that has the text."""
    lines = (SOURCES / source).read_text().splitlines()
    return f"{source}:{next(n for n, line in enumerate(lines, 1) if text in line)}"


def marked(event: dict) -> dict:
    """Return a hit's values, with GONE or UNREADABLE in place of the nulls that mean these."""
    for key, mark in (("optimised_out", GONE), ("unreadable", UNREADABLE)):
        for path in event.get(key, []):
            *outer, last = [int(s) if s.isdigit() else s for s in re.findall(r"[^./\[\]]+", path)]
            holder = event
            for step in outer if outer[:1] == ["args"] else ["args", *outer]:
                holder = holder[step]
            assert holder[last] is None
            holder[last] = mark
    return event["args"]


def probe(spoor, binary, probes: dict[str, str], command=None) -> dict[str, list[dict]]:
    """Run once with all of these probes, and return the values of each one's hits by its name."""
    options = [word for name, text in probes.items()
               for word in ("-e", f"uprobe:{binary}:{name}={text}")]
    found = {name: [] for name in probes}
    for event in spoor.trace("--json", *options, "--", *(command or [binary])).events:
        assert event["kind"] != "lost"
        if event["kind"] == "probe":
            found[event["name"].rpartition(":")[2]].append(marked(event))
    return found


def seen_by_gdb(command, functions, hits) -> dict[str, list[dict]]:
    """Return the variables at the first hits of each line, by the line's address."""
    settings = {"FUNCTIONS": ",".join(functions), "HITS": str(hits), "OUTPUT": "gdb.json",
                "DEBUGINFOD_URLS": ""}
    result = processes.run(["gdb", "-nx", "-batch", "-x", SOURCES / "gdb_variables.py", "--args",
                            *command], env=os.environ | settings)
    assert Path("gdb.json").exists(), result.stderr
    return json.loads(Path("gdb.json").read_text())


def comparable(ours, theirs, path=""):
    """Yield (path, ours, theirs) for each number that gdb knows. Pointers differ between runs."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for name in theirs:
            yield from comparable(ours.get(name, GONE), theirs[name], f"{path}.{name}")
    elif isinstance(theirs, list) and isinstance(ours, list):
        for index, pair in enumerate(zip(ours, theirs)):
            yield from comparable(*pair, f"{path}[{index}]")
    elif not isinstance(theirs, (dict, list)) and not str(theirs).startswith(("<", "0x")):
        yield path, ours, theirs
