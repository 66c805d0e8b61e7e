"""Each run of a line is one hit, or a warning says where and why it may not be."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from support import line_counts
from support.go import each_go, go_program
from support.places import SOURCES, built, error_of, hits_of, output_of, sites_of

host_only = pytest.mark.host_only
each_compiler = pytest.mark.parametrize("compiler", ["gcc", "clang"])
GO_SOURCE = SOURCES / "lines.go"


def line_with(source: str, text: str) -> int:
    lines = (SOURCES / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


LOST_LINE = f"optimised.c:{line_with('optimised.c', '/* lost */')}"


def go_hits(spoor, binary, places):
    hits, _ = line_counts.count_hits(spoor.executable, [binary], list(places))
    return {place: hits[place] for place in places}


@host_only
@each_go
@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"]], ids=["whole", "stripped"])
def test_each_run_of_a_go_line_is_one_hit(spoor, go, flags):
    wanted = {f"lines.go:{number}": int(found[1])
              for number, line in enumerate(GO_SOURCE.read_text().splitlines(), 1)
              if (found := re.search(r"// (\d+)$", line))}
    wanted |= {"main.small:1": 11, "main.leaf:1": 5, "main.(*counter).add:3": 6, "main.apply:2": 5,
               "main.deep:0": 307, "main.deep;return*deep*": 300, "main.main:3": 3,
               "main.main.func1:1": 3, "main.small": 11}
    assert go_hits(spoor, go_program(GO_SOURCE, go, *flags), wanted) == wanted


@host_only
@each_go
def test_go_functions_are_listed_from_their_first_line(spoor, go):
    binary = go_program(GO_SOURCE, go)
    assert re.search(r"func small\(n int\) {\n +1  \tsink \+= n // 11\n +}\n$",
                     output_of(spoor, "-x", binary, "-L", "main.small"))
    assert output_of(spoor, "-x", binary, "-L", "main.main:3-3").endswith("3  \t\tsink += n // 3\n")
    assert "has no code of that function" in error_of(spoor, "-x", binary, "-n", "main.leaf:6")


@host_only
def test_a_go_line_is_not_counted_from_a_guess(spoor, tmp_path):
    binary = go_program(GO_SOURCE)
    (tmp_path / "lines.go").write_text("package main\n")
    assert "write lines.go:LINE" in error_of(spoor, "-x", binary, "-s", tmp_path,
                                             "-n", "main.leaf:1")


@host_only
@each_compiler
def test_no_count_is_off_in_silence_and_most_have_no_warning(spoor, compiler):
    plain, optimised = (built("optimised.c", f"{compiler} -g -O{level}") for level in "02")
    places = line_counts.common_lines(spoor.executable, plain, optimised, ["optimised.c"])
    verdicts = line_counts.compare(spoor.executable, [plain], [optimised], places)
    assert verdicts.silent == [] and verdicts.warned
    assert len(verdicts.right) > 2 * len(verdicts.false_alarms) + 10, str(verdicts)


@host_only
@each_compiler
def test_unoptimised_lines_have_no_warning(spoor, compiler):
    binary = built("optimised.c", f"{compiler} -g -O0")
    assert spoor.run("probe", "-x", binary, "-n", "optimised.c;*").stderr == ""


@host_only
@pytest.mark.parametrize("alignment", [1, 16])
def test_a_mark_after_a_function_does_not_count_the_next_one(spoor, alignment):
    binary = built("optimised.c", f"gcc -g -O2 -falign-functions={alignment}")
    line = line_with("optimised.c", "long number = 0;")
    assert hits_of(spoor, binary, [f"start=optimised.c:{line}"])[0] == {"start": 8}


@host_only
def test_an_unoptimised_else_if_fires_when_it_is_tested(spoor):
    Path("app.c").write_text("""int sink; int main(void) { for (int i = 0; i < 10; i++) {
        if (i < 3) {
            sink++;
        } else if (i < 5) {
            sink--;
        } } }""")
    subprocess.run(["clang", "-g", "app.c", "-o", "app"], check=True)
    assert hits_of(spoor, "./app", ["test=app.c:4"])[0] == {"test": 7}


@host_only
def test_the_copy_without_a_line_is_named_to_whoever_reads_the_recording(spoor):
    binary = built("optimised.c", "clang -g -O2")
    copy = f"make_plain (inlined at optimised.c:{line_with('optimised.c', 'make(size, 0)')})"
    warning = f"no code for the line in {copy}"
    recording = spoor.run("record", "-e", f"uprobe:{binary}:{LOST_LINE}",
                          "-e", f"uprobe:{binary}:visit", binary)
    assert warning in recording.stderr
    for reader in ["report"], ["script"], ["export", "--format=chrome"]:
        told = spoor.run(*reader).stderr
        assert told.count(warning) == 1 and "become a loop in visit" in told
    events = map(json.loads, spoor.run("report", "--json").stdout.splitlines())
    assert sum(warning in event.get("message", "") for event in events) == 1
    assert warning in json.loads(spoor.run("summary", "--json").stdout)["warnings"][0]


@host_only
@pytest.mark.parametrize("glob, summary", [("is_*", "their number of hits may be off"),
                                           ("is_*%return", "are also inlined")])
def test_the_warnings_of_a_glob_are_summed_up(spoor, glob, summary):
    names = [f"is_{letter}" for letter in "abcdefgh"]
    Path("app.c").write_text("".join(
        f"int {name}(int x) {{ return x * {index + 3} > 40; }}\n"
        f"int use_{name}(int x) {{ return {name}(x) + x; }}\n" for index, name in enumerate(names)))
    subprocess.run(["clang", "-g", "-O2", "-shared", "app.c", "-o", "app.so"], check=True)
    (line,) = spoor.run("probe", "-x", "./app.so", "-n", glob).stderr.splitlines()
    assert line.startswith("spoor: 8 of the functions that match 'is_*'")
    assert summary in line and ", ".join(names) in line


@each_compiler
@pytest.mark.parametrize("follows", [[], ["-f"]], ids=["links", "events"])
def test_at_one_address_a_caller_comes_before_its_callee(spoor, compiler, follows):
    binary = built("nested.c", f"{compiler} -g -O2")
    places = {"outer": "outer", "call": "outer:2", "middle": "middle", "inner": "inner",
              "store": "inner:2"}
    specs = [f"{name}={places[name]}" for name in ("inner", "store", "outer", "middle", "call")]
    assert len({address for (address,) in sites_of(spoor, binary, *specs).values()}) == 1
    probes = [f"-euprobe:{binary}:{spec}" for spec in specs]
    trace = spoor.trace("--json", *follows, *probes, binary)
    hits = [event["name"] for event in trace.events if event["kind"] == "probe"]
    assert hits == [f"probe_app:{name}" for name in places] * 2


@host_only
@each_compiler
def test_lines_and_inlined_calls_after_bolt(spoor, compiler):
    plain = built("shapes.c", f"{compiler} -O2 -gdwarf-4 -Wl,-q"
                  + " -fno-reorder-blocks-and-partition" * (compiler == "gcc"))
    Path("profile").write_text("no_lbr cpu-clock:\n1 main 0 1000\n1 chooses 0 1000\n")
    subprocess.run(["/usr/lib/llvm-16/bin/llvm-bolt", plain, "-o", "app", "-data", "profile",
                    "--reorder-functions=hfsort", "--update-debug-sections"],
                   check=True, capture_output=True)
    tally = line_with("shapes.c", "/* chooses */")
    places = ["always_inlined", "always_inlined:2", "chooses:5", f"shapes.c:{tally}", "swaps:3"]
    verdicts = line_counts.compare(spoor.executable, [plain], ["./app"], places)
    assert sorted(verdicts.right + verdicts.false_alarms) == sorted(places)
