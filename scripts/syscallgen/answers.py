"""Gives the constants, offsets and sizes that the descriptions take from C headers."""

import os
from pathlib import Path
from typing import NamedTuple

from .abis import ABIS, Abi
from .tokens import DescriptionError, Place


class Question(NamedTuple):
    """A constant's value, a type's size and alignment, or a member's offset and size."""

    is_layout: bool
    subject: str  # The type of a member is named by its path, as in "struct ifreq.ifr_ifru".
    member: str = ""

    def __str__(self) -> str:
        return f"{self.subject}.{self.member}" if self.member else self.subject


Answer = tuple[int, ...]
# By description file, as named from the folder of descriptions, and by the ABI's name.
Table = dict[str, dict[Question, dict[str, Answer]]]


class Answers:
    def __init__(self, table: Table, folder: Path, families: dict[str, str]) -> None:
        self.table = table
        self.folder = folder
        self.families = families
        self.sections: dict[str, str] = {}

    def constant(self, abi: Abi, place: Place, text: str) -> int:
        return self.ask(abi, place, Question(False, text))[0]

    def size_and_alignment(self, abi: Abi, place: Place, c_type: str) -> Answer:
        return self.ask(abi, place, Question(True, c_type))

    def offset_and_size(self, abi: Abi, place: Place, c_type: str, member: str) -> Answer:
        return self.ask(abi, place, Question(True, c_type, member))

    def ask(self, abi: Abi, place: Place, question: Question) -> Answer:
        family = self.families.get(place.file, abi.family)
        if family != abi.family:
            abi = next(other for other in ABIS if other.family == family)
        return self.look_up(abi, place, question)

    def section(self, file: str) -> str:
        if file not in self.sections:
            self.sections[file] = os.path.relpath(file, self.folder)
        return self.sections[file]

    def look_up(self, abi: Abi, place: Place, question: Question) -> Answer:
        try:
            return self.table[self.section(place.file)][question][abi.name]
        except KeyError:
            raise DescriptionError(place, f"syscalls/answers.txt lacks '{question}' for "
                                   f"{abi.name}; run scripts/renew-answers") from None
