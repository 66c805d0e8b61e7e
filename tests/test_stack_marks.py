"""A backtrace says where it may lack a caller, and shows nothing of spoor's own."""

import re
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.live import stopped
from support.locations import TESTS
from support.processes import close_input, finish, read_line
from support.programs import built_once
from support.trace_data import events, record, report

host_only = pytest.mark.host_only

GAP = "[callers may be missing]"


def gaps_program():
    source = TESTS / "stacks/gaps.c"
    return built_once("gaps", ["gcc", "-O2", "-g", "-fno-omit-frame-pointer", source], [source])


def stacks_by_label(traced):
    calls = [event for event in traced if event["kind"] == "syscall"]
    Path(f"/tmp/perf-{calls[0]['pid']}.map").unlink(missing_ok=True)
    return {call["args"]["pathname"]: call["stack"] for call in calls}


def up_to_main(stack):
    symbols = [frame["symbol"] for frame in stack]
    return symbols[1:symbols.index("main") + 1]


def test_frame_pointers_are_mended_or_marked(spoor):
    stacks = stacks_by_label(
        spoor.trace("--call-graph=fp", "--json", "-e", "access", gaps_program()).events)
    assert up_to_main(stacks["near"]) == ["leaf", "frameless", "framed", "main"]
    assert up_to_main(stacks["far"]) == ["leaf", "large", "frameless", GAP, "main"]
    assert up_to_main(stacks["generated"]) == ["leaf", "old", GAP, "main"]
    assert stacks["far"][4] == {"ip": "0x0", "symbol": GAP, "object": None, "gap": True}


@host_only
def test_marks_reach_every_output(spoor):
    record(spoor, "-g", "-e", "access", gaps_program())
    stacks = stacks_by_label(events(spoor))
    assert up_to_main(stacks["far"]) == ["leaf", "large", "frameless", "framed", "main"]
    assert up_to_main(stacks["generated"]) == ["leaf", "old", GAP, "main"]
    assert up_to_main(stacks["own"]) == ["leaf", "own_convention", "calls_own_convention", "main"]
    assert [(f["symbol"], f["via"]) for stack in stacks.values() for f in stack if "via" in f] == [
        ("main", "jumps_on")]
    text = report(spoor)
    assert f"]\n > {GAP}\n" in text and "jumps_on" not in text
    folded = spoor.run("export", "--format=folded").stdout
    assert f";main;{GAP};old;leaf;" in folded and "jumps_on" not in folded


@host_only
def test_a_tail_call_has_a_line_of_its_own_among_source_lines(spoor):
    record(spoor, "-g", "--stack-trace=source", "-e", "access", gaps_program())
    stacks_by_label(events(spoor))
    lines = r"\(leaf\+.*\n > \[tail call in jumps_on\]\n > \S+\(main\+\S+ \S+ \S+gaps.c:\d+\n"
    assert re.search(lines, report(spoor))


@host_only
def test_a_nameless_cold_part_is_no_tail_call(spoor):
    source = TESTS / "stacks/cold.c"
    program = built_once("cold-stripped", ["gcc", "-O2", "-s", "-rdynamic", source], [source])
    callers = {call["args"]["pathname"]: [(f["symbol"], f.get("via")) for f in call["stack"][1:3]]
               for call in spoor.trace("-k", "--json", "-e", "access", program).events
               if call["kind"] == "syscall"}
    assert callers["cold"] == [(None, None), ("main", None)]
    assert callers["tail"] == [(None, None), ("main", "jumps_on")]


@host_only
def test_a_jvm_that_keeps_frame_pointers_is_believed(spoor, start):
    log = Path("log")
    tracer = start(spoor.executable, "-k", "-o", log, "-e", "access", gaps_program(),
                   "-XX:+PreserveFramePointer", stdin=subprocess.PIPE)
    processes.wait_until(lambda: log.exists() and "(old+" in log.read_text(), "the stack is shown")
    close_input(tracer)
    assert finish(tracer).returncode == 0
    Path(re.search(r"/tmp/perf-\d+.map", log.read_text())[0]).unlink()
    assert GAP not in log.read_text()


@host_only
def test_a_large_file_without_tables_is_read_where_frame_pointers_are_in_doubt(spoor):
    source = TESTS / "stacks/large.c"
    program = built_once("large", ["gcc", "-O2", "-fno-omit-frame-pointer",
                                   "-fno-asynchronous-unwind-tables", source], [source])
    stacks = stacks_by_label(spoor.trace("-k", "--json", "-e", "access", program).events)
    assert up_to_main(stacks["framed"]) == ["leaf", "many_calls", "main"]
    assert up_to_main(stacks["direct"]) == ["leaf", "frameless", "calls_directly", "main"]
    assert up_to_main(stacks["indirect"]) == ["leaf", "long_frameless", "calls_indirectly", "main"]
    processes.run(["strip", "-o", "stripped", program])
    stripped = stacks_by_label(spoor.trace("-k", "--json", "-e", "access", "./stripped").events)
    for label, stack in stacks.items():
        assert [f["object_offset"] for f in stripped[label]] == [f["object_offset"] for f in stack]


@host_only
def test_a_name_that_may_have_come_after_the_event_says_so(spoor, start):
    tracer = start(spoor.executable, "-k", "-o", "log", "-e", "access", gaps_program(), "waits",
                   stdin=subprocess.PIPE)
    assert read_line(tracer.stdout) == "ready\n"
    with stopped(tracer):
        close_input(tracer)
        assert read_line(tracer.stdout) == "done\n"
    assert finish(tracer).returncode == 0
    line, = [line for line in Path("log").read_text().splitlines() if "/tmp/perf-" in line]
    Path(line[3:line.index("(")]).unlink()
    assert "(new [or earlier code at this address]+0x6)" in line


@host_only
@pytest.mark.parametrize("flags", [
    ["--backend=ptrace"], ["--call-graph=fp"],
    ["-e", "all", "-e", "cpu-clock", "-e", "faults", "-e", "kmem:mm_page_alloc"]], ids=str)
def test_the_first_execve_has_no_frames_of_spoors(spoor, flags):
    traced = spoor.trace("-k", "--json", *flags, "env", "true").events
    first, second = [event for event in traced
                     if event.get("name") == "execve" and not event.get("error")]
    assert "stack" not in first and "stack_cut" not in first
    assert Path(second["stack"][-1]["object"]).name == "env"
    assert [frame for event in traced for frame in event.get("stack", [])
            if frame["object"] == str(Path(spoor.executable).resolve())] == []


@pytest.mark.guest_only
def test_the_kernels_limit_on_its_own_frames_is_marked(spoor):
    limit = Path("/proc/sys/kernel/perf_event_max_stack")
    usual = limit.read_text()
    processes.wait_until(lambda: processes.run(["sh", "-c", f"echo 6 >{limit}"]).returncode == 0,
                         "no tracer holds the limit")
    try:
        traced = spoor.trace("-k", "--json", "-e", "signal:signal_generate", "sh", "-c",
                             "kill -CONT $$").events
    finally:
        processes.wait_until(
            lambda: processes.run(["sh", "-c", f"echo {usual.strip()} >{limit}"]).returncode == 0,
            "the limit is restored")
    stack = next(event["stack"] for event in traced if event["kind"] == "tracepoint")
    first = next(index for index, frame in enumerate(stack) if not frame.get("kernel"))
    assert stack[first]["symbol"] == GAP and stack[first + 1]["symbol"] == "kill"
