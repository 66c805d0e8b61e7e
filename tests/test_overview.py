"""spoor summary agrees with the events of a recording, and with what the programs really did."""

import math
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.live import stopped, wait_for_line
from support.overview import AWKWARD, STATES, by_name, output_of, summary
from support.processes import finish
from support.programs import program
from support.terminal import shown_on_terminal
from support.trace_data import events, record

MS = 1_000_000
host_only = pytest.mark.host_only


def lacks_a_switch(recorded, tid):
    """Some kernels do not report a switch away from certain threads of their own."""
    names = Counter(e.get("name") for e in recorded if e["tid"] == tid)
    return names["sched:switch_in"] <= names["sched:switch_out"]


def test_sleeps_and_spins_add_up_to_each_threads_lifetime(spoor):
    said = output_of(spoor, "record", program("known_times")).splitlines()
    threads = {thread["comm"]: thread for thread in summary(spoor)["threads"]}
    scheduling = events(spoor, "--sched")
    exits = {e["tid"]: e["time"] for e in scheduling if e["kind"] == "exit"}

    assert len(said) == 4
    for name, *numbers in map(str.split, said):
        tid, made, start, end, cpu_time = map(int, numbers)
        thread = threads[name]
        assert thread["tid"] == tid and made <= thread["start"] <= start and end <= exits[tid]
        assert sum(thread[state] for state in STATES) == exits[tid] - thread["start"]
        assert thread["lifetime"] == exits[tid] - thread["start"]
        assert thread["unknown"] == 0 or lacks_a_switch(scheduling, tid)
        assert sum(thread["blocked_in"].values()) == thread["blocked"]
        if name in ("spinner", "rival"):
            assert thread["running"] + thread["unknown"] >= 0.95 * cpu_time >= 57 * MS
            assert "clock_gettime" not in thread["blocked_in"]

    # A thread may lose its CPU between setting its timer and falling asleep.
    sleeper = threads["sleeper"]
    slept = sleeper["blocked_in"]["clock_nanosleep"]
    assert 60 * MS - sleeper["waiting"] - sleeper["running"] - sleeper["unknown"] <= slept
    assert slept <= sleeper["in_calls"]["clock_nanosleep"]
    assert threads["reader"]["blocked_in"]["read"] > 0
    assert threads["spinner"]["waiting"] + threads["rival"]["waiting"] >= 50 * MS


@host_only
def test_calls_errors_faults_and_slowest_are_those_of_the_report(spoor):
    record(spoor, "sh", "-c", "ls -l /usr/bin missing > list; sleep 0.01")
    recorded, found = events(spoor, "--faults"), summary(spoor)
    calls = [e for e in recorded if e["kind"] == "syscall"]

    assert {row["name"]: row["count"] for row in found["calls"]} == Counter(
        call["name"] for call in calls)
    for row in found["calls"]:
        own = [call for call in calls if call["name"] == row["name"]]
        assert row["errors"] == sum("error" in call for call in own)
        assert row.get("estimated", False) == (row["count"] > 1024)
        if "partial" not in row:
            times = sorted(call["duration"] for call in own)
            assert (row["total"], row["max"]) == (sum(times), times[-1])
            for percent in 50, 99:
                assert row[f"p{percent}"] == pytest.approx(
                    times[math.ceil(len(times) * percent / 100) - 1], rel=0.004)
    totals = [row["total"] for row in found["calls"]]
    assert totals == sorted(totals, reverse=True)

    errors = Counter((call["error"], call["name"]) for call in calls if "error" in call)
    assert {(row["error"], row["call"]): row["count"] for row in found["errors"]} == errors
    assert all(re.match(rf"{r['call']}\(.* {r['error']} ", r["example"]) for r in found["errors"])
    faults = Counter(e["args"].get("file") for e in recorded if e["kind"] == "fault")
    assert found["totals"]["faults"] == faults.total()
    assert {row["name"]: row["minor"] + row["major"] for row in found["faults"]
            if row["name"].startswith("/")} == {name: n for name, n in faults.items() if name}
    finished = [row["duration"] for row in found["slowest"] if not row["name"].startswith("exit")]
    durations = sorted((e.get("duration", 0) for e in recorded), reverse=True)
    assert finished == durations[:len(finished)]


@host_only
def test_bytes_count_for_the_right_file_in_the_right_direction(spoor):
    port = output_of(spoor, "record", program("moving_bytes")).strip()
    files = by_name(summary(spoor)["files"])

    def moved(pattern):
        row, = [row for name, row in files.items() if re.search(pattern, name)]
        return row["read"], row["written"]

    assert moved("/source$") == (7 + 20 + 400 + 50, 1300)
    assert moved("/target$") == (0, 420)
    assert moved("/later$") == (0, 9)
    assert moved(rf"^UDP:\[127.0.0.1:{port}\]$") == (38, 0)
    assert moved(rf"^UDP:\[127.0.0.1:\d+->127.0.0.1:{port}\]$") == (0, 38)
    assert [(row["written"], row["writer"]) for row in files.values() if row["read"] == 50] == [
        (50, "moving_bytes")]
    assert files[f"{Path.cwd()}/later"]["calls"] == 2


