"""Finds the commands, their output and the links in the manual."""

import re
from dataclasses import dataclass, field, replace

from support.locations import TESTS

ROOT = TESTS.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```(.*)\n((?:.*\n)*?) *```$", re.MULTILINE)
COMMAND = re.compile(r"(?:sudo )?(?:build/)?((?:spoor|perf record) .*)")
# These reach beyond the test's own processes.
MACHINE_WIDE = re.compile(r" -[a-zA-Z]*a|--all|--cgroup|k(ret)?probe:|pgrep")
# A server that is slow to start, and placeholders other than PID.
UNAVAILABLE = re.compile(
    r"postgres|(?<![\w$])(?<!error=)(?!PID)[A-Z]{3,}\b|(?<!buffer)\[|\.\.\.|-i -$")
NUMBER = r"0x[0-9a-f]+|\d+(?:\.\d+)?"
VARYING = re.compile(rf"(\.\.\.| +|\b(?:{NUMBER})\b)")


@dataclass
class Command:
    text: str
    runs: bool
    privileged: bool = True
    output: list[str] = field(default_factory=list)


def prose(page):
    return FENCE.sub("", page.read_text())


def command(line, may_run):
    text = re.sub(r"\s+# .*", "", COMMAND.fullmatch(line)[1])
    return Command(text, may_run and not MACHINE_WIDE.search(text) and not UNAVAILABLE.search(text))


def session(block):
    """The commands of a console block, each with the lines that follow it."""
    for part in re.split(r"^ *\$ ", block, flags=re.MULTILINE)[1:]:
        line, *output = part.splitlines()
        yield replace(command(line, True), privileged=line.startswith("sudo "), output=output)


def commands(page):
    """Those of sh and console blocks, and then those of tables."""
    for label, block in FENCE.findall(page.read_text()):
        block = block.replace("\\\n", "")
        if label == "console":
            yield from session(block)
        elif label.startswith("sh"):
            yield from (command(line.strip(), "norun" not in label) for line in block.splitlines()
                        if COMMAND.fullmatch(line.strip()))
    for row in re.findall(r"^\|.*", prose(page), re.MULTILINE):
        for span in re.findall(r"`([^`]*)`", row):
            if span.startswith("spoor "):
                yield command(span, span != "spoor record")


def line_pattern(line):
    def part_pattern(part):
        if part == "...":
            return ".*"
        if part.isspace():
            return " +"
        if len(part) > 1 and re.fullmatch(NUMBER, part):
            return f"(?:{NUMBER})"
        return re.escape(part)

    return " *" + "".join(map(part_pattern, VARYING.split(line.strip())))


def shows(shown: list[str], output: str) -> bool:
    """Whether these lines of the manual are that output. docs/testing.md says what may vary."""
    lines = output.splitlines()
    # Where the rest of the output may begin, given the shown lines so far.
    starts = {0}
    for line in shown:
        if line.strip() == "...":
            starts = set(range(min(starts, default=len(lines) + 1), len(lines) + 1))
        else:
            pattern = re.compile(line_pattern(line))
            starts = {start + 1 for start in starts - {len(lines)}
                      if pattern.fullmatch(lines[start])}
    return len(lines) in starts


def links(page):
    return re.findall(r"\]\((?!https?:)([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page)))


def anchors(page):
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)]
