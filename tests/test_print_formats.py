"""A tracepoint's text is the kernel's: what a C compiler makes of its print format."""

import random
import struct
from pathlib import Path

import pytest

from support import processes
from support.made_perf_data import made_file, made_sample, made_tracepoint
from support.trace_data import events

pytestmark = pytest.mark.host_only

FIELDS = [("long", "q"), ("unsigned long", "Q"), ("int", "i"), ("unsigned int", "I"),
          ("short", "h"), ("unsigned short", "H"), ("s8", "b"), ("u8", "B")]
CONSTANTS = ["0", "3", "010", "1U", "5L", "9ULL", "0x80000000", "2147483648", "'a'", "'0'",
             "sizeof(short)"]
OPERATORS = ["+", "-", "*", "&", "|", "^", "==", "!=", "<", "<=", ">", ">=", "&&", "||"]
ARGUMENTS = 300


def expression(generator, depth):
    def inner():
        text = expression(generator, depth - 1)
        return f"({text})" if generator.random() < 0.5 else text

    if not depth:
        return generator.choice([f"REC->f{n}" for n in range(len(FIELDS))] * 2 + CONSTANTS
                                + ["REC->list[1]", "REC->list[REC->f7 & 1]"])
    return generator.choice([
        lambda: f"{inner()} {generator.choice(OPERATORS)} {inner()}",
        lambda: f"{inner()} {generator.choice(OPERATORS)} {inner()}",
        lambda: f"({inner()} {generator.choice(['>> 3', '<< 9', '/ 7', '% -5', '/ 3U'])})",
        lambda: f"{generator.choice('-~!+')} {inner()}",
        lambda: f"({generator.choice([*dict(FIELDS), 'bool', 'loff_t'])}){inner()}",
        lambda: f"{inner()} ? {inner()} : {inner()}"])()


def test_expressions_have_the_types_and_the_precedence_of_c(spoor):
    generator = random.Random(1)
    layout = "<8x" + "".join(code for _, code in FIELDS) + "2h"
    arguments = ", ".join(f"(long)({expression(generator, 3)})" for _ in range(ARGUMENTS))
    printed = f'"{" ".join(["%ld"] * ARGUMENTS)}", {arguments}'
    lines = [f"\tfield:{name} f{n};\toffset:{struct.calcsize(layout[:3 + n])};"
             f"\tsize:{struct.calcsize(code)};\tsigned:{int(code.islower())};\n"
             for n, (name, code) in enumerate(FIELDS)]
    text = (f"name: sums\nID: 1\nformat:\n{''.join(lines)}"
            f"\tfield:short list[2];\toffset:38;\tsize:4;\tsigned:1;\n\nprint fmt: {printed}\n")
    hits = [bytes(generator.choice([0, 0, 1, 127, 128, 255, 255]) for _ in range(44))
            for _ in range(20)]
    made_file(*made_tracepoint(text, hits[0]),
              *(made_sample(2, rest=struct.pack("<I", len(hit)) + hit) for hit in hits[1:]))

    members = "".join(f"{name} f{n};" for n, (name, _) in enumerate(FIELDS))
    Path("hits").write_bytes(b"".join(hits))
    Path("oracle.c").write_text(f"""#include <stdbool.h>
        #include <stdio.h>
        #include <sys/types.h>
        typedef signed char s8; typedef unsigned char u8;
        struct {{ long head; {members} short list[2]; }} REC[1];
        int main(void) {{ while (fread(REC, 44, 1, stdin)) printf({printed}), puts(""); }}""")
    oracle = processes.run(["sh", "-c", "cc -w -fwrapv oracle.c -o oracle && ./oracle <hits"])
    assert [event["text"].split() for event in events(spoor)] == [
        line.split() for line in oracle.stdout.splitlines()], oracle.stderr