@host_only
def test_io_uring_operations_count_for_their_files(spoor):
    record(spoor, program("uring"), "files")
    operations = [e for e in events(spoor, "-y") if e["kind"] == "uring"]
    found = summary(spoor)

    assert {row["name"]: row["count"] for row in found["calls"] if row["kind"] == "uring"} == (
        Counter(f"uring {operation['name']}" for operation in operations))
    writes = [o for o in operations if o["name"].startswith("WRITE") and o["ret"] > 0]
    assert by_name(found["files"])[writes[0]["paths"]["fd"]]["written"] == sum(
        o["ret"] for o in writes if o.get("paths") == writes[0]["paths"])


@host_only
def test_more_files_than_the_table_holds_keep_their_sum_and_the_busiest(spoor):
    record(spoor, "-e", "write,pwrite64", program("moving_bytes"), "110000")
    found = summary(spoor)
    files = by_name(found["files"])
    assert len(files) < 100_000 and found["lost"]["events"] == 0
    assert files[f"{Path.cwd()}/busy"]["written"] == 11_000
    assert sum(row["written"] for row in files.values()) == 121_000


@host_only
def test_the_tree_shows_who_started_whom_and_how_they_ended(spoor):
    record(spoor, "sh", "-c", "sh -c 'sleep 0.05; exit 3'; sh -c 'kill $$'; true")
    outer, inner, sleep, killed = summary(spoor)["processes"]
    assert [row.get("ppid") for row in (inner, sleep, killed)] == [
        outer["pid"], inner["pid"], outer["pid"]]
    assert (inner["status"], sleep["command"], killed["signal"]) == (3, "sleep 0.05", "SIGTERM")
    assert re.search(rf"\n  {outer['pid']} sh .*\n    {inner['pid']} sh .*\[exit 3\].*\n"
                     rf"      {sleep['pid']} sleep 0.05 .*clock_nanosleep.*\n"
                     rf"    {killed['pid']} sh .*\[killed by SIGTERM\]",
                     output_of(spoor, "summary"))


@host_only
def test_a_call_that_ends_its_own_process_lasts_until_it_returned(spoor):
    record(spoor, "sh", "-c", "sh -c 'kill $$'; true")
    kill, = [e for e in events(spoor) if e.get("name") == "kill"]
    found = summary(spoor, "--full")
    assert by_name(found["calls"])["kill"]["total"] == kill["duration"]
    assert found["threads"][1]["in_calls"]["kill"] == kill["duration"]
    slow = by_name(found["slowest"])["kill"]
    assert (slow["time"], slow["duration"]) == (kill["time"], kill["duration"])


@host_only
def test_more_names_of_spans_than_the_table_holds_keep_their_count(spoor):
    record(spoor, program("many_span_names"), "4000")
    spans = by_name(summary(spoor)["spans"])
    assert 2000 < len(spans) < 3000 and spans["(others)"]["count"] > 1000
    assert sum(row["count"] for row in spans.values()) == 4000


@host_only
def test_many_processes_fold_into_one_screen_unless_all_are_asked_for(spoor):
    record(spoor, program("many_children"), "150")
    text = output_of(spoor, "summary")
    assert "301 processes" in text and "\n    300 x many_children " in text
    assert len(text.splitlines()) <= 50
    everything = output_of(spoor, "summary", "--full")
    assert len(re.findall(r"\n    \d+ many_children ", everything)) == 300
    assert len(summary(spoor, "--top=2")["calls"]) == 2


@host_only
def test_a_thread_that_executes_takes_over_its_process(spoor):
    record(spoor, "/usr/bin/python3", "-c", "import os, threading; "
           "threading.Thread(target=os.execv, args=('/bin/false', ['false', 'x'])).start(); "
           "threading.Event().wait()", status=1)
    found = summary(spoor)
    assert [(p["comm"], p["command"], p["status"]) for p in found["processes"]] == [
        ("false", "false x", 1)]
    assert found["totals"]["threads"] == 2


@host_only
def test_what_was_not_recorded_or_chosen_is_absent_and_not_zero(spoor):
    record(spoor, "-e", "openat", "ls")
    found, text = summary(spoor), output_of(spoor, "summary")
    assert "faults" not in found and "faults" not in found["totals"]
    assert not set(STATES) & found["threads"][0].keys() and found["threads"][0]["lifetime"] > 0
    assert "Not in this summary: some system calls, scheduling, page faults" in text
    assert "running" not in text

    record(spoor, "ls")
    chosen = summary(spoor, "-e", "close")
    assert [row["name"] for row in chosen["calls"]] == ["close"] and "faults" not in chosen


