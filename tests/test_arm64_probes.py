"""User probes, USDT, kernel probes and backtraces on arm64."""

import shlex

import pytest

from support.arm64 import compile_into
from support.locations import TESTS

pytestmark = pytest.mark.arm64

ARGUMENTS = TESTS / "arm64/arguments.c"
CHAINS = TESTS / "arm64/chains.c"
SDT_HEADERS = ["-idirafter", "/usr/include/x86_64-linux-gnu"]
BUILDS = {"plain": ["-O0"], "optimised": ["-O2", "-mbranch-protection=standard"]}
LINE = next(number for number, line in enumerate(ARGUMENTS.read_text().splitlines(), 1)
            if "after the call" in line)

# Each probe's text, and the values of its hits.
PROBES = {
    "integers": ("integers $params global", [
        dict(a=-1, b=65535, c=-3, d=1 << 40, text="hello", f=6, g=7, h=8, ninth=-9, tenth=10,
             **{"global": 77})]),
    "words": ("integers c=$arg3:s32 tenth=$arg10:s64 d=%x3:u64 f=%w5:u32 top=$stack0:s16 "
              "own=@in_thread:s32", [dict(c=-3, tenth=10, d=1 << 40, f=6, top=-9, own=88)]),
    "reals": ("reals $params", [
        dict(n=1, single=1.5, twice=2.25, quad=3.125, three=dict(x=4, y=5, z=6))]),
    "structs": ("structs $params", [
        dict(first=1, wide=2 << 64 | 3, two=dict(a=4, b=5), big=dict(words=[6, 7, 8, 9]))]),
    "line": (f"arguments.c:{LINE} doubled", [dict(doubled=42)]),
    "integer_result": ("integers%return $retval", [dict(retval=-5)]),
    "real_result": ("reals%return $retval", [dict(retval=4.5)]),
    "pair_result": ("structs%return $retval", [dict(retval=dict(a=5, b=6))]),
    "floats_result": ("scaled%return $retval", [dict(retval=dict(x=0.5, y=1, z=1.5))]),
    "large_result": ("filled%return word $retval", [dict(word=3, retval=dict(words=[3] * 4))]),
    "kept": ("factorial%return n", [dict(n=n) for n in (1, 2, 3)]),
    "kept_in_tail_calls": ("tail%return n=$arg1:s32", [dict(n=n) for n in (1, 2, 3)]),
    "tail_calls": ("tail%return $retval", [dict(retval=value) for value in (101, 102, 3)]),
    "recursion": ("factorial%return $retval", [dict(retval=value) for value in (1, 2, 6)]),
    "by_flags": ("loop_by_flags n=%x0:s64", [dict(n=3)]),
    "by_zero": ("loop_by_zero n=%x0:s64", [dict(n=4)]),
    "by_bit": ("loop_by_bit n=%x0:s64", [dict(n=5)]),
}

# What clang leaves out of its debug information.
UNDESCRIBED = {("optimised", "integers"): ["ninth"]}


def events_option(*texts):
    return " ".join(f"-e {shlex.quote(text)}" for text in texts)


def guest_script(folder):
    events = ["uprobe:libc:memmove from=$arg2:string size=$arg3:u64",
              "kprobe:do_faccessat dfd mode filename:ustring",
              "kprobe:do_faccessat%return mode $retval"]
    for build, options in BUILDS.items():
        compile_into(folder, ARGUMENTS, "-g", *SDT_HEADERS, *options).rename(folder / build)
        events += [f"uprobe:./{build}:{build}_{name}={text}" for name, (text, _) in PROBES.items()]
        events += [f"usdt:./{build}:test:plain arg1 arg2 arg3:string arg4",
                   f"usdt:./{build}:test:by_hand"]
    compile_into(folder, CHAINS, "-O2", "-g", "-pthread", "-fomit-frame-pointer")
    stacks = events_option("getppid", "uprobe:./chains:inner", "uprobe:./chains:inner%return")
    return f"""
        keep values $SPOOR -f --json -o values {events_option(*events)} \
            sh -c './plain && ./optimised'
        keep stacks $SPOOR -f -k --json -o stacks {stacks} ./chains
        keep ptrace $SPOOR --backend=ptrace -f -k --json -o ptrace -e getppid ./chains
    """


def hits(trace, name, program=None):
    return [event for event in trace.events if event.get("name", "").split(":")[-1] == name
            and program in (None, event["comm"])]


def values(guest, name, program):
    return [event["args"] for event in hits(guest.result("values"), name, program)]


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("name", PROBES)
def test_values(guest, build, name):
    found = hits(guest.result("values"), f"{build}_{name}")
    expected = [{**hit, **dict.fromkeys(UNDESCRIBED.get((build, name), ()))}
                for hit in PROBES[name][1]]
    assert [event["args"] for event in found] == expected


@pytest.mark.parametrize("build", BUILDS)
def test_usdt(guest, build):
    assert values(guest, "plain", build) == [dict(arg1=-2, arg2=42, arg3="text", arg4=-7)]
    assert values(guest, "by_hand", build) == [
        dict(arg1=12, arg2=0.75, arg3=-1, arg4=0)]


def test_ifunc_in_a_library(guest):
    assert values(guest, "memmove", "plain").count({"from": "copy me", "size": 7}) == 1


def test_kernel_probe(guest):
    assert values(guest, "do_faccessat", "plain") == [
        dict(dfd=-100, mode=4, filename="/etc/ld.so.preload")]
    assert values(guest, "do_faccessat__return", "plain") == [dict(mode=4, retval=-2)]


def own_frames(event):
    return [frame["symbol"] for frame in event["stack"] if frame["object"].endswith("/chains")]


@pytest.mark.parametrize("run, name", [("stacks", "getppid"), ("stacks", "inner"),
                                       ("stacks", "inner__return"), ("ptrace", "getppid")])
def test_backtraces(guest, run, name):
    events = hits(guest.result(run), name)
    calls = ["inner", "middle", "outer"]
    in_handler = [*calls, "handler", "interrupted", "main", "_start"]
    assert [own_frames(event) for event in events] == [
        [*calls, "main", "_start"], [*calls, "in_thread"], in_handler, in_handler]
    assert not any("stack_cut" in event for event in events)
