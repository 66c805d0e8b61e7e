"""Go programs without symbols or DWARF, against the same build with them, and against Go itself."""

import re
import struct
import subprocess
from pathlib import Path

import pytest

from support import go_checks, processes
from support.go import each_go, go_program
from support.go_checks import BUSY, CALLS, FIRST_FRAMES, SWITCHED, WITH_C, names_of
from support.json_lines import parse_events
from support.locations import BUILD

pytestmark = pytest.mark.host_only


def stripped(program: Path) -> str:
    subprocess.run(["strip", "-o", "app", program], check=True)
    return "./app"


def with_c():
    """lld leaves the pointers of a PIE to the dynamic linker."""
    return go_program(WITH_C, "current", "-buildmode=pie", "-ldflags=-extldflags=-fuse-ld=lld",
                      CGO_ENABLED="1", CC="gcc")


def check_same_as_dwarf(whole, *arguments):
    result = processes.run([BUILD / "tests/go/compare_go", whole, *arguments])
    assert result.returncode == 0, result.stderr
    *differences, compared = result.stdout.splitlines()
    assert int(compared) > 50_000
    assert not differences


def test_each_instruction_has_the_name_lines_and_frame_that_dwarf_gives():
    check_same_as_dwarf(with_c(), stripped(with_c()))


def test_a_file_without_section_headers_is_read(spoor):
    image = bytearray(Path(stripped(with_c())).read_bytes())
    struct.pack_into("<Q", image, 0x28, 0)  # e_shoff
    struct.pack_into("<HH", image, 0x3c, 0, 0)  # e_shnum and e_shstrndx
    Path("app").write_bytes(image)
    assert "with_c.go:18" in spoor.run("probe", "-x", "app", "-n", "main.work").stdout


def test_a_table_without_a_section_is_found():
    whole = go_program(CALLS)
    subprocess.run(["objcopy", "--rename-section=.gopclntab=.merged", stripped(whole)], check=True)
    check_same_as_dwarf(whole, "app", "shortened")


@each_go
@pytest.mark.parametrize("backend", ["bpf", "ptrace"])
def test_backtraces_have_the_frames_of_runtime_callers(spoor, go, backend):
    app = stripped(go_program(CALLS, go))
    trace = spoor.trace(f"--backend={backend}", "-f", "-kk", "--json", "-e", "getppid", app)
    go_checks.check_against_runtime_callers(trace)


@each_go
def test_no_caller_is_skipped_or_invented(spoor, go):
    app = stripped(go_program(BUSY, go))
    recorded = spoor.run("record", "-g", "-e", "trace=all", "-e", "cpu-clock", "-F", "4000", app)
    assert recorded.returncode == 0, recorded.stderr
    go_checks.check_whole_or_marked(parse_events(spoor.run("report", "--json").stdout.encode()))


def test_c_and_go_frames_meet(spoor):
    app = stripped(with_c())
    trace = spoor.trace("-f", "-k", "--json", "-e", "getppid,getpgid,rt_sigaction", app)
    in_go, in_c = trace.calls("getppid")[0], trace.calls("getpgid")[0]
    assert (names_of(in_go)[-1], in_go["stack_cut"]) == ("runtime.cgocallback", SWITCHED)
    assert (names_of(in_c)[-1], in_c["stack_cut"]) == ("runtime.asmcgocall", SWITCHED)
    # This one only aligns the stack for C.
    aligned = next(call for call in trace.calls("rt_sigaction")
                   if "runtime.callCgoSigaction" in names_of(call))
    assert names_of(aligned)[-1] in FIRST_FRAMES and "stack_cut" not in aligned


def test_dwarf_for_only_the_c_code_serves_beside_the_table(spoor):
    """That is what Go 1.19 leaves of a cgo program with -w."""
    app = go_program(WITH_C, "debian", "-ldflags=-w", CGO_ENABLED="1", CC="gcc")
    trace = spoor.trace("-f", "-kk", "--json", *go_checks.probe_options(
        app, {"go_line": "with_c.go:19", "c_function": "in_c"}), app)
    assert [(event["stack"][0]["symbol"], event["stack"][0]["line"])
            for event in trace.events if event.get("name", "").startswith("probe_")] == [
        ("main.work", 19), ("in_c", 7)] * 2


@pytest.mark.parametrize("go, build", [
    ("debian", "whole"), ("debian", "-s -w"), ("current", "strip"), ("current", "-w")])
def test_each_call_is_one_hit(spoor, go, build):
    program = go_program(CALLS, go, *[f"-ldflags={build}"] * build.startswith("-"))
    app = stripped(program) if build == "strip" else program
    go_checks.check_hits(spoor.trace("-f", "--json", *go_checks.every_probe(app), app))


def test_a_glob_leaves_out_wrappers(spoor):
    app = stripped(go_program(CALLS, "current"))
    trace = spoor.trace("-f", "--json", "-e", f"uprobe:{app}:main.*Value", app)
    assert go_checks.hit_counts(trace) == {"main_T_Value": 3}


def test_a_wrapper_alone_gets_a_warning(spoor):
    app = stripped(go_program(CALLS, "current"))
    trace = spoor.trace("-f", "--json", *go_checks.probe_options(app, {
        "shape": "main.Generic[go.shape.string]", "wrapper": "main.Generic[string]"}), app)
    assert go_checks.hit_counts(trace) == {"shape": 3, "wrapper": 3}
    assert re.findall(r"'(.*)' is only a wrapper", trace.stderr) == ["main.Generic[string]"]


@each_go
def test_listings_are_those_of_the_whole_program(spoor, go):
    whole = go_program(CALLS, go)
    for options, part in [(("-F", "main.[a-z(]*[a-s]"), "main.(*T).Method\n"),
                          (("-F", "main.inl*"), "main.inlined\n"),
                          (("-L", "main.grow"), "room[depth] = depth")]:
        expected, listed = (spoor.run("probe", "-x", program, *options).stdout
                            for program in (whole, stripped(whole)))
        assert part in listed and listed == expected


@each_go
def test_arguments_and_results_are_read_as_words(spoor, go):
    app = stripped(go_program(CALLS, go))
    trace = spoor.trace("-f", "--json", *go_checks.probe_options(app, {
        "entry": "main.(*T).Method n=$arg2:s64",
        "exit": "main.(*T).Method%return n=$retval:s64"}), app)
    assert [event["args"]["n"] for event in trace.events
            if event.get("name", "").startswith("probe_")] == [0, 0, 1, 1, 2, 3]


@pytest.mark.parametrize("options", [("-n", "main.grow depth"), ("-V", "main.grow")])
def test_a_variable_is_refused_for_the_true_cause(spoor, options):
    result = spoor.run("probe", "-x", stripped(go_program(CALLS)), *options)
    assert result.returncode and "Go program" in result.stderr and " -g" not in result.stderr


@pytest.mark.parametrize("offset, data, cause", [
    (0, b"\xf7", "is in an unknown format"),
    (8, struct.pack("<Q", 1 << 40), "is damaged"),
    (64, struct.pack("<Q", 1 << 40), "is damaged"),
])
def test_a_bad_table_is_named_as_the_cause(spoor, offset, data, cause):
    image = bytearray(Path(stripped(go_program(CALLS))).read_bytes())
    start = image.index(b"\xf0\xff\xff\xff\0\0\x01\x08") + offset
    image[start:start + len(data)] = data
    Path("app").write_bytes(image)
    result = spoor.run("probe", "-x", "app", "-n", "main.main")
    assert result.returncode and f"its table of Go functions {cause}" in result.stderr
