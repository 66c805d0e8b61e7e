"""Finds the commands and the links in the manual."""

import re
from dataclasses import dataclass

from support.locations import TESTS

ROOT = TESTS.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```(.*)\n((?:.*\n)*?) *```$", re.MULTILINE)
COMMAND = re.compile(r"(?:\$ )?(?:sudo )?(?:build/)?((?:spoor|perf record) .*)")
# These reach beyond the test's own processes.
MACHINE_WIDE = re.compile(r" -[a-zA-Z]*a|--all|--cgroup|k(ret)?probe:|pgrep")
# Servers that are slow to start, and placeholders other than PID.
UNAVAILABLE = re.compile(r"postgres|java|(?<![\w$])(?!PID)[A-Z]{3,}\b|\[|\.\.\.|-i -$")


@dataclass
class Command:
    text: str
    runs: bool


def prose(page):
    return FENCE.sub("", page.read_text())


def command(line, may_run):
    text = re.sub(r"\s+# .*", "", COMMAND.fullmatch(line)[1])
    return Command(text, may_run and not MACHINE_WIDE.search(text) and not UNAVAILABLE.search(text))


def commands(page):
    """Those of sh and console blocks, and then those of tables."""
    for label, block in FENCE.findall(page.read_text()):
        for line in block.replace("\\\n", "").splitlines():
            if label.startswith(("sh", "console")) and COMMAND.fullmatch(line.strip()):
                yield command(line.strip(), "norun" not in label)
    for row in re.findall(r"^\|.*", prose(page), re.MULTILINE):
        for span in re.findall(r"`([^`]*)`", row):
            if span.startswith("spoor "):
                yield command(span, span != "spoor record")


def links(page):
    return re.findall(r"\]\((?!https?:)([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page)))


def anchors(page):
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)]
