"""Asks the C compiler for constants, offsets and sizes, as an ABI's headers have them."""

import re
import subprocess
from pathlib import Path

from .abis import Abi
from .answers import Answer, Question
from .tokens import Place


class CompilerError(Exception):
    pass


def expressions_for(question: Question) -> list[str]:
    if not question.is_layout:
        return [question.subject]
    c_type, _, path = question.subject.partition(".")
    if path:
        c_type = f"__typeof__((({c_type} *)0)->{path})"
    if not question.member:
        return [f"sizeof({c_type})", f"_Alignof({c_type})"]
    member = question.member.removesuffix("[]")
    size = f"sizeof((({c_type} *)0)->{member})" if member == question.member else "0"
    return [f"__builtin_offsetof({c_type}, {member})", size]


def ask_compiler(abi: Abi, folders: list[Path], includes: list[str],
                 questions: dict[Question, Place]) -> dict[Question, Answer]:
    lines = [*(f"#{include}" for include in includes), "const long long answers[] = {"]
    for question, place in questions.items():
        lines.append(f'#line {place.line} "{place.file}"')
        lines.append("".join(f"(long long)({text})," for text in expressions_for(question)))
    # With zeros alone, the array would be printed as "zeroinitializer".
    lines.append("1 };\n")
    command = ["clang", f"--target={abi.target}", "-nostdlibinc",
               *(f"-isystem{folder}" for folder in folders), "-D_GNU_SOURCE", "-w", "-S",
               "-emit-llvm", "-fno-caret-diagnostics", "-o", "-", "-x", "c", "-"]
    run = subprocess.run(command, input="\n".join(lines), text=True, capture_output=True)
    array = re.search(r"^@answers = .*? x i64\] \[(.*)\]", run.stdout, re.MULTILINE)
    if not array:
        raise CompilerError(f"for {abi.name}:\n{run.stderr}")
    # A constant that is a cast pointer, such as SIG_IGN, keeps its cast round the number.
    values = (int(re.findall(r"(?<!\w)-?\d+", item)[0]) for item in array[1].split(", "))
    return {question: tuple(next(values) for _ in expressions_for(question))
            for question in questions}
