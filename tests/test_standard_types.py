"""The vectors, slices, enums and interfaces of C++, Rust and Go, and casts on each kind."""

import json

import pytest

from support import scripts
from support.go import each_go, go_program
from support.rust import CURRENT_RUSTC, DEBIAN_RUSTC, needs_current_rust
from support.uprobes import hits
from support.values import SOURCES, UNREADABLE, built, line_of, probe

host_only = pytest.mark.host_only

GCC = "g++ -O2 -std=c++20"
RUST_MODES = [pytest.param(DEBIAN_RUSTC, id="debian"),
              pytest.param(f"{CURRENT_RUSTC} -O", id="current", marks=needs_current_rust)]

ORDER = {"id": 7, "name": "pen", "points": [{"x": 1, "y": 2}, {"x": 3, "y": 4}], "note": "fragile",
         "sides": ["left", "right"], "grade": ord("A")}
BLANK = {"id": 8, "name": "", "points": [], "note": None, "sides": ["", ""], "grade": None}


def cxx(mode=GCC):
    return built(mode, "containers.cc")


def rust(mode=DEBIAN_RUSTC):
    return built(mode, "containers.rs")


def named(expressions):
    return " ".join(f"v{i}={text}" for i, text in enumerate(expressions))


def check(spoor, binary, expected: dict[str, dict]):
    """Takes the value of each expression at the first hit of each function."""
    found = probe(spoor, binary, {f"p{i}": f"{function} {named(values)}"
                                  for i, (function, values) in enumerate(expected.items())})
    assert {function: dict(zip(values, hits[0].values()))
            for (function, values), hits in zip(expected.items(), found.values())} == expected


@pytest.mark.parametrize("mode", [GCC, pytest.param("clang++ -O0 -std=c++20", marks=host_only)])
def test_cxx(spoor, mode):
    check(spoor, cxx(mode), {
        "vectors": {
            "numbers": [1, -2, 3, 4, 5, 6], "words": ["one", "", "a string that is not inline"],
            "rows": [[1], [], [2, 3]], "bits": [i in (1, 69) for i in range(70)], "chars": "a\0b",
            "bytes": [104, 105], "bytes:string": "hi", "bytes:buffer[9]": "hi", "rows[2][1]": 3,
            "rows[1][0]": UNREADABLE, "numbers[6]": UNREADABLE, "numbers[-1]": UNREADABLE,
            "bits[69]": True, "bits[70]": UNREADABLE, "words[0][1]": ord("n"),
            "&numbers[1]:s32[2]": [-2, 3], "$arg6:string": "hi"},
        "others": {
            "five": [1, 2, 3, 4, 5], "five[4]": 5, "five[index]": UNREADABLE, "some": 42,
            "none": None, "*some": 42, "*none": UNREADABLE, "point": {"x": 8, "y": 9},
            "point->y": 9, "empty": [], "*empty": UNREADABLE},
        "nested": {
            "*order": ORDER, "orders": [ORDER, BLANK], "orders[0].points[1].y": 4,
            "tree": {"value": 1, "children": [
                {"value": 2, "children": [{"value": 3, "children": []}]},
                {"value": 4, "children": []}]},
            "text:string": "pen", "$arg5:string": "pen", "*owned": [9, 9]},
        "views": {"some": [1, 2, 3], "two": [1, 2], "two[2]": UNREADABLE, "none": []},
        "unsound": {"*all": dict.fromkeys(["uneven", "backwards", "wild", "endless"], UNREADABLE)},
    })


@host_only
def test_libcxx(spoor):
    check(spoor, built("clang++ -O0", "libcxx.cc"), {line_of("libcxx.cc", "filled"): {
        "all": {"words": ["ab", "on the heap"], "bits": [True, False, True], "pair": [1, 2],
                "empty": [], "some": 7, "none": None}}})


@host_only
def test_what_is_not_a_known_vector_is_not_shown_as_one(spoor):
    found = probe(spoor, cxx(), {"foreign": "nested foreign", "garbage": "large *garbage"})
    assert list(found["foreign"][0]["foreign"]) == ["first", "last", "end"]
    garbage = found["garbage"][0]["garbage"]
    assert [garbage[name] for name in ("name", "points", "note")] == [UNREADABLE] * 3


@host_only
def test_lists_are_cut_at_the_limit(spoor):
    events = ["-e", f"uprobe:{cxx()}:vectors numbers words rows bits",
              "-e", f"uprobe:{cxx()}:others five some none"]
    assert spoor.trace("-s2", *events, cxx()).matching("probe_") == [
        '=== probe_containers:vectors(numbers=[1, -2, ...], words=["on"..., "", ...], '
        'rows=[[1], [], ...], bits=[false, true, ...])',
        "=== probe_containers:others(five=[1, 2, ... /* cut short */], some=42, none=nullopt)"]
    assert [hit["cut"] for hit in hits(spoor.trace("--json", "-s2", *events, cxx()).events)] == [
        ["numbers", "words[0]", "words", "rows", "bits"], ["five"]]


