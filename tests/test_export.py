"""The Trace Event JSON and the folded stacks of spoor export hold the events of the recording."""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from support import made_recordings as made
from support import processes
from support.overview import (AWKWARD, STATES, TOUCHING_SPANS, chrome_events, folded, output_of,
                              summary, touching_spans)
from support.programs import program
from support.trace_data import events, record

pytestmark = pytest.mark.host_only

STATE_TRACK = 10_000_000


def extent(event):
    start = round(event["ts"] * 1000)
    return start, start + round(event.get("dur", 0) * 1000)


def assert_nested_in_doubles(slices):
    """Each moment is one number, however a viewer gets there and wherever it puts its 0."""
    for origin in 0, min(each["ts"] for each in slices):
        numbers = defaultdict(set)
        for each in slices:
            start, end = extent(each)
            numbers[start].add(each["ts"] - origin)
            numbers[end].add(each["ts"] - origin + each["dur"])
        assert all(len(found) == 1 for found in numbers.values())


def slices_by_track(trace):
    """Viewers drop slices that overlap without nesting, so this checks that none does."""
    tracks = defaultdict(list)
    for event in trace:
        if event["ph"] == "X":
            tracks[event["tid"]].append(event)
    for slices in tracks.values():
        ends = []
        for start, end in sorted(map(extent, slices), key=lambda times: (times[0], -times[1])):
            ends = [outer for outer in ends if outer > start]
            assert not ends or end <= ends[-1]
            ends.append(end)
        assert_nested_in_doubles(slices)
    return tracks


def test_chrome_has_each_threads_calls_states_and_wakeups(spoor):
    record(spoor, program("known_times"))
    trace, found = chrome_events(spoor), summary(spoor)
    tracks = slices_by_track(trace)
    names = {e["tid"]: e["args"]["name"] for e in trace if e["name"] == "thread_name"}

    calls = {(e["tid"], e["name"], *extent(e)) for e in trace if e.get("cat") == "syscall"}
    for call in events(spoor):
        if call["kind"] == "syscall" and "duration" in call:
            start = call["time"] - found["trace_start"]
            assert (call["tid"], call["name"], start, start + call["duration"]) in calls
    for thread in found["threads"]:
        times = Counter()
        for state in tracks[thread["tid"] + STATE_TRACK]:
            times[state["name"].split()[0]] += extent(state)[1] - extent(state)[0]
        assert times == Counter({name: thread[name] for name in STATES})
        assert names[thread["tid"]] == thread["comm"]

    # Some kernels do not report every switch.
    partly_unknown = {row["tid"] + STATE_TRACK for row in found["threads"] if row["unknown"]}
    arrows = defaultdict(list)
    for end in (e for e in trace if e["ph"] in "sf"):
        arrows[end["id"]].append(names[end["tid"]])
        assert end["tid"] in partly_unknown or any(
            state["name"] == "running" and extent(state)[0] <= extent(end)[0] <= extent(state)[1]
            for state in tracks[end["tid"]])
    assert ["sleeper (state)", "reader (state)"] in arrows.values()


def test_chrome_has_spans_marks_and_counters_with_their_exact_names(spoor):
    record(spoor, program("timed_spans"), AWKWARD)
    trace = chrome_events(spoor)
    tracks = slices_by_track(trace)

    assert Counter(e["name"] for e in tracks[min(tracks)] if e["cat"] == "span") == {
        "request": 5, "parse": 5, AWKWARD: 1, "never ended": 1}
    assert [(e["ph"], e["name"]) for e in trace if e.get("cat") == "mark"] == [("i", AWKWARD)]
    assert [e["args"]["value"] for e in trace if e["ph"] == "C"] == [5, 4, 3, 2, 1]
    write, = [e["args"] for e in trace if e["name"] == "write"]
    assert (write["buf"], write["ret"]) == ("text", 4)
    assert write["paths"]["fd"] == f"{Path.cwd()}/{AWKWARD}"


def test_chrome_keeps_apart_what_does_not_nest(spoor):
    record(spoor, "-e", "all", "-e", "uring", "-e", "raw_syscalls:*", program("uring"), "files")
    trace = chrome_events(spoor, "--span", "raw_syscalls:sys_exit,raw_syscalls:sys_enter")
    slices_by_track(trace)
    assert any(e.get("cat") == "span" for e in trace)
    phases = Counter(e["ph"] for e in trace if e.get("cat") == "uring")
    count = sum(e["kind"] == "uring" for e in events(spoor))
    assert phases == {"b": count, "e": count}


def test_chrome_marks_a_call_that_was_under_way(spoor):
    record(spoor, "-e", "clock_nanosleep", "sleep", "0.05")
    whole, = [e for e in chrome_events(spoor) if e.get("cat") == "syscall"]
    middle = f"{int(whole['ts'] + whole['dur'] / 2)}us,"
    rest, = [e for e in chrome_events(spoor, "--time", middle) if e.get("cat") == "syscall"]
    assert rest["args"]["entry_unseen"] and "entry_unseen" not in whole["args"]


@pytest.mark.parametrize("days", [0, 1, 45])
def test_chrome_slices_that_touch_do_not_overlap(spoor, days):
    moments = touching_spans(days * 86_400 * 10**9)
    slices, = slices_by_track(chrome_events(spoor, *TOUCHING_SPANS)).values()
    assert sorted(map(extent, slices)) == sorted(moments)


