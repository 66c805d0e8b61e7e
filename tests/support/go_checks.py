"""What is right for the programs in tests/go, on any processor."""

import re
from collections import Counter

from support.locations import TESTS

CALLS, BUSY, WITH_C = (TESTS / "go" / name for name in ("calls.go", "busy.go", "with_c.go"))
SWITCHED = "the program switched stacks here"
FIRST_FRAMES = {"runtime.goexit", "runtime.mstart", "runtime.rt0_go", "runtime.clone"}
SWITCHES = {"runtime.systemstack", "runtime.mcall", "runtime.morestack", "runtime.nanotime1",
            "gogo", "time.now", "runtime.walltime", "runtime.morestack_noctxt", "runtime.gogo",
            "runtime.vgetrandom1"}


def line_of(mark):
    return next(n for n, line in enumerate(CALLS.read_text().splitlines(), 1) if mark in line)


def names_of(event):
    return [(frame["symbol"] or "?").removesuffix(".abi0")
            for frame in event["stack"] if not frame.get("kernel")]


# The place and the number of hits of each probe on calls.go.
PROBES = {
    "method": ("main.(*T).Method", 3),
    "method_return": ("main.(*T).Method%return", 3),
    "glob": ("main.(*T).M*", 3),
    "by_value": ("main.T.Value", 3),
    "inlined": ("main.inlined", 6),
    "generic": ("main.Generic", 6),
    "as_in_tracebacks": ("main.Generic[...]%return", 6),
    "inlined_generic": ("main.Small", 3),
    "generic_method": ("main.(*Box).Get", 3),
    "like_a_coroutine": ("main.cleanup", 3),
    "growing": ("main.grow", 100),
    "growing_return": ("main.grow%return", 100),
    "closure": ("main.fault.func1", 1),
    "with_path": ("internal/cpu.Initialize", 1),
    "without_path": ("cpu.Initialize", 1),
    "behind_a_wrapper": ("runtime.osinit", 1),
    "assembly": ("runtime.exit", 1),
    "line": (f"calls.go:{line_of('// in Method')}", 3),
    "inlined_line": (f"calls.go:{line_of('// in inlined')}", 6),
    "relative_line": ("main.grow:3", 100),
}


def probe_options(program, places):
    return [word for name, place in places.items()
            for word in ("-e", f"uprobe:{program}:{name}={place}")]


def every_probe(program):
    return probe_options(program, {name: place for name, (place, _) in PROBES.items()})


def hit_counts(trace):
    return Counter(event["name"].split(":")[-1] for event in trace.events
                   if event.get("name", "").startswith("probe_"))


def check_hits(trace):
    assert hit_counts(trace) == {name: count for name, (_, count) in PROBES.items()}


def check_against_runtime_callers(trace):
    """For calls.go, with -kk."""
    printed = [part.splitlines() for part in trace.stderr.strip().split("\n\n")]
    calls = trace.calls("getppid")
    assert len(calls) == len(printed) == 3
    for call, expected in zip(calls, printed):
        frames = [f"{name} {frame['file']}:{frame['line']}"
                  for name, frame in zip(names_of(call), call["stack"])
                  # Go leaves these two wrappers out.
                  if name not in ("runtime.deferCallSave", "runtime.runOpenDeferFrame")]
        assert [name.split(".")[-1] for name in names_of(call)[:3]] == [
            "Syscall6", "RawSyscall6", "RawSyscall"]
        assert frames[3:] == [line for line in expected if not line.startswith("spoor:")]
        assert "stack_cut" not in call


def is_amid_change(event):
    """A sample may come while the kernel replaces the registers, or the whole stack."""
    symbols = [frame["symbol"] or "" for frame in event["stack"] if frame.get("kernel")]
    # On arm64, the code that enters a handler is inlined into do_notify_resume.
    return event["name"] == "cpu-clock" and (
        symbols[:1] == ["do_notify_resume"]
        or any(re.search("load_elf_binary|signal|sigreturn", symbol) for symbol in symbols))


def check_whole_or_marked(events):
    """For busy.go as ./app, with its calls and samples."""
    events = [event for event in events
              if any((frame["object"] or "").endswith("/app") for frame in event.get("stack", []))
              and event.get("stack_cut") not in ("the stack cannot be read",
                                                 "the buffer was too full")
              and not is_amid_change(event)]
    callers = {"main.leaf": "main.middle", "main.middle": "main.spin",
               "main.interrupt": "main.main"}
    seen = set()
    for event in events:
        names = names_of(event)
        if event.get("stack_cut"):
            assert (event["stack_cut"], names[-1]) in {(SWITCHED, name) for name in SWITCHES}, names
        else:
            assert names[-1] in FIRST_FRAMES or names[-1].startswith("_rt0_"), names
        for name, caller in zip(names, names[1:]):
            assert callers.get(name, caller) == caller, names
        seen |= {(event["name"], name) for name in names}
    # The last two are through a vfork() and through a signal's frame.
    assert seen >= {("cpu-clock", "main.leaf"), ("futex", "runtime.mcall"),
                    ("clone", "runtime.newosproc"),
                    ("clone", "main.startChild"), ("rt_sigreturn", "main.interrupt")}