def test_a_long_list_leaves_room_for_other_values(spoor):
    trace = spoor.trace("--json", "-e", f"uprobe:{cxx()}:large numbers words last", cxx())
    [hit] = hits(trace.events)
    numbers, words, last = hit["args"].values()
    assert (set(numbers), set(words), last) == ({5}, {"x" * 100}, "last")
    assert len(numbers) > 1000 and len(words) > 50 and hit["cut"] == ["numbers", "words"]


@host_only
@pytest.mark.parametrize("mode", RUST_MODES)
def test_rust(spoor, mode):
    check(spoor, rust(mode), {
        "containers::runs": {
            "bytes": list(b"GET /\0x"), "bytes:string": "GET /\0x", "bytes:buffer[3]": "GET",
            "numbers": [7, -8, 9], "*numbers": [7, -8, 9], "numbers[1]": -8,
            "numbers[3]": UNREADABLE, "words": ["one", ""], "words[0]": "one",
            "$arg1:string": "GET /\0x", "*own": {"ptr": None, "len": 2}},
        "containers::enums": {
            "*person": {"id": 1, "age": {"Some": 33}, "name": "None", "tags": ["a", "bc"]},
            "shapes": ["Empty", {"Circle": 1.5}, {"Line": [-1, 2]},
                       {"Box": {"width": 3, "label": "lid"}}],
            "*niches": {
                "some": {"Some": 9}, "none": "None", "text": {"Some": "hi"}, "no_text": "None",
                "list": {"Some": [4, 5]},
                "twice": ["None", {"Some": "None"}, {"Some": {"Some": True}}], "letter": "None",
                "good": {"Ok": []}, "bad": {"Err": "no"}, "sure": {"Ok": 6},
                "wide": [{"Some": 2**100}, "None"], "boxed": [-1, 1], "path": "/etc"},
            "json": {"Map": [{"__0": "key",
                              "__1": {"List": ["Null", {"Number": 2}, {"Text": "t"}]}}]},
            "*link": {"value": 1, "next": {"Some": {"value": 2, "next": "None"}}},
            "niches.list.Some.0[1]": 5},
        "containers::by_value": {"count": {"Some": 5}, "text": "None", "rows": [[1, 2], []]},
    })


@host_only
def test_variants_in_recordings_text_and_scripts(spoor):
    event = f"uprobe:{rust()}:containers::enums shapes niches.good"
    assert spoor.run("record", "-e", event, rust()).returncode == 0
    assert ('shapes=[Empty, Circle(1.5), Line(-1, 2), Box{width=3, label="lid"}], good=Ok(())'
            in spoor.run("report").stdout)
    assert "shapes=[Empty, ...]" in spoor.run("report", "-s1").stdout
    [hit] = hits(map(json.loads, spoor.run("report", "--json").stdout.splitlines()))
    for language in scripts.DUMPERS:
        assert scripts.dumped(language)[0][-1][1:] == list(hit["args"].values())


@host_only
@pytest.mark.parametrize("binary, place, true, false", [
    (cxx, "vectors numbers words rows",
     'numbers[1] == -2 && rows[2][1] == 3 && words[2] ~ "*inline"',
     'numbers[6] != 1 || rows[1][0] != 1 || words[0] == "on"'),
    (cxx, "others some none point", "some == 42 && none == nullopt && point.y > 8",
     "some == nullopt || none == 0 || none != 0"),
    (rust, "containers::enums *person shapes",
     'person.age == Some && person.age.Some == 33 && person.age.Some.0 == 33 && '
     'shapes[2].Line.1 == 2 && shapes[3].Box.label == "lid"',
     'person.age == None || person.name.Some ~ "*" || shapes[1].Line.0 != 7'),
])
def test_filters(spoor, binary, place, true, false):
    trace = spoor.trace("--json", "-e", f"uprobe:{binary()}:true={place}", "--filter", true,
                        "-e", f"uprobe:{binary()}:false={place}", "--filter", false, binary())
    assert [hit["name"] for hit in hits(trace.events)] == ["probe_containers:true"]