def test_folded_stacks_are_weighed_by_count_time_or_a_field(spoor):
    record(spoor, "-g", "-e", "write,writev", program("moving_bytes"))
    calls = [e for e in events(spoor) if e["kind"] == "syscall"]

    for weight, of in (("count", lambda call: 1), ("time", lambda call: call["duration"]),
                       ("ret", lambda call: call["ret"]),
                       ("common_duration", lambda call: call["duration"]),
                       ("iovcnt", lambda call: call["args"].get("iovcnt", 0))):
        stacks = folded(spoor, f"--weight={weight}")
        assert sum(stacks.values()) == sum(map(of, calls))
    stack, = [stack for stack, size in folded(spoor, "--weight=ret").items() if size == 300]
    assert (stack[0], stack[-1]) == ("moving_bytes", "writev")
    assert stack.index("_start") < stack.index("main")


def test_folded_stacks_weigh_the_bytes_of_malloc(spoor):
    record(spoor, "-g", "-e", "uprobe:libc:malloc bytes", "ls", "/")
    total = sum(e["args"]["bytes"] for e in events(spoor) if e["kind"] == "probe")
    assert sum(folded(spoor, "--weight=bytes").values()) == total > 0


def test_folded_time_counts_once_within_spans_and_names_stay_one_frame(spoor):
    record(spoor, program("timed_spans"), AWKWARD)
    stacks = folded(spoor, "--weight=time")
    requests = [e for e in events(spoor) if e["kind"] == "span" and e["name"] == "request"]
    assert sum(time for stack, time in stacks.items() if stack[1] == "request") == sum(
        request["duration"] for request in requests)
    assert ("timed_spans", "request", "parse", "access") in stacks
    escaped = AWKWARD.replace("\x1b", r"\x1b").replace(";", r"\x3b").replace("\n", r"\x0a")
    assert ("timed_spans", escaped, "write") in stacks


@pytest.mark.parametrize("name, frame", [
    ("обработчик".encode()[:15], r"обработ\xd1"),
    (b"\xff\xc0\x80\xed\xa0\x80", r"\xff\xc0\x80\xed\xa0\x80"),
    ("a\u2028\x85\uffff\r;\x7f".encode(), r"a\xe2\x80\xa8\xc2\x85\xef\xbf\xbf\x0d\x3b\x7f")])
def test_every_overview_is_utf8_whatever_the_names(spoor, name, frame):
    """It is that of the thread, the program, a function, a file, a mark and a span."""
    path = os.fsdecode(b"bin/" + name)
    os.mkdir("bin")
    assert processes.run(["objcopy", "--redefine-sym", "main=" + os.fsdecode(name),
                          program("timed_spans"), path]).returncode == 0
    record(spoor, "-g", path, os.fsdecode(name))
    for arguments in (["summary"], ["summary", "--json"], ["export", "--format=chrome"],
                      ["export", "--format=folded"], ["export", "--format=html"]):
        with open("out", "wb") as out:
            assert spoor.run(*arguments, stdout=out).returncode == 0
        assert not re.search("[\0-\t\v-\x1f\x7f-\x9f]", Path("out").read_bytes().decode())
    stacks = folded(spoor)
    assert any(stack[:2] == (frame, frame) and stack[-1] == "write" and frame in stack[2:]
               for stack in stacks)


def test_so_is_a_warning_that_quotes_a_name(spoor):
    warning, only_marks = made.piece(8, 0, b"of \xd0\xbe\xd1 and \xff"), 4
    Path("trace.data").write_bytes(made.packed(
        [made.task_record(made.LOSS, bytes(16) + warning, flags=only_marks)]))
    assert "Warning: of \u043e? and ?." in output_of(spoor, "summary")


def test_a_folded_line_ends_in_one_number(spoor):
    record(spoor, program("timed_spans"), "job 5")
    assert {("timed_spans", r"job\x205"), ("timed_spans", "job 5", "write")} <= set(folded(spoor))


def test_folded_time_off_the_cpu(spoor):
    record(spoor, "-g", "-e", "sched", "sleep", "0.05")
    stacks = folded(spoor, "--weight=time")
    assert sum(time for stack, time in stacks.items() if "nanosleep" in str(stack)) >= 25_000_000


def test_perf_data_is_an_input_too(spoor):
    result = processes.run(["perf", "record", "-o", "perf.data", "-g", "-e", "cpu-clock",
                            program("known_times")])
    assert result.returncode == 0, result.stderr
    samples = processes.run(["perf", "script", "-i", "perf.data", "-GF", "comm"]).stdout.split()
    counts = Counter()
    for stack, count in folded(spoor).items():
        counts[stack[0]] += count
    assert counts == Counter(samples)
    assert sum(e.get("cat") == "sample" for e in chrome_events(spoor)) == len(samples)
    assert [row["count"] for row in summary(spoor)["events"]] == [len(samples)]


def test_mistakes_are_named_and_harm_no_file(spoor):
    data = record(spoor, "true").read_bytes()
    for arguments, complaint in (
            (["-o", "out"], "give --format=chrome, folded or html"),
            (["--format=svg"], "--format"),
            (["-o", "out.html", "--span", "open"], "bad span 'open'"),
            (["-o", "out.html", "--weight=time"], "only for --format=folded"),
            (["--format=html", "-o", "./trace.data"], "is the recording itself"),
            (["-o", "missing/out.json"], "cannot write to 'missing/out.json'"),
            (["--format=html", "-o", "/dev/full"], "No space left"),
            (["-o", "out.json", "-i", "missing"], "missing"),
            (["--format=folded", "--weight=bites"], "one of: count, time, ret")):
        result = spoor.run("export", *arguments)
        assert result.returncode == 1 and complaint in result.stderr
    assert [path.name for path in Path().iterdir()] == ["trace.data"]
    assert Path("trace.data").read_bytes() == data
    output_of(spoor, "export", "-o", "out.html")
    assert Path("out.html").read_text().startswith("<!DOCTYPE html>")
