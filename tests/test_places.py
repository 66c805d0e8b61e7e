"""Where probes go. The programs count their own calls and lines, and gdb names the lines."""

import re
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.places import (SOURCES, address_of, built, copied, error_of, gdb_lines, hits_of,
                            output_of, sites_of)

pytestmark = pytest.mark.host_only

C_BUILDS = ["gcc -g -O0", "gcc -g -O2", "gcc -gdwarf-4 -O3 -no-pie", "gcc -g -O2 -flto",
            "gcc -g -O2 -gsplit-dwarf", "clang -g -O0", "clang -g -O2", "clang -gdwarf-4 -O2"]
CXX_BUILDS = ["g++ -g -O0", "g++ -g -O2", "clang++ -g -O2"]
BUILDS = [("shapes.c", c) for c in C_BUILDS] + [("classes.cc", c) for c in CXX_BUILDS]


def tallied_places(source):
    """Return the line of the tally that counts each place."""
    places = {}
    for number, line in enumerate((SOURCES / source).read_text().splitlines(), 1):
        if found := re.fullmatch(r"\t+(?:TALLY|SWAP\(.*\));(?: /\* (.*) \*/)?", line):
            places[f"{source}:{number}"] = number
            if found[1]:
                places[found[1]] = number
    return places


@pytest.mark.parametrize("source, command", BUILDS)
def test_each_call_and_each_run_of_a_line_is_reported_once(spoor, source, command):
    places = tallied_places(source)
    names = {place: f"p{index}" for index, place in enumerate(places)}
    hits, output = hits_of(spoor, built(source, command), [f"{n}={p}" for p, n in names.items()])
    tallies = dict(map(int, line.split()) for line in output.splitlines())
    assert {p: hits[names[p]] for p in places} == {p: tallies[places[p]] for p in places}


@pytest.mark.parametrize("source, command", BUILDS)
def test_every_line_on_which_gdb_stops_can_be_probed(spoor, source, command):
    binary = built(source, command)
    stops = gdb_lines(binary, source)
    listing = output_of(spoor, "-x", binary, "-L", source)
    listed = {int(line) for line in re.findall(r"^ {1,6}(\d+)  ", listing, re.M)}
    assert len(stops) > 40 and set(stops) <= listed
    sites = sites_of(spoor, binary, *(f"l{line}={source}:{line}" for line in listed))
    assert all(sites[f"l{line}"] for line in listed)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_unoptimised_lines_are_where_gdb_has_them(spoor, compiler):
    binary = built("small.c", f"{compiler} -g -O0")
    stops = gdb_lines(binary, "small.c")
    lines = (11, 13, 14, 25, 26, 32, 39)
    sites = sites_of(spoor, binary, *(f"l{line}=small.c:{line}" for line in lines))
    assert sites == {f"l{line}": [min(stops[line])] for line in lines}


def test_gcc_has_split_and_cloned_the_functions_that_are_meant_to_test_that():
    symbols = processes.run(["nm", built("shapes.c", "gcc -g -O2")]).stdout
    assert all(name in symbols for name in ("split.part", "cloned.constprop", "part.cold"))


def test_clones_and_parts_without_debug_information(spoor):
    binary = built("shapes.c", "gcc -O3")
    sites = sites_of(spoor, binary, "cloned", "split", "with_cold_part", "half=split.part.0")
    assert sites == {
        "cloned": [address_of(binary, f"cloned.constprop.{n}") for n in (0, 1)],
        "split": [address_of(binary, "split")],
        "with_cold_part": [address_of(binary, "with_cold_part")],
        "half": [address_of(binary, "split.part.0")],
    }


@pytest.mark.parametrize("command", ["gcc -g -O0", "clang -g -O0", "gcc -g -O1 -fno-inline",
                                     "gcc -O1 -fno-inline"])
def test_a_function_that_begins_with_a_loop_is_entered_once(spoor, command):
    specs = ["drain", "read=drain count"] if "-g" in command else ["drain", "read=drain $arg1"]
    assert hits_of(spoor, built("small.c", command), specs)[0] == {"drain": 3, "read": 3}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_parameters_and_registers_are_right_at_an_unoptimised_entry(spoor, compiler):
    binary = built("small.c", f"{compiler} -g -O0")
    specs = ["handle v=length", "a=handle v=$arg2:s32", "b=small.c:10 v=length"]
    events = spoor.trace("--json", *(f"-euprobe:{binary}:{spec}" for spec in specs), binary).events
    assert [e["args"]["v"] for e in events if e["kind"] == "probe"] == [1, 1, 1, 2, 2, 2, 3, 3, 3]


