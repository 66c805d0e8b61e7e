"""The values of user probes, from gcc and clang, optimised or not."""

import errno
import random
import re
from pathlib import Path

import pytest

from support import processes
from support.programs import program
from support.values import GONE, UNREADABLE, built, comparable, line_of, probe, seen_by_gdb

MODES = [f"{compiler} {level} -gdwarf-{version}"
         for compiler in ("gcc", "clang") for level in ("-O0", "-O2") for version in (4, 5)]
C_MODES = ["gcc -O0", "gcc -O2", "clang -O0", "clang -O2"]

CONNECTION = {
    "base": {"in": {"saddr": 0x0100007f, "daddr": 0x0200007f, "sport": 40000, "dport": 443}},
    "ack": 1, "win": 21, "delta": -3, "state": "DRAINING", "ttl": -2, "up": True, "rtt": 1.5,
    "tag": "abc", "name": "first", "raw": 0x01020304, "b": [4, 3, 2, 1], "hist": [1, 2, 3, 4],
}
PAIR = {"first": -1, "second": 2}
MIXED = {"weight": 0.75, "count": 3}
FLOATS = {"x": 1.5, "y": 2.5, "z": 3.5}
LARGE = {"words": [1, 2, 3, 4], "label": "large"}


def kinds(mode):
    return built(mode, "kinds.c", "kinds_other.c")


def test_doubles_in_vector_registers_on_two_threads(spoor):
    hits = probe(spoor, program("floating"),
                 {"entry": "halve x=%xmm0:f64", "exit": "halve%return x=%xmm0:f64"})
    assert sorted(hit["x"] for hit in hits["entry"]) == [i + 0.5 for i in range(100)]
    assert sorted(hit["x"] for hit in hits["exit"]) == [(i + 0.5) / 2 for i in range(100)]


@pytest.mark.host_only
@pytest.mark.parametrize("mode", [*MODES, "gcc -O2 -no-pie -fno-pie -gz", "gcc -O2 -flto",
                                  "gcc -O2 -fdebug-types-section"])
def test_members_parameters_and_results(spoor, mode):
    names = [name for name in CONNECTION if name != "base"]
    members = " ".join(f"c->{name}" for name in names)
    hits = probe(spoor, built(mode, "variables.c"), {
        "entry": f"rcv len load c->base.in.sport c->base.in.dport {members}",
        "whole": "rcv *c",
        "early": "rcv $arg2:u32 len load total",
        "inlined": "clampw len",
        "exit": "rcv%return $retval len sink",
    })
    first = {"len": 100, "load": 0.25, "sport": 40000, "dport": 443}
    first |= {name: CONNECTION[name] for name in names}
    second = first | {"len": 1000, "load": 0.5, "sport": 40001, "name": None}
    assert hits["entry"] == [first, second]
    assert hits["whole"][0] == {"c": CONNECTION}
    assert hits["early"][0].pop("total") in (GONE, 0)
    assert hits["early"][0] == {"arg2": 100, "len": 100, "load": 0.25}
    inlined = [hit["len"] for hit in hits["inlined"]]
    # clang describes the three copies in its unrolled loop as one call.
    assert inlined[:4] == [100, 101, 102, 7] or ("clang -O2" in mode and inlined[:2] == [100, 7])
    assert hits["exit"][0] == {"retval": -310, "len": 100, "sink": 310}


@pytest.mark.host_only
@pytest.mark.parametrize("mode", ["gcc -O2", "clang -O2", "gcc -O1 -gdwarf-4"])
def test_every_line_agrees_with_gdb(spoor, mode):
    binary = built(mode, "variables.c")
    theirs = seen_by_gdb([binary], ["rcv"], hits=8)
    ours = probe(spoor, binary, {f"at{address}": f"{address} $vars" for address in theirs})
    pairs = [(address, *pair) for address in theirs
             for hit in zip(ours[f"at{address}"], theirs[address], strict=True)
             for pair in comparable(*hit)]
    assert len(pairs) > 40
    assert [pair for pair in pairs if pair[-2] != pair[-1]] == []