@host_only
@each_go
def test_go(spoor, go):
    binary = go_program(SOURCES / "containers.go", go)
    check(spoor, binary, {
        "main.slices": {"numbers": [1, -2], "numbers[2]": UNREADABLE, "data": "a\0b",
                        "data:buffer[2]": "a\0", "names": ["x", "yz"], "names[1]": "yz"},
        "main.array": {"pair[1]": 6, "*pair": [5, 6]},
        "main.jobs": {
            "*job": {"ID": 1, "Steps": [4, 5], "Err": "late", "Any": {"type": "int"}},
            "all": [{"ID": 2, "Steps": [], "Err": None, "Any": None},
                    {"ID": 3, "Steps": [], "Err": {"type": "main.Own"},
                     "Any": {"type": "*main.Own"}}]},
    })
    trace = spoor.trace("--json", "-f", "-e", f"uprobe:{binary}:all=main.failed err",
                        "-e", f"uprobe:{binary}:some=main.failed err",
                        "--filter", 'err == nil || err ~ "bind: *" || err.type == "main.Own"',
                        binary)
    assert [hit["args"]["err"] for hit in hits(trace.events, ":all")] == [
        *trace.stderr.splitlines()[:9],
        None, {"type": "main.Own"}, {"type": "syscall.Errno"}, "read f: <main.Own>"]
    assert [hit["args"]["err"] for hit in hits(trace.events, ":some")] == [
        "bind: permission denied", None, {"type": "main.Own"}]
    trace = spoor.trace("-f", "-s7", "-e", f"uprobe:{binary}:main.failed err", binary)
    assert [line.partition("err=")[2] for line in trace.matching("failed")[:5]] == [
        '"plain")', '"code 7")', '"wrapped"...)', '"broken "...)', '"open /n"...)']


def casts():
    return built("gcc -O2", "casts.c")


@host_only
@pytest.mark.parametrize("mode", ["gcc -O2", "gcc -O2 -m32"])
def test_casts_that_apply(spoor, mode):
    check(spoor, built(mode, "casts.c"), {"look": {
        "all->counter:s32": -4, "all->counter:x": 2**32 - 4, "all->pair:s32[2]": [1, 2],
        "all->pair:u64": 2 << 32 | 1, "all->named:string": "abc", "&all->named:string": "abc",
        "all->bytes:be16": 0x7879, "all->bytes:char": ord("x"), "all->named.name:u8": ord("a"),
        "all->bytes:string": "xy", "all->real:x": 0x3ff8 << 48, "all->bits:f32": 1.5,
        "all->port:be16": 80, "all->argv:string[2]": ["a", "bc"],
        "all->numbers:u8[5]": [5, 0, 0, 0, 6],
        "&all->in.sin_addr:ipv4": "127.0.0.1", "all->in.sin_addr:ipv4": "127.0.0.1",
        "all->none:pointer[2]": [None, "0x10"], "+0(&all->none[0]):pointer": None,
        "+0(&all->pair):s32": 1, "all->argv": ["a", "bc"],
    }})


@host_only
def test_a_vector_register_as_an_array(spoor):
    check(spoor, casts(), {"lanes": {"%xmm0:f32[4]": [1, 2, 3, 4]}})


REFUSED = [
    (casts, "look", {
        "all->pair:string": "made of bytes", "&all->pair:string": "made of bytes",
        "all->numbers:string": "made of bytes", "all->argv:string": "made of bytes",
        "&all->argv[0]:string": "made of bytes", "all->numbers:string[1]": "made of pointers",
        "all->pair:u32[4]": "more bytes", "all->numbers:u32[4]": "more bytes",
        "all->pair:ipv6": "more bytes", "all->pair:u32": "differ in size",
        "all->bytes:u64": "differ in size", "all->numbers:pointer": "not a pointer",
        "all->span:u32[4]": "holds pointers", "all->span:buffer[4]": "holds pointers",
        "&all->in:ipv4": "not an address of that size", "all->in:ipv4": "differ in size",
        "all->real:string": "cannot be an address", "all->real:u32[4]": "cannot be an address",
        "all->real:s32": "not converted", "all->real:bool": "not converted",
        "all->real:f32": "another width", "all->bits:f64": "of its width",
        "all:f64": "of its width",
        "all->port:be32": "more bits", "all->port:ipv4": "more bits",
        "all->port:b4@20/32": "more bits", "all->bits:u8[4]": "cannot be an address",
        "$arg1:f64": "other registers", "%edi:f64": "of its width", "%xmm0:string": "no string",
        "%xmm0:f64[3]": "more bytes", "$comm:u32": "is a string"}),
    (cxx, "nested", {
        "order->points:u32[4]": "its own length", "order->points:string": "made of bytes",
        "order->points:u64": "not what it holds", "order->name:u8[4]": "its own length",
        "order->name:ipv6": "not what it holds", "order->note:string": "not what it holds",
        "order->grade:u16": "not what it holds", "text:u8[4]": "its own length",
        "foreign:u32[4]": "holds pointers", "foreign:string": "made of bytes"}),
    (rust, "containers::enums", {
        "person.age:u8": "not what it holds", "shapes:string": "made of bytes",
        "json:u8[2]": "not what it holds", "person.tags:string[2]": "its own length"}),
]


@host_only
@pytest.mark.parametrize("binary, function, reasons", REFUSED)
def test_casts_that_cannot_apply_are_refused(spoor, binary, function, reasons):
    for value, reason in reasons.items():
        result = spoor.run("probe", "-x", binary(), "-n", f"{function} {value}")
        assert result.returncode != 0 and reason in result.stderr, (value, result.stderr)