def test_forms_of_a_place(spoor):
    binary = built("small.c")
    entry, line = address_of(binary, "handle"), min(gdb_lines(binary, "small.c")[13])
    forms = {
        "handle": entry, "handle:0": entry, "handle+0": entry, "handle@small.c": entry,
        "small.c:9": entry, f"{entry:#x}": entry, "handle%return": entry, "handle+1": entry + 1,
        f"handle+{line - entry:#x}": line, "handle:4": line, "handle@places/small.c:4": line,
        "handle:4@small.c": line, "@small.c:13": line, f"{SOURCES}/small.c:13": line,
        "./places/../places/small.c:13": line, "handle;total+=*": line,
        "small.c;'total += doubled'": line, "  handle : 4   length ": line,
    }
    sites = sites_of(spoor, binary, *(f"p{i}={form}" for i, form in enumerate(forms)))
    assert dict(zip(forms, sites.values())) == {form: [at] for form, at in forms.items()}


def test_default_names(spoor):
    specs = ["handle", "handle%return", "handle:4", "handle+1", "small.c:13"]
    assert list(sites_of(spoor, built("small.c"), *specs)) == [
        "handle", "handle__return", "handle_L4", "handle_0x1", "handle_L13"]


def test_a_glob_is_an_event_for_each_function_or_one_under_a_name(spoor):
    sites = sites_of(spoor, built("small.c"), "handle*", "both=handle*", "hand?e*%return")
    assert list(sites) == ["handle", "handle_inline", "both", "handle__return"]
    assert sites["both"] == sites["handle"] + sites["handle_inline"]


def test_overloads_and_templates_are_one_event_unless_told_apart(spoor):
    binary = built("classes.cc", "g++ -g -O0")
    sites = sites_of(spoor, binary, "scale", "twice", "one=twice<long>", "two=_Z5twiceIlET_S0_")
    assert len(sites["geometry_scale"]) == len(sites["twice"]) == 2
    assert sites["one"] == sites["two"] == [address_of(binary, "_Z5twiceIlET_S0_")]


def test_default_names_of_members(spoor):
    names = sites_of(spoor, built("classes.cc", "g++ -g -O0"), "Shape::*")
    assert {name.removeprefix("geometry_Shape_") for name in names} == {
        "Shape", "destroy_Shape", "area", "label", "operator_plus", "operator_call"}


def test_rust_names(spoor, tmp_path):
    symbols = {
        "_ZN3app6parser5parse17h0123456789abcdefE": "app::parser::parse",
        "_ZN49_$LT$app..Token$u20$as$u20$core..fmt..Display$GT$3fmt17h0123456789abcdefE":
            "Token::fmt",
        "_ZN3app54_$LT$impl$u20$core..fmt..Debug$u20$for$u20$app..Id$GT$3fmt17h0123456789abcdefE":
            "app::Id::fmt",
        "_RNvNtCs1234_3app5lexer4next": "lexer::next",
    }
    functions = [f'int f{i}(void) __asm__("{name}"); int f{i}(void) {{ return {i}; }}\n'
                 for i, name in enumerate(symbols)]
    (tmp_path / "names.c").write_text("".join(functions))
    subprocess.run(["gcc", "-shared", "names.c", "-o", "libnames.so"], check=True)
    sites = sites_of(spoor, "./libnames.so", *symbols.values())
    assert list(sites.values()) == [[address_of("libnames.so", name)] for name in symbols]


def test_static_functions_of_one_name_are_one_event_or_chosen_by_file(spoor, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.c").write_text(
            f"static int step(void) {{ return '{name}'; }}\n"
            f"int {name}(void) {{ return step(); }}\n")
    subprocess.run(["gcc", "-g", "-shared", "a.c", "b.c", "-o", "libtwo.so"], check=True)
    sites = sites_of(spoor, "libtwo", "step", "a=step@a.c", "b=step@b.c")
    assert len(sites["a"]) == len(sites["b"]) == 1 and sites["step"] == sites["a"] + sites["b"]


@pytest.mark.parametrize("command", ["gcc -O2", "gcc -O2 -gdwarf-4", "clang -O2"])
def test_a_header_function_is_found_in_every_unit(spoor, tmp_path, command):
    (tmp_path / "shared.h").write_text(
        "extern volatile int v;\nstatic inline int get(void)\n{\n\treturn v;\n}\n"
        "static inline int value_get(void) { return v + 1; }\n"
        "static inline int long_value_get(void) { return v + 2; }\n")
    for name, calls in {"a": "get() + value_get()", "b": "long_value_get()", "c": "get()"}.items():
        (tmp_path / f"{name}.c").write_text(
            f'#include "shared.h"\nint {name}(void) {{ return {calls}; }}\n')
    subprocess.run([*command.split(), "-g", "-fPIC", "-shared", "a.c", "b.c", "c.c", "-o", "x.so"],
                   check=True)
    sites = sites_of(spoor, "./x.so", "get", "value_get", "long_value_get", "line=shared.h:4")
    assert [len(found) for found in sites.values()] == [2, 1, 1, 2]