@pytest.mark.host_only
@pytest.mark.parametrize("mode", C_MODES)
def test_every_way_to_pass_a_value(spoor, mode):
    results = {"tiny": -2, "flag": True, "text": "given", "float": 0.1, "double": -2.5,
               "longer": 1.25, "huge": -2**100, "pair": PAIR, "mixed": MIXED, "floats": FLOATS,
               "large": LARGE}
    hits = probe(spoor, kinds(mode), {
        "structs": "structs $params",
        "structs_early": "structs $params %ip",
        "scalars": "scalars $params",
        "scalars_early": "scalars $params %ip",
        "spilled": "spilled number pair local",
        "declared": line_of("kinds.c", "declares local") + " number local",
        "later": line_of("kinds.c", "after local") + " number local",
        **{name: f"give_{name}%return $retval" for name in results},
    })
    assert {name: hits[name][0]["retval"] for name in results} == results
    scalars = {"tiny": -2, "small": 65535, "wide": -5000000000, "flag": True, "letter": ord("x"),
               "level": "LOW", "huge": 2**64, "ratio": 0.1, "exact": 1e100, "longer": 1.5,
               "last": 11}
    structs = {"pair": PAIR, "mixed": MIXED, "floats": FLOATS, "large": LARGE,
               "root": {"real": 1, "imag": -2}, "last": 6}
    for name, expected in (("scalars", scalars), ("structs", structs)):
        del hits[f"{name}_early"][0]["ip"]
        assert hits[name] == [expected]
        assert hits[f"{name}_early"] == [expected]
    assert hits["spilled"] == [{"number": 20, "pair": {"first": 5, "second": 6}, "local": GONE}]
    assert hits["declared"] == [{"number": 20, "local": GONE}]
    assert hits["later"] == [{"number": 20, "local": 21}]


EXPRESSIONS = {
    "node->next->grid": [[1, 2, 3], [4, 5, 6]],
    "node->next->grid[1][2]": 6,
    "node.next.grid[1]": [4, 5, 6],
    "node->next->text": "flexible",
    "node->names": ["a", None],
    "node->pairs[1].second": 4,
    "node->next->next->grid": UNREADABLE,
    "((struct node *)node->any)->grid[0][1]": 2,
    "*numbers": 10,
    "numbers[index]": 30,
    "*&index": 2,
    "words[1]": "two",
    "words[1][2]": ord("o"),
    "bad": UNREADABLE,
    "hidden->secret": 42,
    "calls": 12,
    "own_static": -7,
    "own_static@kinds_other.c": 8,
    "other_static": 250,
    "counter": -3,
    "greeting": "hello",
    "per_thread": 41,
    "packed": {"small": 5, "wide": 0x7123456789abcdef, "level": "LOW"},
    "packed.wide": 0x7123456789abcdef,
    "packed.level": "LOW",
    "many[2]": 3,
    "endpoint->address:ipv4": "127.0.0.1",
    "endpoint->address6:ipv6": "::1",
    "endpoint->port": 443,
    "endpoint->raw_port:be16": 8080,
    "counter:u8": 253,
    "counter:s64": -3,
    "counter:u": 2**32 - 3,
    "counter:b4@1/32": 14,
    "numbers:s32[3]": [10, 20, 30],
    "words:string[2]": ["one", "two"],
    "words[0]:char[2]": "on",
    "@counter:s32": -3,
    "@many+4:u32": 2,
    "+4(numbers):s32": 20,
    "+0(+8(words)):ustring": "two",
    "$comm": "kinds",
    "\\7": 7,
}


@pytest.mark.host_only
@pytest.mark.parametrize("mode", [*C_MODES, "gcc -O2 -gsplit-dwarf"])
def test_expressions_and_casts(spoor, mode):
    arguments = " ".join(f"v{i}={text}" for i, text in enumerate(EXPRESSIONS))
    hits = probe(spoor, kinds(mode), {"all": f"pointers {arguments}"})
    assert dict(zip(EXPRESSIONS, hits["all"][0].values())) == EXPRESSIONS


