"""Builds the programs of tests/places, and reads what spoor and gdb say about their places."""

import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from support import processes
from support.locations import TESTS
from support.programs import built_once

SOURCES = TESTS / "places"


def built(source: str, command: str = "gcc -g -O0") -> Path:
    """Return an executable called `app`, compiled once for each source and command."""
    path = SOURCES / source
    return built_once("app", [*command.split(), path], [path])


def copied(source: str, name: str = "app", command: str = "gcc -g -O0") -> Path:
    """Return a copy in the current directory, for a test to change."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(built(source, command), name)).resolve()


def output_of(spoor, *arguments, **options) -> str:
    result = spoor.run("probe", *arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def error_of(spoor, *arguments, **options) -> str:
    result = spoor.run("probe", *arguments, **options)
    assert result.returncode == 1, result.stdout + result.stderr
    return result.stderr


def sites_of(spoor, binary, *specs, **options) -> dict[str, list[int]]:
    """Return the addresses of each event, by its name."""
    words = [word for spec in specs for word in ("-a", spec)]
    text = output_of(spoor, "-x", binary, "-n", *words, **options)
    return {
        name: [int(address, 16) for address in re.findall(r"^  (0x\w+)  ", rest, re.M)]
        for name, rest in re.findall(r"^\w+:(\w+) has .*\n((?:  .*\n)*)", text, re.M)
    }


def hits_of(spoor, binary, specs) -> tuple[Counter, str]:
    """Run the binary with the probes. Return the hits by event, and the program's output."""
    words = [word for spec in specs for word in ("-e", f"uprobe:{binary}:{spec}")]
    trace = spoor.trace("--json", *words, binary)
    names = [event["name"] for event in trace.events if event["kind"] == "probe"]
    return Counter(name.rpartition(":")[2] for name in names), trace.stdout


def address_of(binary, symbol: str) -> int:
    table = processes.run(["nm", binary]).stdout
    return int(re.search(rf"^(\w+) \w {re.escape(symbol)}$", table, re.M)[1], 16)


def gdb_lines(binary, source: str) -> dict[int, set[int]]:
    """Return the addresses at which gdb breaks, for each line on which it does."""
    count = len((SOURCES / source).read_text().splitlines())
    with tempfile.NamedTemporaryFile("w", suffix=".py") as script:
        script.write(f"""
for line in range(1, {count} + 1):
    try:
        places = gdb.decode_line(f"{source}:{{line}}")[1] or ()
    except gdb.error:
        continue
    for place in places:
        if place.line == line and place.pc:
            print("stop", line, place.pc)
""")
        script.flush()
        text = processes.run(["gdb", "-nx", "-batch", "-x", script.name, binary]).stdout
    found: dict[int, set[int]] = {}
    for line, address in re.findall(r"^stop (\d+) (\d+)$", text, re.M):
        found.setdefault(int(line), set()).add(int(address))
    return found
