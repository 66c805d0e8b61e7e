"""Return probes, IFUNCs, and instructions that are hard to probe."""

import os

import pytest

from support import processes
from support.locations import TESTS
from support.uprobes import built, hits, values

pytestmark = pytest.mark.host_only

RETURNS = {
    "leave": [4] * 8,
    "tail": [4, 4],
    "tail_by_pointer": [4, 4],
    "tail_into_library": [255],
    "choose": [11, 30, 4, 160, 5, -10],
    "factorial": [1, 2, 6, 24],
    "split": [5, -3],
}


@pytest.mark.parametrize("compiler, flags", [
    ("g++", []),
    ("g++", ["-O0", "-no-pie"]),
    ("g++", ["-fno-plt", "-fcf-protection", "-g0"]),
    ("clang++", ["-Os", "-Dnoipa=weak"]),
])
def test_each_return_is_reported_and_the_program_is_unharmed(spoor, compiler, flags):
    binary = built("returns.cc", *flags, compiler=compiler)
    probes = [f"-euprobe:{binary}:{name}%return $retval:s32" for name in (*RETURNS, "depth")]
    trace = spoor.trace("--json", *probes, binary)

    assert trace.stdout == processes.run([binary]).stdout
    assert trace.stdout.count("caught 7") == trace.stdout.count("cleaned up") == 3
    assert {name: [value for value, in values(trace.events, f":{name}__return")]
            for name in RETURNS} == RETURNS
    assert "miss" not in trace.stderr


def test_go_may_move_its_stack(spoor, tmp_path):
    processes.run(["go", "build", TESTS / "uprobes/growing.go"],
                  env=os.environ | {"GOCACHE": str(tmp_path / "cache"), "HOME": str(tmp_path)})
    trace = spoor.trace("--json", "-e", "uprobe:./growing:main.descend depth=%ax:s64",
                        "-e", "uprobe:./growing:main.descend%return result=%ax:s64", "./growing")

    assert values(trace.events) == [[n] for n in (*range(100, -1, -1), *range(101))]


def test_an_ifunc_is_the_implementation_in_use(spoor):
    binary = built("ifunc.c", "-fno-builtin")
    trace = spoor.trace("--json", "-e", "uprobe:libc:strlen text=$arg1:string",
                        "-e", "uprobe:libc:memcpy size=$arg3:u64",
                        "-e", "uprobe:libc:memset size=$arg3:u64",
                        "-e", f"uprobe:{binary}:step%return $retval:s32", binary)

    assert values(trace.events, ":strlen") == [["marker"]] * 100
    assert values(trace.events, ":memcpy") == [[7]] * 100
    assert values(trace.events, ":memset") == [[61]] * 100
    assert values(trace.events, ":step__return") == [[n + 2] for n in range(100)]
    assert trace.stderr == ""


def test_shared_code_returns_for_the_function_that_was_called(spoor):
    binary = built("awkward.c")
    names = ["twice", "twice_next", "twice_previous"]
    trace = spoor.trace("--json", *(f"-euprobe:{binary}:{name}%return $retval:s32"
                                    for name in (*names, "twice_next")), binary)

    assert [values(trace.events, f":{name}__return") for name in names] == [
        [[18], [40]], [[62], [62]], [[18]]]
    assert trace.stderr == ""


def test_says_that_the_vdso_is_out_of_reach(spoor):
    assert "vDSO" in spoor.trace("-e", "uprobe:libc:gettimeofday", "true").stderr


def test_a_function_that_begins_with_a_loop_is_hit_once_a_call(spoor):
    binary = built("awkward.c")
    trace = spoor.trace("--json", "-e", f"uprobe:{binary}:count_down n=%di:s32", binary)

    assert values(trace.events) == [[5], [1], [3]]


def test_padding_before_a_loop_is_hit_once(spoor):
    binary = built("awkward.c")
    trace = spoor.trace("--json", "-e", f"uprobe:{binary}:padded+2 n=%ax:s32", binary)

    assert values(trace.events) == [[4], [2]]


def test_refuses_an_instruction_that_the_kernel_would_skip(spoor):
    binary = built("awkward.c")
    result = spoor.run("-e", f"uprobe:{binary}:add_atomically", binary)

    assert result.returncode == 1
    assert "the kernel cannot probe the 'inc' instruction" in result.stderr


def test_a_glob_arms_hundreds_of_sites(spoor):
    trace = spoor.trace("--json", "-e", "uprobe:libc:*printf*", "-e", "uprobe:libc:_IO_*",
                        built("returns.cc", compiler="g++"))

    assert len(hits(trace.events, ":printf")) == trace.stdout.count("\n") - 5


def test_register_values_are_the_same_by_the_short_way(spoor):
    """A probe that has only a few registers skips the interpreter; one with a filter does not."""
    groups = ["a=%ax:u8 b=%bx:s16 c=%cx:s32 d=%dx:u64 e=%si:s8", "a=%di:x64 b=%bp:u16 c=%sp:u32",
              "a=%r8:u64 b=%r9:u64 c=%r10:u64 d=%r11:u64 e=%r12:u64", "a=%r13 b=%r14:u8 c=%r15", ""]
    options = []
    for number, fields in enumerate(groups):
        options += ["-e", f"uprobe:libc:short{number}=malloc {fields}",
                    "-e", f"uprobe:libc:long{number}=malloc {fields}", "--filter", "common_pid > 0"]
    events = spoor.trace("--json", *options, "seq", "5").events

    assert len({str(hit) for hit in values(events, "short1")}) > 3
    for number in range(len(groups)):
        assert values(events, f"short{number}") == values(events, f"long{number}") != []