@pytest.mark.host_only
def test_optimised_variables_are_computed(spoor):
    hits = probe(spoor, kinds("gcc -O2"), {
        "computed": line_of("kinds.c", "all computed") + " $vars pointee=*pointer",
        "dead": line_of("kinds.c", "number is dead") + " number",
    })
    assert hits["computed"] == [{
        "number": -7, "byte": 200, "doubled": -13, "third": -2, "least": -7,
        "pair": {"first": -7, "second": 77}, "text": "constant", "half": 0.5, "pointer": GONE,
        "shifted": -7 >> 1 ^ 200, "pointee": -13}]
    assert hits["dead"] == [{"number": 1234}, {"number": -99}]


@pytest.mark.host_only
def test_a_value_from_after_its_line_comes_with_a_warning(spoor):
    binary = built("gcc -O2", "views.c")
    event = f"uprobe:{binary}:{line_of('views.c', 'first')}"
    assert "'count' may show its value after line" in spoor.trace("-e", f"{event} count",
                                                                  binary).stderr
    assert "may show" not in spoor.trace("-e", f"{event} other", binary).stderr


@pytest.mark.host_only
def test_clangs_division_of_a_negative_int(spoor):
    place = line_of("kinds.c", "all computed")
    assert probe(spoor, kinds("clang -O2"), {"line": f"{place} third"}) == {"line": [{"third": -2}]}


@pytest.mark.host_only
def test_libcs_globals_are_those_that_the_program_uses(spoor):
    hits = probe(spoor, "libc", {"libc": "getppid optind errno"}, [kinds("gcc -O2")])
    assert hits["libc"] == [{"optind": 5, "errno": errno.EDOM}]


@pytest.mark.host_only
def test_a_librarys_copied_and_thread_local_data(spoor):
    library = built("gcc -O0 -shared -fPIC", "library.c")
    user = built(f"gcc -DPROGRAM -Wl,--no-as-needed {library}", "library.c")
    place = line_of("library.c", "result is not set")
    hits = probe(spoor, library, {"touch": f"{place} copied per_thread result"}, [user])
    assert hits["touch"] == [{"copied": 5, "per_thread": n, "result": GONE} for n in (70, 74)]


@pytest.mark.host_only
def test_names_and_large_values(spoor):
    binary = kinds("gcc -O2")
    text = "pointers numbers[0] numbers[1] node->grid[0] node->next->text node->text +0(%si) many"
    [event] = spoor.trace("--json", "-e", f"uprobe:{binary}:{text}", binary).events[:1]
    assert list(event["args"]) == "numbers numbers_1 grid text node_text arg6 many".split()
    assert event["args"]["many"][:4] == [1, 2, 3, 0]
    assert "many" in str(event["cut"])


@pytest.mark.host_only
def test_without_debug_information(spoor):
    hits = probe(spoor, kinds("gcc -O2 -g0"), {
        "entry": "pointers $arg3:s32 bad=$arg5 second=+4($arg2):s32 word=+0(+0(%cx)):string "
                 "seventh=$arg7 $stack1 counter=@counter:s",
        "exit": "give_text%return $retval:string",
    })
    [entry] = hits["entry"]
    assert entry.pop("seventh") == entry.pop("stack1") > 0
    assert entry == {"arg3": 2, "bad": 8, "second": 20, "word": "one", "counter": -3}
    assert hits["exit"] == [{"retval": "given"}]


@pytest.mark.host_only
def test_32_bit_program(spoor):
    hits = probe(spoor, built("gcc -O2 -m32", "variables.c"),
                 {"entry": "rcv len load c->name c->delta c->hist"})
    assert hits["entry"][0] == {"len": 100, "load": 0.25, "name": "first", "delta": -3,
                                "hist": [1, 2, 3, 4]}


@pytest.mark.host_only
@pytest.mark.parametrize("mode", ["g++ -O2", "clang++ -O0 -std=c++17"])
def test_classes(spoor, mode):
    hits = probe(spoor, built(mode, "classes.cc"), {
        "sell": "shop::Item::sell count buyer note this->name price stock colour made opened "
                "outer=::opened",
        "early": "shop::Item::sell count buyer %ip",
        "label": "label sizes[2] item->price discounted",
        "result": "label%return $retval",
        "widths": "widths number",
    })
    assert hits["sell"] == [{
        "count": 2, "buyer": "Ann", "note": "a note that is too long to be inline", "name": "pen",
        "price": 1.5, "stock": 9, "colour": "Blue", "made": 17, "opened": 3, "outer": 100}]
    assert (hits["early"][0]["count"], hits["early"][0]["buyer"]) == (2, "Ann")
    assert hits["label"] == [{"sizes": 6, "price": 1.5,
                              "discounted": {"name": "pen", "Priced": {"price": 1.5}, "price": 1}}]
    assert hits["result"] == [{"retval": "a\0b"}]
    assert hits["widths"] == [{"number": -1}, {"number": 4000000000}, {"number": -300}]


