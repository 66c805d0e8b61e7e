"""Marks that are made with spoor/trace.h."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.json_lines import parse_events
from support.live import INTERRUPTIBLE, stopped, wait_for_line, wait_for_text
from support.marks import marks_of, messages, of_kind, request, start_on_request
from support.processes import wait_until
from support.programs import program

host_only = pytest.mark.host_only


@host_only  # a guest's clock cannot be read without a call
def test_marks_stand_between_the_calls_with_none_of_their_own(spoor):
    lines = spoor.trace(program("marking"), "hello").lines
    first = next(i for i, line in enumerate(lines) if "first" in line)
    shown = [re.sub(r"\d+\.\d{3} ms|, F_OK.*", "", line) for line in lines[first:]]
    assert shown == [
        'access("first"',
        '=== <"Hello World!">',
        'access("second"',
        '=== <begin "outer">',
        '=== <begin "inner">',
        r'=== <"before \"x\33\t größe">',
        '=== <end "inner" after >',
        '=== <"queue" = 9223372036854775807>',
        '=== <"load" = 0.25>',
        '=== <end "outer" after >',
        '=== <begin "never ended">',
        'access("third"',
        "exit_group(0) = ?",
        '=== <unfinished "never ended" after >',
        "+++ exited with 0 +++",
    ]


@host_only
def test_a_recording_has_marks_spans_and_counters(spoor):
    assert spoor.run("record", program("marking"), "hello").returncode == 0
    assert re.search(r' marking/\d+ <"Hello World!">$', spoor.run("report").stdout, re.M)
    events = parse_events(spoor.run("report", "--json").stdout.encode())
    assert [(mark["message"], mark.get("value")) for mark in of_kind(events, "mark")] == [
        ("Hello World!", None), ('before "x\033\t größe', None), ("queue", 2**63 - 1),
        ("load", 0.25)]
    inner, outer, unended = of_kind(events, "span")
    assert [(s["name"], s["depth"]) for s in (inner, outer)] == [("inner", 1), ("outer", 0)]
    assert outer["time"] <= inner["time"]
    assert inner["time"] + inner["duration"] <= outer["time"] + outer["duration"]
    assert unended["status"] == "unfinished" and "duration" not in unended


@host_only
@pytest.mark.parametrize("name", ["mark_formats", "mark_formats_i386"])
def test_formats_come_out_as_printf_has_them(spoor, name):
    trace = spoor.trace("--json", "-e", "marks", program(name))
    assert messages(trace.events) == trace.stdout.split("\0")[:-1]
    assert len(trace.events) > 600


@host_only
def test_4_kb_are_kept_and_more_is_marked_as_cut(spoor):
    events = marks_of(spoor, program("marking"), "sizes")
    assert messages(events) == ["x" * 4096] * 4 + [" " * 4096, "x" * 4096]
    assert [mark.get("cut") for mark in of_kind(events, "mark")] == [None] * 2 + [["message"]] * 4
    assert [(s["name"], s["cut"]) for s in of_kind(events, "span")] == [("x" * 4096, ["name"])]


@host_only
@pytest.mark.parametrize("wrapper", [
    [], ["unshare", "--fork", "--pid", "--mount", "--net", "--user", "--time", "--monotonic=5000"]])
def test_marks_merge_with_calls_in_order(spoor, wrapper):
    events = spoor.trace("--json", "-f", "-e", "lseek,marks", *wrapper, program("marking"),
                         "between_calls").events
    events = [e for e in events if e["kind"] == "mark" or e.get("args", {}).get("fd") == -1]
    assert [e.get("message") or e["args"]["offset"] for e in events] == [
        value for i in range(2000) for value in (i, str(i))]
    for call, mark in zip(events[::2], events[1::2]):
        assert (mark["tid"], mark["cpu"]) == (call["tid"], call["cpu"])
        assert mark["time"] >= call["time"] + call["duration"]


@host_only
def test_each_thread_has_its_own_marks_and_its_name_of_the_moment(spoor):
    marks = of_kind(marks_of(spoor, program("marking"), "threads"), "mark")
    tids = {mark["tid"] for mark in marks}
    assert len(tids) == 4
    assert [mark["time"] for mark in marks] == sorted(mark["time"] for mark in marks)
    for tid in tids:
        assert [(mark["comm"], mark["message"]) for mark in marks if mark["tid"] == tid] == [
            ("marking", "unnamed"), *((f"t{tid}", f"{tid} {i}") for i in range(3000))]


@host_only
def test_threads_that_end_make_room_for_others(spoor):
    trace = spoor.trace("-f", "-e", "marks", program("marking"), "many_threads")
    assert trace.text.count('<"in a thread">') == 5000


@host_only
def test_a_signal_handler_may_interrupt_a_mark(spoor):
    trace = spoor.trace("-e", "marks", "-e", "signal=none", program("marking"), "signals")
    made, handled = map(int, trace.stdout.split())
    assert handled > 0
    assert re.findall(r'<"main (\d+)">', trace.text) == [str(i) for i in range(made)]
    assert re.findall(r'<"handler (\d+) alarm">', trace.text) == [str(i) for i in range(handled)]


def test_marks_go_on_after_fork_and_exec_and_survive_sigkill(spoor):
    marks = of_kind(marks_of(spoor, program("marking"), "forks"), "mark")
    assert [mark["message"] for mark in marks] == [
        f"{text} {mark['pid']}"
        for text, mark in zip(["parent", "child", "last words", "parent"], marks, strict=True)]


@host_only
def test_a_child_that_is_not_traced_has_marks_off(spoor):
    trace = spoor.trace("--json", program("marking"), "forks")
    assert trace.stdout == "0\n"
    assert [text.split()[0] for text in messages(trace.events)] == ["parent", "parent"]


@host_only
def test_marks_need_no_file_and_no_descriptor(spoor):
    events = marks_of(spoor, "prlimit", "--nofile=20", program("marking"), "confined")
    assert messages(events) == ["confined", "in a thread"]


def attach(spoor, start, process, log):
    """Return spoor, once the process's marks are on."""
    tracer = start(*INTERRUPTIBLE, spoor.executable, "--json", "-o", log, "-e", "marks", "-p",
                   str(process.pid), stderr=subprocess.PIPE)
    wait_until(Path(log).exists, "spoor has begun")
    return tracer


