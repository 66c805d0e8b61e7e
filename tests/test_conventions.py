"""Parameters and results are found where each language's calling convention has them."""

import pytest

from support import signatures
from support.go import each_go, go_program
from support.locations import TESTS
from support.programs import built_once
from support.rust import CURRENT_RUSTC, DEBIAN_RUSTC, needs_current_rust
from support.values import GONE, built, line_of, probe

pytestmark = pytest.mark.host_only

CONVENTIONS = TESTS / "values/conventions.go"


def check(spoor, writer, binary, *globs):
    trace = spoor.trace("-f", "--json", *signatures.probes(binary, *globs), binary)
    writer.check(trace.events)


@pytest.mark.parametrize("is_careless", [False, True])
@pytest.mark.parametrize("mode", ["gcc -O2", "clang -O3"])
def test_random_c_signatures(spoor, mode, is_careless):
    writer = signatures.C(100 if is_careless else 1, 35, is_careless)
    source = writer.written(".c")
    check(spoor, writer, built_once("signatures", [*mode.split(), "-g", source], [source]),
          "f[0-9]*")


@each_go
def test_random_go_signatures(spoor, go):
    writer = signatures.Go(1, 40)
    check(spoor, writer, go_program(writer.written(".go"), go), "main.*f[0-9]*")


@pytest.mark.parametrize("rustc",
                         [DEBIAN_RUSTC, pytest.param(CURRENT_RUSTC, marks=needs_current_rust)],
                         ids=["debian", "current"])
@pytest.mark.parametrize("level, is_careless", [(0, False), (2, False), (2, True)])
def test_random_rust_signatures(spoor, rustc, level, is_careless):
    writer = signatures.Rust(100 if is_careless else 1, 35, is_careless)
    source = writer.written(".rs")
    binary = built_once("signatures", [*rustc.split(), "-g", f"-Copt-level={level}", source],
                        [source])
    check(spoor, writer, binary, "signatures::f*", *["f[0-9]*"] * is_careless)


def test_what_rust_has_freed_is_not_shown(spoor):
    binary = built(DEBIAN_RUSTC, "owned.rs")
    assert probe(spoor, binary, {"back": "owned::consumes%return $params"})["back"] == [
        {"text": GONE, "boxed": GONE, "numbers": GONE, "borrowed": "four"}]


@each_go
def test_go_words_and_results(spoor, go):
    found = probe(spoor, go_program(CONVENTIONS, go), {
        "words": "main.eleven $arg1:s64 $arg3:s64 $arg9:s64 $arg10:s64 $arg11:s64",
        "typed": "main.read $arg1->id",
        "text": "main.split $arg1:string",
        "blank": "main.blank $params",
        "padded": "main.padded $params",
        "crowded": "main.crowded used unused",
        "closure": "main.adder.func1%return $params $retval",
        "named": "main.read%return $retval into:buffer[$retval]",
        "unnamed": "main.split%return $retval",
        "together": "main.split%return all=$retval second=$retval2",
    })
    assert found["words"] == [{"arg1": 1, "arg3": 3, "arg9": 9, "arg10": 10, "arg11": 11}]
    assert found["typed"] == [{"id": 7}]
    assert found["text"] == [{"arg1": "hello"}]
    assert found["blank"] == [{"a": 2, "text": "four", "b": 5}]
    assert found["padded"] == [{"a": [1, 2], "b": [5, 6]}]
    assert found["crowded"] == [{"used": 10, "unused": GONE if go == "debian" else 12}]
    assert found["closure"] == [{"y": 2, "retval": 42}]
    assert found["named"] == [{"n": 2, "err": None, "into": "ok"}]
    assert found["unnamed"] == [{"retval1": "hel", "retval2": 2.5}]
    assert found["together"] == [{"all": {"retval1": "hel", "retval2": 2.5}, "second": 2.5}]


@each_go
def test_go_variables(spoor, go):
    found = probe(spoor, go_program(CONVENTIONS, go, "-gcflags=-N -l"), {
        "early": f"{line_of(CONVENTIONS.name, 'nothing is set')} $vars",
        "late": f"{line_of(CONVENTIONS.name, 'all are set')} $vars main.total",
        "back": "main.locals%return n",
    })
    assert found == {
        "early": [{"n": 7, "pair": [8, 9], "sums": GONE, "shared": GONE}],
        "late": [{"n": 17, "pair": [8, 9], "sums": [7, 8, 9], "shared": 8, "total": 42}],
        "back": [{"n": 7}]}


def test_a_struct_that_the_caller_does_not_fill(spoor):
    found = probe(spoor, built("clang -O2", "unfilled.c"),
                  {"ignores": "ignores $params", "reads": "reads $params"})
    assert found == {"ignores": [{"large": GONE, "n": 1}],
                     "reads": [{"large": {"words": [5, 6, 7, 8]}, "n": 1}]}


@each_go
def test_goroutines_change_threads_and_stacks(spoor, go):
    binary = go_program(CONVENTIONS, go)
    events = spoor.trace("-f", "--json", "-e", f"uprobe:{binary}:main.moves%return "
                         "n $retval *slot word=+0($arg2):s64", binary).events
    found = sorted(list(event["args"].values()) for event in events if event["kind"] == "probe")
    assert found == [[n, 2 * n, 3 * n, 3 * n] for n in range(200)]


@each_go
def test_stripped_go_words(spoor, go):
    found = probe(spoor, go_program(CONVENTIONS, go, "-ldflags=-s -w"), {
        "words": "main.eleven%return $arg2:s64 $arg10:s64 $retval:s64",
        "text": "main.split%return text=$retval1:buffer[$retval2] real=$retval:f64",
        "assembly": "runtime.exit code=$arg1:s32",
    })
    assert found == {"words": [{"arg2": 2, "arg10": 10, "retval": 66}],
                     "text": [{"text": "hel", "real": 2.5}], "assembly": [{"code": 0}]}
