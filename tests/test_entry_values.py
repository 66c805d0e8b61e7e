"""At a return, a parameter has the value that it had at the entry."""

import subprocess

import pytest

from support import processes
from support.live import INTERRUPTIBLE
from support.uprobes import built, events_so_far, has_begun, hits
from support.values import GONE, UNREADABLE, marked

DOUBLING = {
    "recurse": range(21),
    "tail": [4, 5],
    "loops": [6],
    "interrupted": [1, 2],
    "abandoned": [3, 6],
    "yields": [1, 2],
    "twice": [4, 5, 7, *range(1000, 1400)],
}


def kept(compiler="g++", *flags):
    return built("kept.cc", "-pthread", *flags, compiler=compiler)


def returns(spoor, binary, probes, *arguments, options=()):
    events = [word for name, values in probes.items()
              for word in ("-e", f"uprobe:{binary}:{name}%return {values}")]
    found = spoor.trace("-f", "--json", *events, *options, binary, *arguments).events
    return {name: [marked(hit) for hit in hits(found, f":{name}__return")] for name in probes}


@pytest.mark.parametrize("mode", ["g++", pytest.param("clang++ -O0 -fstandalone-debug",
                                                      marks=pytest.mark.host_only)])
def test_each_return_has_its_own_parameters(spoor, mode):
    found = returns(spoor, kept(*mode.split()), {
        **dict.fromkeys(DOUBLING, "n $retval"),
        "many": "$params word=$arg1:s64 seventh=$arg7:s64",
        "consumes": "$params",
        "pin": "n $retval",
    })
    for name, numbers in DOUBLING.items():
        pairs = sorted((hit["n"], hit["retval"]) for hit in found[name])
        assert pairs == [(n, 2 * n) for n in numbers], name
    assert found["many"] == [{
        "n": 7, "into": "after", "real": 1.5, "two": {"weight": 0.25, "count": -3},
        "big": {"words": [1, 2, 3, 4, 5]}, "e": 6, "f": 7, "g": 8, "on_stack": -9,
        "word": 7, "seventh": 1}]
    assert found["consumes"] == [{"kept": "one", "moved": GONE}]
    assert found["pin"] == [{"n": 4, "retval": {"number": 8}}]


def test_a_child_returns_with_the_parameters_of_its_parent(spoor):
    found = returns(spoor, kept(), {"forks": "n $retval"}, "fork")["forks"]
    assert sorted((hit["n"], hit["retval"]) for hit in found) == [
        (n, 2 * n) for n in (1, 1, 2, 2, 3, 3)]


@pytest.mark.host_only
def test_arguments_in_a_filter_without_debug_information(spoor):
    found = returns(spoor, kept("g++", "-g0"), {"twice": "n=$arg1:s64 $retval:s64"},
                    options=["--filter", "n == 1234"])
    assert found["twice"] == [{"n": 1234, "retval": 2468}]


@pytest.mark.host_only
def test_calls_that_a_full_table_has_lost_are_marked(spoor):
    found = returns(spoor, kept(), {"recurse": "n $retval"}, "30000")["recurse"]
    assert len(found) == 30001
    assert all(hit["n"] in (hit["retval"] // 2, UNREADABLE) for hit in found)
    assert found[0]["n"] == 0 and any(hit["n"] == UNREADABLE for hit in found)


def test_a_call_that_began_before_tracing_is_marked(spoor, start):
    target = start(kept(), "wait", stdin=subprocess.PIPE)
    assert processes.read_line(target.stdout) == "waiting\n"
    tracer = start(*INTERRUPTIBLE, spoor.executable, "--json", "-o", "log", "-p", str(target.pid),
                   "-e", f"uprobe:{kept()}:waits%return n $retval")
    processes.wait_until(lambda: has_begun(tracer), "the probe is armed")
    target.stdin.write("..")
    target.stdin.flush()
    processes.finish(tracer)
    assert [marked(hit) for hit in hits(events_so_far())] == [
        {"n": UNREADABLE, "retval": 2}, {"n": 2, "retval": 4}]


@pytest.mark.guest_only
def test_kernel_returns(spoor):
    """A glob of many functions gets kretprobes, and a single one fexit where there is that."""
    trace = spoor.trace("--json", "-e", "kprobe:ksys_write%return fd count $retval",
                        "-e", "kprobe:vfs_[wrgu]*%return count buf:ustring $retval",
                        "sh", "-c", "echo hello >/dev/null")
    assert [hit["args"] for hit in hits(trace.events, ":ksys_write__return")] == [
        {"fd": 1, "count": 6, "retval": 6}]
    [written] = [hit["args"] for hit in hits(trace.events, ":vfs_write__return")]
    assert (written["count"], written["buf"][:6], written["retval"]) == (6, "hello\n", 6)