@pytest.mark.parametrize("ending", [signal.SIGKILL, pytest.param(signal.SIGINT, marks=host_only)])
def test_marks_are_on_only_while_spoor_is_attached(spoor, start, ending):
    process = start_on_request(start)
    descriptors = os.listdir(f"/proc/{process.pid}/fd")
    assert request(process, 5) == 0
    for before in (0, 2):
        log = f"log{before}"
        tracer = attach(spoor, start, process, log)
        assert request(process, 2) == before + 2
        wait_for_text(f'"message":"{before + 1}"', log)
        assert os.listdir(f"/proc/{process.pid}/fd") == descriptors
        tracer.send_signal(ending)
        tracer.wait()
        assert request(process, 5) == before + 2
        assert messages(parse_events(Path(log).read_bytes())) == [str(before), str(before + 1)]


@host_only
def test_a_second_spoor_says_that_it_gets_no_marks(spoor, start):
    process = start_on_request(start)
    attach(spoor, start, process, "first")
    request(process, 1)
    second = attach(spoor, start, process, "second")
    process.stdin.close()
    assert "another spoor is reading them" in second.stderr.read()


@host_only
def test_a_full_buffer_is_counted_where_it_happened(spoor, start):
    tracer = start(spoor.executable, "--json", "-o", "log", "--ring-size=64k", "-e", "marks",
                   program("marking"), "on_request", stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    wait_for_line(tracer.stdout, "ready")
    with stopped(tracer):
        request(tracer, 60000)
    wait_for_text('"lost"')
    request(tracer, 10)
    tracer.stdin.close()
    assert "spoor: lost" in tracer.stderr.read()
    expected = 0
    for event in parse_events(Path("log").read_bytes())[:-1]:
        assert event["kind"] == "lost" or event["message"] == str(expected)
        expected += event.get("count", 1)
    assert expected == 60010


@host_only
def test_untraced_it_keeps_a_signal_that_is_not_spoors():
    script = """if 1:
        import os, signal, sys
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        os.kill(os.getpid(), signal.SIGCHLD)
        os.execv(sys.argv[1], sys.argv[1:])"""
    result = processes.run(["/usr/bin/python3", "-c", script, program("marking"), "pending"])
    assert result.stdout == "off, sent by itself\n"


@host_only
@pytest.mark.parametrize("damage, complaint", [
    ("truncate 0", "it overwrote their buffer"),
    ("loop 0", "it overwrote their buffer"),
    ("scribble 60", "it overwrote their buffer"),
    ("file victim", "not the one that spoor/trace.h makes"),
    ("version 0", "a newer spoor/trace.h"),
])
def test_nothing_in_the_buffer_is_trusted(spoor, damage, complaint):
    Path("victim").write_bytes(bytes(32 * 16384))
    trace = spoor.trace("--json", "-f", "-e", "marks,access", program("mark_vandal"),
                        *damage.split())
    assert complaint in trace.stderr
    assert trace.calls("access")[-1]["args"]["pathname"] == "end"
    assert Path("victim").read_bytes() == bytes(32 * 16384)
    marks = of_kind(trace.events, "mark")
    assert {mark["tid"] for mark in marks} <= {e["tid"] for e in of_kind(trace.events, "exit")}
    assert [mark["time"] for mark in marks] == sorted(mark["time"] for mark in marks)


@host_only
def test_a_stopped_spoor_does_not_hold_the_program_up(spoor, start):
    process = start_on_request(start)
    tracer = attach(spoor, start, process, "log")
    with stopped(tracer):
        assert request(process, 1000) == 1000
    wait_for_text('"999"')
    assert messages(parse_events(Path("log").read_bytes())) == [str(i) for i in range(1000)]


@pytest.mark.guest_only
@pytest.mark.parametrize("scope", [["--all"], ["--cgroup", "/marking"]])
def test_a_wide_scope_turns_marks_on(spoor, start, scope):
    process = start_on_request(start)
    Path("/sys/fs/cgroup/marking/inner").mkdir(parents=True, exist_ok=True)
    Path("/sys/fs/cgroup/marking/inner/cgroup.procs").write_text(str(process.pid))
    start(spoor.executable, "-o", "log", "-e", "marks", *scope)
    wait_until(Path("log").exists, "spoor has begun")
    assert request(process, 1) == 1
    wait_for_text('<"0">')
