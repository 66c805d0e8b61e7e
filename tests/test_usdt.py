"""USDT probes: their operands, their listing, and those of real programs."""

import glob
import random
import re
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.live import INTERRUPTIBLE
from support.programs import program
from support.uprobes import built, events_so_far, has_begun, hits, interrupt, values

pytestmark = pytest.mark.host_only

PYTHON = "/usr/bin/python3"


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []),
    ("gcc", ["-O0"]),
    ("gcc", ["-fno-pie", "-no-pie"]),
    ("gcc", ["-masm=intel"]),
    ("clang", []),
])
def test_every_operand_form(spoor, compiler, flags):
    binary = built("usdt_forms.c", "-DSDT_USE_VARIADIC", *flags, compiler=compiler)
    trace = spoor.trace("--json", "-e", "sdt_forms:*",
                        "-e", "sdt_forms:text arg1:string arg2:string b=+4(arg3):s32", binary)
    found = {name: values(trace.events, name) for name in (
        "constant", "global", "thread", "indexed", "narrow", "real", "many", "differing")}

    assert found == {
        "constant": [[42, -7]],
        "global": [[1234, 22, 30]],
        "thread": [[77]],
        "indexed": [[30, 40]],
        "narrow": [[-5, 200, -5000]],
        "real": [[2.5, -0.75]],
        "many": [list(range(2, 14))],
        "differing": [[-5, 2.5, None], [2**64 - 2, 2.5, 200], [-0.75, -5, None]],
    }
    assert hits(trace.events, "text")[1]["args"] == {"arg1": "cold", "arg2": None, "b": 22}
    assert trace.stderr == ""


def test_rare_operands_are_right_or_marked(spoor):
    binary = built("usdt_by_hand.c")
    trace = spoor.trace("--json", "-e", f"usdt:{binary}:hand:*", binary)

    assert values(trace.events) == [
        [254, -2, -128, 0xfe80, -3, 253, 2**32 - 3, 2**64 - 3],
        [300, -400, 200, 300, None],
        [None, None, 2],
    ]
    assert "arg1 of sdt_hand:unknown (nowhere(%rip)) cannot be read" in trace.stderr


def test_a_32_bit_program(spoor):
    binary = built("usdt_forms.c", "-DSDT_USE_VARIADIC", "-m32",
                   "-idirafter", "/usr/include/x86_64-linux-gnu")
    trace = spoor.trace("--json", "-e", "sdt_forms:[gin]*", binary)

    assert values(trace.events) == [[1234, 22, 30], [30, 40], [-5, 200, -5000]]


def test_filter(spoor):
    trace = spoor.trace("--json", "-e", "sdt_probed:tick n=arg1", "--filter", "n > 2",
                        program("probed"), "tttt")

    assert values(trace.events) == [[3], [4]]


@pytest.mark.parametrize("event, message", [
    ("sdt_probed:tik", "did you mean 'tick'?"),
    ("usdt:{probed}:other:tick", "no USDT provider 'other' in"),
    ("sdt_probed:tick arg3", "there is no arg3: the probe has 2 arguments"),
    ("sdt_probed:tick arg0", "arguments are counted from 1"),
    ("sdt_probed:tick number", "'number' is not an argument of a USDT probe"),
    ("sdt_probed:tick arg1 arg1:x32", "two values are called 'arg1'"),
    ("sdt_probed:tick arg2:strin", "did you mean 'string'"),
])
def test_bad_input_is_refused_before_the_program_runs(spoor, event, message):
    result = spoor.run("-e", event.format(probed=program("probed")), program("probed"), "s")

    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr


def test_list(spoor, start):
    binary = built("usdt_forms.c", "-DSDT_USE_VARIADIC")
    python = start(PYTHON, "-c", "print(flush=True); input()", stdin=subprocess.PIPE)
    processes.read_line(python.stdout)

    assert spoor.run("list", "sdt", "-x", binary, "forms:di*").stdout.split() == [
        "sdt_forms:differing", "arg1:s8|u64|f32", "arg2:f64|s8", "arg3:u8",
        f"[{binary},", "3", "sites,", "semaphore]"]
    assert re.search(r"^sdt_python:gc__start +arg1:s32 ",
                     spoor.run("list", "sdt", "-p", python.pid).stdout, re.MULTILINE)
    assert "sdt_libstdcxx:throw" in spoor.run("list", "sdt").stdout


def test_damaged_notes_never_crash(spoor):
    whole = built("usdt_forms.c", "-DSDT_USE_VARIADIC").read_bytes()
    first, last = whole.index(b"stapsdt\0"), whole.rindex(b"differing\0")
    chance = random.Random(5)

    for _ in range(40):
        damaged = bytearray(whole)
        for _ in range(8):
            damaged[chance.randrange(first - 12, last + 40)] = chance.choice(b"\0\xff@(%-8 ,[")
        Path("damaged").write_bytes(damaged)
        assert spoor.run("list", "sdt", "-x", "./damaged").returncode == 0


def test_python(spoor):
    Path("script.py").write_text("import gc\ndef greet(): gc.collect(1)\ngreet()\n")
    trace = spoor.trace("--json", "-e", "sdt_python:gc__start",
                        "-e", "sdt_python:function__entry arg2:string arg3",
                        "--filter", 'arg2 == "greet"', PYTHON, "-S", "script.py")
    found = values(trace.events)

    assert found[found.index(["greet", 2]) + 1] == [1]


def test_libstdcxx_throw(spoor):
    event = "sdt_libstdcxx:throw value=+0(arg1):s32 type=+0(+8(arg2)):string"
    trace = spoor.trace("--json", "-e", event, built("returns.cc", compiler="g++"))

    assert values(trace.events) == [[7, "i"]] * 3


def test_java_collections(spoor):
    java = sorted(glob.glob("/usr/lib/jvm/*/bin/java"))[-1]
    trace = spoor.trace("--json", "-esdt_hotspot:gc__begin", "-esdt_hotspot:vm__init__begin",
                        java, "-XX:+UseSerialGC", "-Xmn256k", "-Xshare:off", "-Xint", "-Xlog:gc",
                        "-version")

    assert len(hits(trace.events, "vm__init__begin")) == 1
    assert len(hits(trace.events, "gc__begin")) == trace.stdout.count("Pause Young") > 0


def test_postgres(spoor, start, postgres):
    server, query = postgres.server, postgres.query
    tracer = start(*INTERRUPTIBLE, spoor.executable, "--json", "-o", "log", "-f", "-p", server.pid,
                   "-e", "sdt_postgresql:query__start text=arg1:string",
                   "-e", "sdt_postgresql:checkpoint__done")
    statements = ["create table t as select generate_series(1, 1000)", "checkpoint"]

    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    for statement in statements:
        assert query(statement).returncode == 0
    interrupt(tracer)
    server.terminate()
    logged = re.search(r"checkpoint complete: wrote (\d+) buffers.* (\d+) WAL file\(s\) added, "
                       r"(\d+) removed, (\d+) recycled", processes.finish(server).stderr)
    written, *files = map(int, logged.groups())

    assert values(events_so_far(), "query__start") == [[text] for text in statements]
    assert values(events_so_far(), "checkpoint__done") == [[written, 256, *files]]
