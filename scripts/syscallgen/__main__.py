"""Writes the C tables for the descriptions of system calls. The build runs it."""

import argparse
import sys
from pathlib import Path

from . import syntax, tables
from .compiler import ABIS, Compiler, CompilerError
from .emit import emit
from .parse import parse_files
from .resolve import Resolver, read_numbers
from .tokens import DescriptionError


def resolve_all(descriptions: syntax.Descriptions, numbers: Path,
                compiler: Compiler) -> list[tables.Abi]:
    abis = []
    for column, abi in enumerate(ABIS):
        resolver = Resolver(descriptions, abi, compiler)
        calls = [resolver.call(call) for call in read_numbers(numbers, column)]
        abis.append(tables.Abi(abi.name, abi.long_size, calls, resolver.named_types()))
    known = {call.described_as for abi in abis for call in abi.calls}
    for (name, _), call in descriptions.calls.items():
        if name not in known:
            raise DescriptionError(call.place, f"{name} is not in {numbers}")
    return abis


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="syscallgen", description=__doc__)
    parser.add_argument("--clang", required=True)
    parser.add_argument("--numbers", type=Path, required=True)
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--header", type=Path, required=True)
    parser.add_argument("--depfile", type=Path, required=True)
    parser.add_argument("descriptions", type=Path, nargs="+")
    options = parser.parse_args()
    try:
        descriptions = parse_files(options.descriptions)
        compiler = Compiler(options.clang, descriptions, options.numbers.parent / "include",
                            options.source.with_suffix(".cache"))
        abis = resolve_all(descriptions, options.numbers, compiler)
        while compiler.open:
            compiler.answer()
            abis = resolve_all(descriptions, options.numbers, compiler)
    except (DescriptionError, CompilerError) as error:
        print(error, file=sys.stderr)
        return 1
    source, header = emit(abis)
    write_if_changed(options.source, source)
    write_if_changed(options.header, header)
    inputs = [*Path(__file__).parent.glob("*.py"), *options.numbers.parent.glob("include/*.h")]
    names = [str(path).replace(" ", "\\ ") for path in inputs]
    options.depfile.write_text(f"{options.source}: {' '.join(names)}\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
