"""Asks the C compiler for constants, offsets and sizes, as each ABI's headers have them."""

import hashlib
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .tokens import Place

STAND_IN = 8


@dataclass(frozen=True)
class Abi:
    name: str
    target: str
    long_size: int


ABIS = (Abi("x86_64", "x86_64-linux-gnu", 8), Abi("i386", "i386-linux-gnu", 4))


class CompilerError(Exception):
    pass


class Compiler:
    """A question gets a stand-in until answer() has run; the asker then starts over."""

    def __init__(self, command: list[str], includes: dict[str, list[str]], headers: Path,
                 cache: Path) -> None:
        self.command = [*command, "-I", str(headers)]
        self.includes = includes
        self.cache = cache
        self.headers = "".join(path.read_text() for path in sorted(headers.glob("*.h")))
        self.answers: dict[tuple[Abi, str, str], int] = {}
        self.open: dict[tuple[Abi, str], dict[str, int]] = {}

    def ask(self, abi: Abi, place: Place, question: str) -> int:
        answer = self.answers.get((abi, place.file, question))
        if answer is None:
            self.open.setdefault((abi, place.file), {}).setdefault(question, place.line)
            return STAND_IN
        return answer

    def answer(self) -> None:
        self.cache.mkdir(exist_ok=True)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda key: self.answer_file(*key), self.open))
        self.open.clear()

    def answer_file(self, abi: Abi, file: str) -> None:
        questions = self.open[abi, file]
        lines = [f"#{include}" for include in self.includes[file]]
        lines.append("const long long answers[] = {")
        for question, line in questions.items():
            lines += [f'#line {line} "{file}"', f"(long long)({question}),"]
        values = self.compile(abi, "\n".join([*lines, "1 };\n"]))
        for question, value in zip(questions, values):
            self.answers[abi, file, question] = value

    def compile(self, abi: Abi, source: str) -> list[int]:
        key = hashlib.sha256((abi.name + self.headers + source).encode()).hexdigest()
        cached = self.cache / key
        if not cached.exists():
            command = [*self.command, f"--target={abi.target}", "-D_GNU_SOURCE", "-w", "-S",
                       "-emit-llvm", "-fno-caret-diagnostics", "-o", "-", "-x", "c", "-"]
            run = subprocess.run(command, input=source, text=True, capture_output=True)
            array = re.search(r"^@answers = .*? x i64\] \[(.*)\]", run.stdout, re.MULTILINE)
            if not array:
                raise CompilerError(f"for {abi.name}:\n{run.stderr}")
            cached.write_text(array[1].replace("i64 ", ""))
        # A constant that is a cast pointer, such as SIG_IGN, keeps its cast round the number.
        return [int(re.findall(r"(?<!\w)-?\d+", item)[0])
                for item in cached.read_text().split(", ")]
