"""Backtraces on arm64 through code whose unwind tables are missing, or hold only at calls."""

import re

import pytest

from support import processes
from support.arm64 import ROOT, compile_into
from support.locations import TESTS
from support.unwind_oracle import compare_with_tables

pytestmark = pytest.mark.arm64

BUILDS = {"bare": ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fomit-frame-pointer",
                   "-mbranch-protection=pac-ret"],
          "tabled": []}
CALLS = ["inner", "middle", "outer"]
OUTER_CALLS = [["main", "_start"], ["in_thread"], ["handler", "interrupted", "main", "_start"]]


def probes_on_each_instruction(program):
    listing = processes.run(["llvm-objdump", "--no-show-raw-insn",
                             f"--disassemble-symbols={','.join(CALLS)}", program]).stdout
    return " ".join(f"-e uprobe:./{program.name}:at_{address}=0x{address}" for address in
                    re.findall(r"^ +(\w+):\s+(?!autiasp|hint)\w", listing, re.MULTILINE))


def guest_script(folder):
    script = ""
    for build, options in BUILDS.items():
        program = compile_into(folder, TESTS / "arm64/chains.c", "-O2", "-pthread", *options)
        probes = probes_on_each_instruction(program.rename(folder / build))
        script += f"keep {build}.json $SPOOR -fk --json -o {build}.json {probes} ./{build}\n"
    return script + "keep fp $SPOOR -f --call-graph=fp --json -o fp -e getppid ./tabled\n"


def own_frames(event):
    return [frame["symbol"] for frame in event["stack"]
            if (frame["object"] or "").endswith(f"/{event['comm']}")]


@pytest.mark.parametrize("build", BUILDS)
def test_the_stack_is_right_at_every_instruction(guest, build):
    hits = [event for event in guest.result(f"{build}.json").events if event["kind"] == "probe"]
    assert len(hits) > 150
    assert {tuple(own_frames(hit)) for hit in hits} == {
        (*CALLS[start:], *outer) for start in range(len(CALLS)) for outer in OUTER_CALLS}
    assert [hit for hit in hits
            if "stack_cut" in hit or any("gap" in frame for frame in hit["stack"])] == []


def test_frame_pointers_keep_the_caller_of_a_leaf(guest):
    call = guest.result("fp").calls("getppid")[0]
    assert [frame["symbol"] for frame in call["stack"]][:5] == ["getppid", *CALLS, "main"]


def test_the_instructions_say_what_the_tables_do():
    compare_with_tables(ROOT / "usr/lib/aarch64-linux-gnu/libdw.so.1")
