"""The known differences from strace. docs/testing.md has the rules."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from support.strace_diff import Comparison, Difference

DIFFERS = re.compile(r"differs(?: (with|except with) (.*?))?: (.*?) -- (.+)")


@dataclass(frozen=True)
class Exemption:
    """What the groups of the pattern capture, in either tracer's line, may differ."""

    pattern: str
    reason: str

    def remove_from(self, line: str) -> str:
        def outside_groups(match):
            waived = {place for span in match.regs[1:] for place in range(*span)}
            return "".join(line[place] for place in range(*match.span()) if place not in waived)

        return re.sub(self.pattern, outside_groups, line)


RSEQ = Exemption(r"^rseq\((0x\w+, 0x20|\{cpu_id_start=0, .*\}, 32), ",
                 "the C library makes this call, and strace 6.1 shows only its registers")


def comments(source: Path, first_word: str) -> list[str]:
    """Return the comments that start with this word, with wrapped lines joined."""
    found = re.findall(rf"/\*[\s*]*({first_word}\b.*?)\s*\*/", source.read_text(), re.DOTALL)
    return [re.sub(r"\s*\n\s*\*? *", " ", comment) for comment in found]


def exemptions_in(source: Path, style: str, styles: Sequence[str]) -> list[Exemption]:
    """Return those that hold in one of the styles in which the program is compared."""
    exemptions = []
    for comment in comments(source, "differs"):
        match = DIFFERS.fullmatch(comment)
        assert match, f"{source.name}: '{comment}' is not 'differs: REGEX -- reason'"
        condition, named, pattern, reason = match.groups()
        named = named.split(" or ") if named else []
        assert set(named) <= set(styles), f"{source.name} is never compared with one of {named}"
        if (style in named) == (condition == "with"):
            exemptions.append(Exemption(pattern, reason))
    return exemptions


def is_explained(pair: Difference, exemptions: Iterable[Exemption]) -> bool:
    strace, spoor = pair
    for exemption in exemptions:
        strace, spoor = exemption.remove_from(strace), exemption.remove_from(spoor)
    return strace == spoor


def complaints(comparison: Comparison, exemptions: Sequence[Exemption]) -> list[str]:
    """Describe the differences that no exemption explains, and the exemptions that none needs."""
    unexplained = [pair for pair in comparison.differences if not is_explained(pair, exemptions)]
    found = []
    if unexplained:
        found.append(Comparison(comparison.equal, unexplained).report(every_pair=True))
    for index, exemption in enumerate(exemptions):
        others = [*exemptions[:index], *exemptions[index + 1:]]
        if all(is_explained(pair, others) for pair in comparison.differences
               if pair not in unexplained):
            found.append(f"unused exemption: {exemption.pattern} -- {exemption.reason}")
    return found