@host_only
def test_a_part_of_a_recording_has_only_the_time_within_it(spoor):
    record(spoor, "sleep", "0.1")
    whole = summary(spoor)
    nap, = [e for e in events(spoor) if e.get("name") == "clock_nanosleep"]
    start = nap["time"] - whole["trace_start"] + 10 * MS
    part = summary(spoor, f"--time={start}ns,{start + 50 * MS}ns")
    thread, = part["threads"]
    assert thread["lifetime"] == sum(thread[state] for state in STATES) == 50 * MS
    assert thread["in_calls"] == {"clock_nanosleep": 50 * MS}
    assert [(row["total"], row["partial"]) for row in part["calls"]] == [(50 * MS, 1)]


@host_only
def test_losses_are_counted_and_time_after_a_lost_switch_is_unknown(spoor, start):
    recorder = start(spoor.executable, "record", "--ring-size=64k", "/usr/bin/python3", "-c",
                     "import os, time; os.write(1, b'ready\\n'); os.read(0, 1)\n"
                     "for _ in range(2000): time.sleep(1e-6)\n"
                     "os.write(1, b'done\\n'); os.read(0, 1)", stdin=subprocess.PIPE)
    wait_for_line(recorder.stdout, "ready")
    with stopped(recorder):
        print(end="!", file=recorder.stdin, flush=True)
        wait_for_line(recorder.stdout, "done")
    finish(recorder)
    found = summary(spoor)
    thread, = found["threads"]
    assert found["lost"]["events"] > thread["lost"] > 1000
    assert thread["unknown"] > 0 and sum(thread[state] for state in STATES) == thread["lifetime"]
    text = output_of(spoor, "summary")
    assert f"{found['lost']['events']} events were lost" in text and " unknown " in text


@host_only
def test_spans_have_percentiles_and_the_slowest_say_where_their_time_went(spoor):
    record(spoor, program("timed_spans"), "name")
    found = summary(spoor)
    spans = by_name(found["spans"])
    requests = [e for e in events(spoor) if e["kind"] == "span" and e["name"] == "request"]
    times = sorted(request["duration"] for request in requests)

    assert [spans["request"][key] for key in ("count", "p50", "p99", "max")] == [
        5, times[2], times[4], times[4]]
    assert spans["never ended"] == {"name": "never ended", "count": 0, "unfinished": 1}
    slow, = [span for span in found["slowest_spans"] if span["time"] == requests[3]["time"]]
    assert sum(slow[state] for state in STATES) == slow["duration"] == requests[3]["duration"]
    assert slow["in_calls"].keys() == {"access", "mmap", "clock_nanosleep"}
    assert slow["in_calls"]["clock_nanosleep"] >= 30 * MS and slow["faults"] >= 32
    assert by_name(found["events"])["queue"] == {
        "name": "queue", "kind": "counter", "count": 5, "min": 1, "max": 5, "last": 1}
    assert re.search(r" request\n +running .*, blocked .*\n +in calls: .*clock_nanosleep .* faults",
                     output_of(spoor, "summary", "--top=10"))


@host_only
def test_points_are_counted_and_any_two_make_spans(spoor):
    record(spoor, "-e", "raw_syscalls:*", "-e", "cpu-clock", program("known_times"))
    hits = Counter(e["name"] for e in events(spoor) if e["kind"] in ("tracepoint", "sample"))
    pair = "raw_syscalls:sys_enter,raw_syscalls:sys_exit"
    found = summary(spoor, "--span", pair)

    assert {row["name"]: row["count"] for row in found["events"]} == hits
    assert sum(row["count"] for row in found["functions"]) == hits["cpu-clock"]
    assert "spin" in by_name(found["functions"])
    assert by_name(found["spans"])[pair]["max"] >= 20 * MS


@host_only
def test_names_from_the_program_cannot_act_on_a_terminal(spoor):
    record(spoor, program("timed_spans"), AWKWARD)
    text, found = output_of(spoor, "summary", "--full"), summary(spoor)
    assert re.fullmatch(r"[ -~\n]*", text) and text.count(r"<script>\33[31m;\n end") >= 3
    assert AWKWARD in by_name(found["spans"])
    assert by_name(found["files"])[f"{Path.cwd()}/{AWKWARD}"]["written"] == 4


@host_only
def test_lines_fit_the_terminal_and_long_paths_keep_their_ends(spoor):
    record(spoor, "sh", "-c", f"echo text > {'long' * 30}-name")
    shown = shown_on_terminal(["sh", "-c", 'stty cols 80 <&2; "$0" summary >&2', spoor.executable])
    text = shown.decode().replace("\x1b[1m", "").replace("\x1b[0m", "")
    assert max(map(len, text.splitlines())) == 80 and b"\x1b[1mCalls by" in shown
    assert re.search(r"5 B  /\S+\.\.\.\S+long-name\n", text)


@host_only
@pytest.mark.parametrize("arguments, complaint", [
    ([], "trace.data"), (["x.data"], "x.data"), (["--top=0"], "--top"),
    (["--format=html"], "--format")])
def test_mistakes_are_named(spoor, arguments, complaint):
    result = spoor.run("summary", *arguments)
    assert (result.returncode, result.stdout) == (1, "") and complaint in result.stderr