@pytest.mark.host_only
def test_rust(spoor):
    hits = probe(spoor, built("/usr/bin/rustc -C prefer-dynamic -C rpath", "shapes.rs"), {
        "draw": "shapes::draw text numbers[1] size thing.name second=thing.pair.1 thing.parent "
                "nine=*thing.parent.Some.0 *shape shape.Box shape.Circle",
    })
    assert hits["draw"] == [{
        "text": "hell", "numbers": 5, "size": "None", "name": "bob", "second": -2,
        "parent": {"Some": 9}, "nine": 9, "shape": {"Box": {"width": 1, "height": 2}},
        "Box": {"width": 1, "height": 2}, "Circle": GONE}]


@pytest.mark.host_only
@pytest.mark.parametrize("argument, marked, message, hint", [
    ("c->base.in.dprot", "dprot", "no member 'dprot' in 'struct addr'", "did you mean 'dport'"),
    ("c->rwa", "rwa", "no member 'rwa' in 'struct conn'", "'raw'"),
    ("lenn", "lenn", "no variable 'lenn' in 'rcv'", "did you mean 'len'"),
    ("snik", "snik", "no variable 'snik'", "'sink'"),
    ("zzzzzzz", "zzzzzzz", "no variable", "c, len, load"),
    ("len->x", "x", "'unsigned int', which is not a struct", ""),
    ("c->hist[4]", "[4]", "index 4 is outside 'uint16_t [4]'", ""),
    ("*len", "*", "'unsigned int' is not a pointer", ""),
    ("len:strng", "strng", "no type 'strng'", "'string'"),
    ("len:string", "string", "cannot be an address", ""),
    ("$retval", "$retval", "only at a return", "%return"),
    ("%foo", "%foo", "no register", "%ax"),
    ("%di->x", "x", "no known type", "+OFFSET"),
    ("@snik", "@snik", "no symbol 'snik'", "'sink'"),
    ("c->hist[1]x", "x", "expected", ""),
    ("a=len a=load", "a", "two values are named 'a'", ""),
])
def test_an_error_marks_its_place(spoor, argument, marked, message, hint):
    binary = built("gcc -O2", "variables.c")
    result = spoor.run("-e", f"uprobe:{binary}:rcv {argument}", binary)
    first, text, caret = result.stderr.splitlines()
    assert result.returncode != 0 and message in first and hint in caret
    assert text[caret.index("^"):][:caret.count("~") + 1] == marked


@pytest.mark.host_only
def test_missing_debug_information_names_what_works(spoor):
    binary = kinds("gcc -O2 -g0")
    result = spoor.run("-e", f"uprobe:{binary}:pointers index", binary)
    assert result.returncode != 0
    assert "no debug information" in result.stderr and "$arg1" in result.stderr


@pytest.mark.host_only
@pytest.mark.parametrize("section", [".debug_info", ".debug_loclists"])
def test_damaged_debug_information_is_an_error_at_worst(spoor, section):
    binary = kinds("gcc -O2")
    headers = processes.run(["readelf", "-SW", binary]).stdout
    found = re.search(rf"{section} +PROGBITS +\w+ (\w+) (\w+)", headers)
    start, size = (int(number, 16) for number in found.groups())
    generator = random.Random(1)
    statuses = set()
    for _ in range(20):
        data = bytearray(binary.read_bytes())
        for _ in range(6):
            data[start + generator.randrange(size)] ^= 1 << generator.randrange(8)
        Path("damaged").write_bytes(data)
        text = line_of("kinds.c", "all computed") + " $vars *pointer packed other_static"
        statuses.add(spoor.run("probe", "-x", "./damaged", "-n", text).returncode)
    assert statuses in ({0}, {0, 1})