def test_files_of_one_name_are_not_mixed_up(spoor, tmp_path):
    for name in "ab":
        (tmp_path / name / "src").mkdir(parents=True)
        (tmp_path / name / "src/util.c").write_text(f"int {name}(void)\n{{\n\treturn 1;\n}}\n")
        subprocess.run(["gcc", "-g", "-c", "src/util.c"], cwd=name, check=True)
    subprocess.run(["gcc", "-shared", "a/util.o", "b/util.o", "-o", "x.so"], check=True)
    assert "give more of its path" in error_of(spoor, "-x", "x.so", "-n", "src/util.c:3")
    assert sites_of(spoor, "x.so", "b/src/util.c:3") == sites_of(spoor, "x.so", "b_L3=b:2")


def test_functions_that_the_compiler_has_merged_are_pointed_out(spoor, tmp_path):
    (tmp_path / "same.c").write_text("volatile int v;\n" + "".join(
        f"static __attribute__((noinline)) void {name}(int x) {{ v = x; v = 3 * x; }}\n"
        for name in ("left", "right")) + "int main(void) { left(v); right(v); }\n")
    subprocess.run(["gcc", "-g", "-O2", "same.c", "-o", "app"], check=True)
    for name, other in ("left", "right"), ("right", "left"):
        warning = spoor.run("probe", "-x", "app", "-n", name).stderr
        assert f"merged '{name}' with '{other}'" in warning


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_calls_inlined_in_an_unrolled_loop(spoor, compiler):
    binary = built("../values/variables.c", f"{compiler} -g -O2")
    assert hits_of(spoor, binary, ["clampw"])[0] == {"clampw": 8}


def test_an_estimated_place_says_so(spoor):
    for compiler, warns in ("gcc", False), ("clang", True):
        binary = built("shapes.c", f"{compiler} -g -O2")
        assert ("may be off" in spoor.run("probe", "-x", binary, "-n", "unrolled").stderr) == warns


def test_an_alias_in_libc_has_the_parameters_of_its_definition(spoor):
    text = output_of(spoor, "-x", "libc", "-n", "malloc bytes")
    assert "probe_libc:malloc has" in text and "malloc.c:" in text and "bytes: size_t" in text


@pytest.mark.parametrize("name", ["my app", "a:b/app", "c++/g++-12", "é/app"])
def test_awkward_paths(spoor, name):
    binary = copied("small.c", name)
    assert hits_of(spoor, binary, ["  handle   length "])[0] == {"handle": 3}


@pytest.mark.parametrize("name", ["my file.c", "c++/a+b.c", "a-1.2/x.y.c"])
def test_awkward_source_names(spoor, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes((SOURCES / "small.c").read_bytes().replace(b"\n", b"\r\n"))
    subprocess.run(["gcc", "-g", name, "-o", "app"], check=True)
    sites = sites_of(spoor, "app", f"a={name}:13 doubled", f"b=handle@{name}:4", "c=handle:4")
    assert sites["a"] == sites["b"] == sites["c"]
    assert "      4  \ttotal += doubled;\n" in output_of(spoor, "-x", "app", "-L", "handle")


@pytest.mark.parametrize("command", ["gcc -m32 -O0", "gcc -m32 -O2", "clang -m32 -O2 -fPIC",
                                     "gcc -m32 -O2 -fno-pie -no-pie"])
def test_an_i386_ifunc_is_probed_without_a_warning(spoor, command):
    binary = built("../uprobes/ifunc.c", command)
    trace = spoor.trace("-e", f"uprobe:{binary}:step", binary)
    assert (len(trace.matching("probe_app:step")), trace.stderr) == (100, "")


def test_a_resolver_that_cannot_be_read_is_not_blamed_on_the_vdso(spoor):
    Path("app.c").write_text("""void *set_by_others;
        static void *choose(void) { return set_by_others; }
        int step_chosen(void) __attribute__((ifunc("choose")));
        int step_plain(void) { return 0; }
        int main(void) { return step_plain(); }""")
    assert processes.run(["gcc", "-m32", "-O1", "app.c", "-o", "app"]).returncode == 0
    warning = spoor.trace("-e", "uprobe:./app:step_*", "./app").stderr
    assert "cannot tell which code the IFUNC step_chosen chooses" in warning
    assert "vDSO" not in warning
