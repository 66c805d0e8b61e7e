"""Compares the hits of probes in an optimised build with those in an unoptimised one."""

import json
import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Verdicts:
    """Places by whether their count is right, and whether spoor warned of it."""
    right: list[str] = field(default_factory=list)
    false_alarms: list[str] = field(default_factory=list)
    warned: list[str] = field(default_factory=list)
    silent: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        right, off = len(self.right) + len(self.false_alarms), len(self.warned) + len(self.silent)
        return (f"{off} of {right + off} counts are off, {len(self.silent)} of them in silence; "
                f"{len(self.false_alarms)} of the {right} right ones have a warning")


def listing(spoor: Path, binary: Path, *arguments: str) -> str:
    return subprocess.run([spoor, "probe", "-x", binary, *arguments],
                          capture_output=True, text=True).stdout


def lines_of(spoor: Path, binary: Path, source: str) -> list[str]:
    numbers = re.findall(r"^ {1,6}(\d+)  ", listing(spoor, binary, "-L", source), re.M)
    return [f"{source}:{number}" for number in numbers]


def inlined_functions(spoor: Path, binary: Path) -> list[str]:
    text = listing(spoor, binary, "-n", "*")
    events = re.findall(r"^\w+:(\w+) has .*\n((?:  .*\n)*)", text, re.M)
    return [name for name, sites in events if "(inlined)" in sites]


def count_hits(spoor: Path, command: list, places: list[str]) -> tuple[Counter, str]:
    """Return the hits of each place, and the warnings."""
    probes = [f"-euprobe:{command[0]}:p{index}={place}" for index, place in enumerate(places)]
    with tempfile.NamedTemporaryFile("r") as output:
        result = subprocess.run([spoor, "-f", "--json", "-o", output.name, *probes, *command],
                                capture_output=True, text=True, errors="replace")
        assert result.returncode == 0, result.stderr
        events = map(json.loads, output)
        return Counter(places[int(event["name"].rpartition(":p")[2])]
                       for event in events if event["kind"] == "probe"), result.stderr


def compare(spoor: Path, plain: list, optimised: list, places: list[str]) -> Verdicts:
    """Run both commands. Places that neither passes are left out."""
    wanted, _ = count_hits(spoor, plain, places)
    seen, warnings = count_hits(spoor, optimised, places)
    doubted = set(re.findall(r"hits of '(.*?)' may be off", warnings))
    verdicts = Verdicts()
    for place in places:
        if wanted[place] != seen[place]:
            (verdicts.warned if place in doubted else verdicts.silent).append(place)
        elif wanted[place]:
            (verdicts.false_alarms if place in doubted else verdicts.right).append(place)
    return verdicts


def common_lines(spoor: Path, plain: Path, optimised: Path, sources: list[str]) -> list[str]:
    """Return the lines that can be probed in both builds."""
    places = []
    for source in sources:
        known = set(lines_of(spoor, plain, source))
        places += [place for place in lines_of(spoor, optimised, source) if place in known]
    return places
