"""Backtraces through code that has no unwind tables."""

from pathlib import Path

import pytest

from support.locations import TESTS
from support.programs import built_once
from support.unwind_oracle import compare_with_tables

pytestmark = pytest.mark.host_only

NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-D_GNU_SOURCE"]


def built(name, compiler):
    source = TESTS / f"stacks/{name}.c"
    return built_once(name, [*compiler.split(), *NO_TABLES, source], [source])


def steps_of(spoor, compiler):
    """For each instruction that ran: the true addresses, the frames from it on, and any cut."""
    traced = spoor.trace("-k", "--json", "-s", "1024", "-e", "access",
                         "-e", "signal=none", built("stepped", compiler))
    for event in traced.events:
        if event["kind"] == "syscall" and event["args"]["pathname"].endswith(" "):
            true = [int(word, 16) for word in event["args"]["pathname"].split()]
            start = [int(frame["ip"], 16) for frame in event["stack"]].index(true[0])
            yield true, event["stack"][start:], event.get("stack_cut")


def addresses(frames):
    return [int(frame["ip"], 16) for frame in frames]


@pytest.mark.parametrize("compiler", [
    "musl-gcc -O2 -fstack-clash-protection", "musl-gcc -Os -static -s",
    "clang -O2 -fstack-clash-protection -s -Wl,-z,now"])
def test_the_stack_is_right_at_every_instruction(spoor, compiler):
    steps = list(steps_of(spoor, compiler))
    below_main = addresses(steps[0][1])[1:]
    assert len(steps) > 1000 and len(below_main) >= 2
    assert [(true, frames) for true, frames, cut in steps
            if cut or addresses(frames) != true + below_main] == []


def test_a_32_bit_stack_is_right_or_cut(spoor):
    """glibc is left out, as the table of its memcpy misses a push."""
    steps = [step for step in steps_of(spoor, "gcc -O2 -m32 -fstack-clash-protection -s -Wl,-z,now")
             if Path(step[1][0]["object"]).name == "stepped"]
    below_main = addresses(steps[0][1])[1:]
    assert len(steps) > 500 and len([cut for _, _, cut in steps if cut]) < len(steps) / 50
    assert [(true, frames) for true, frames, cut in steps
            if addresses(frames) != (true + below_main)[:len(frames) if cut else None]] == []


@pytest.mark.parametrize("backend", ["bpf", "ptrace"])
@pytest.mark.parametrize("compiler", ["musl-gcc -O2", "musl-gcc -O2 -fno-omit-frame-pointer",
                                      "musl-gcc -O2 -static"])
def test_musl(spoor, compiler, backend):
    events = spoor.trace("-fk", "--json", f"--backend={backend}", built("places", compiler)).events
    own = {"leaf", "worker", "handler", "at_end", "gives_up", "main", "_start"}

    def callers(name, label=None):
        event = next(e for e in events if e.get("name") == name
                     and e.get("args", {}).get("pathname") == label)
        return [symbol for frame in event["stack"]
                if (symbol := (frame["symbol"] or "").removesuffix(".cold")) in own]

    assert callers("access", "plain") == ["leaf", "main", "_start"]
    assert callers("access", "thread") == ["leaf", "worker"]
    assert callers("nanosleep") == ["worker"]
    assert callers("access", "handler") == ["leaf", "handler", "main", "_start"]
    assert callers("rt_sigreturn") == callers("vfork") == callers("clone") == ["main", "_start"]
    assert callers("SIGABRT") == ["gives_up", "main", "_start"]
    assert callers("access", "exit") == ["leaf", "at_end", "_start"]
    assert [e for e in events
            if "stack_cut" in e or any("gap" in frame for frame in e.get("stack", []))] == []


@pytest.mark.parametrize("library", ["/usr/lib/x86_64-linux-gnu/libdw.so.1",
                                     "/usr/lib32/libresolv.so.2"])
def test_the_instructions_say_what_the_tables_do(library):
    compare_with_tables(library)
