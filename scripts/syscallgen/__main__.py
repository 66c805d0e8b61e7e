"""Writes the C tables for the descriptions of system calls. The build runs it."""

import argparse
import sys
from pathlib import Path

from .answers import Answers
from .answers_file import read_table
from .emit import emit
from .parse import parse_files
from .resolve import resolve_all
from .tokens import DescriptionError


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="syscallgen", description=__doc__)
    parser.add_argument("--answers", type=Path, required=True)
    parser.add_argument("--numbers", type=Path, required=True)
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--header", type=Path, required=True)
    parser.add_argument("--depfile", type=Path, required=True)
    parser.add_argument("descriptions", type=Path, nargs="+")
    options = parser.parse_args()
    try:
        descriptions = parse_files(options.descriptions)
        answers = Answers(read_table(options.answers), options.answers.parent,
                          descriptions.families)
        abis = resolve_all(descriptions, options.numbers, answers)
    except DescriptionError as error:
        print(error, file=sys.stderr)
        return 1
    source, header = emit(abis)
    write_if_changed(options.source, source)
    write_if_changed(options.header, header)
    names = [str(path).replace(" ", "\\ ") for path in Path(__file__).parent.glob("*.py")]
    options.depfile.write_text(f"{options.source}: {' '.join(names)}\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
