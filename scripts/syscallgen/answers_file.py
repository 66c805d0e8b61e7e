"""Reads and writes syscalls/answers.txt."""

import re
from pathlib import Path

from .abis import ABIS
from .answers import Answer, Question, Table
from .tokens import DescriptionError, Place

HEADING = f"""\
# What the C headers say of the names in each description. Written by scripts/renew-answers.
#
#   CONSTANT = VALUE
#   TYPE: SIZE ALIGNMENT
#     MEMBER: OFFSET SIZE
#
# Where the ABIs differ, a line has {" | ".join(abi.name for abi in ABIS)}.
# An ABI that does not ask has a dash.
"""
NUMBER = r"-?(?:0x[0-9a-f]+|[1-9]\d*|0)"
CELL = rf"(?:-|{NUMBER}(?: {NUMBER})?)"
ROW = re.compile(rf"(?P<indent>  )?(?P<name>.+?)(?P<mark> =|:) "
                 rf"(?P<cells>{CELL}(?:(?: \| {CELL}){{{len(ABIS) - 1}}})?)")


def parse_cells(text: str) -> dict[str, Answer]:
    cells = text.split(" | ") if "|" in text else [text] * len(ABIS)
    return {abi.name: tuple(int(word, 0) for word in cell.split())
            for abi, cell in zip(ABIS, cells) if cell != "-"}


def read_table(path: Path) -> Table:
    table: Table = {}
    section = subject = ""
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if line.startswith("["):
            section = line.strip("[]")
        elif row := ROW.fullmatch(line):
            subject = subject if row["indent"] else row["name"]
            question = Question(row["mark"] == ":", subject, row["name"] if row["indent"] else "")
            table.setdefault(section, {})[question] = parse_cells(row["cells"])
        elif line and not line.startswith("#"):
            raise DescriptionError(Place(str(path), number),
                                   "this line is damaged; run scripts/renew-answers")
    return table


def format_row(question: Question, answers: dict[str, Answer]) -> str:
    def cell(answer: Answer) -> str:
        words = (hex(value) if value > 255 and not question.is_layout else str(value)
                 for value in answer)
        return " ".join(words) or "-"

    cells = [cell(answers.get(abi.name, ())) for abi in ABIS]
    name = f"  {question.member}" if question.member else question.subject
    mark = ":" if question.is_layout else " ="
    return f"{name}{mark} {cells[0] if len(set(cells)) == 1 else ' | '.join(cells)}"


def format_section(rows: dict[Question, dict[str, Answer]]) -> list[str]:
    """Constants come first, then each type, with its members by their offsets."""
    def order(question: Question) -> tuple[bool, str, int, str]:
        offset = max(rows[question].values())[0] if question.member else -1
        return question.is_layout, question.subject, offset, question.member

    # Cases that are used in another file's struct ask for its members alone.
    questions = {*rows, *(question._replace(member="") for question in rows)}
    return [format_row(question, rows.get(question, {}))
            for question in sorted(questions, key=order)]


def format_table(table: Table) -> str:
    sections = ("\n".join([f"[{name}]", *format_section(table[name]), ""])
                for name in sorted(table))
    return "\n".join([HEADING, *sections])
