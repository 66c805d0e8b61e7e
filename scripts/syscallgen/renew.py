"""Writes answers.txt for a folder of descriptions. scripts/renew-answers runs it."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .abis import Abi
from .answers import Answer, Answers, Question, Table
from .answers_file import format_table
from .compiler import CompilerError, ask_compiler
from .parse import parse_files
from .resolve import resolve_all
from .tokens import DescriptionError, Place

STAND_IN = (8, 8)


class Survey(Answers):
    """Notes what one pass over the descriptions asks. An unknown answer gets a stand-in."""

    def __init__(self, table: Table, folder: Path, families: dict[str, str]) -> None:
        super().__init__(table, folder, families)
        self.used: Table = {}
        self.unknown: dict[tuple[Abi, str], dict[Question, Place]] = {}

    def look_up(self, abi: Abi, place: Place, question: Question) -> Answer:
        section = self.section(place.file)
        answer = self.table.get(section, {}).get(question, {}).get(abi.name)
        if answer is None:
            self.unknown.setdefault((abi, place.file), {}).setdefault(question, place)
            return STAND_IN
        self.used.setdefault(section, {}).setdefault(question, {})[abi.name] = answer
        return answer


def make_table(folder: Path, headers: Path) -> Table:
    """An answer can lead to further questions, so this goes on until a pass has no new one."""
    descriptions = parse_files(sorted(folder.rglob("*.calls")))
    table: Table = {}
    while True:
        survey = Survey(table, folder, descriptions.families)
        resolve_all(descriptions, folder / "numbers.txt", survey)
        if not survey.unknown:
            return survey.used
        with ThreadPoolExecutor(4) as pool:
            jobs = {(abi, file): pool.submit(
                ask_compiler, abi, [folder / "include", headers / abi.target / "include"],
                descriptions.includes[file], questions)
                for (abi, file), questions in survey.unknown.items()}
        for (abi, file), job in jobs.items():
            rows = table.setdefault(survey.section(file), {})
            for question, answer in job.result().items():
                rows.setdefault(question, {})[abi.name] = answer


def main() -> int:
    parser = argparse.ArgumentParser(prog="syscallgen.renew", description=__doc__)
    parser.add_argument("--headers", type=Path, required=True,
                        help="a folder with TARGET/include for each ABI")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    try:
        table = make_table(options.folder, options.headers)
    except (DescriptionError, CompilerError) as error:
        print(error, file=sys.stderr)
        return 1
    (options.folder / "answers.txt").write_text(format_table(table))
    return 0


if __name__ == "__main__":
    sys.exit(main())
