"""Marks that need no header, and spans between any two events."""

import re
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.leftovers import helpers_of
from support.live import wait_for_line
from support.marks import marks_of, messages, of_kind
from support.programs import program

host_only = pytest.mark.host_only
PYTHON = ["/usr/bin/python3", "-S", "-c"]


def test_prctl_35_is_a_mark_if_it_has_a_pointer(spoor):
    marks = of_kind(marks_of(spoor, program("mark_prctl")), "mark")
    assert messages(marks) == ["Hello World!", "cold", "only", "array", "x" * 4096, None]
    assert marks[-2]["cut"] == marks[-1]["unreadable"] == ["message"]


@host_only
def test_the_call_of_a_mark_is_shown_before_it(spoor):
    lines = spoor.trace(program("mark_prctl")).matching("prctl.PR_SET_MM|===")
    assert lines[0].startswith("prctl(") and lines[1] == '=== <"Hello World!">'


def test_a_line_to_the_marker_is_a_mark(spoor):
    script = """echo one > $SPOOR_MARKER; /bin/echo two >> $SPOOR_MARKER
                printf 'three\\n\\nno newline' > $SPOOR_MARKER; echo other > file
                echo 'B|1|work' > $SPOOR_MARKER; echo 'E|1' > $SPOOR_MARKER; echo $SPOOR_MARKER"""
    trace = spoor.trace("--json", "-f", "-e", "marks", "sh", "-c", script)
    assert messages(trace.events) == ["one", "two", "three", "", "no newline"]
    assert len({mark["pid"] for mark in of_kind(trace.events, "mark")}) == 2
    assert [span["name"] for span in of_kind(trace.events, "span")] == ["work"]
    assert not Path(trace.stdout.strip()).exists()


@host_only
def test_lines_may_be_split_among_writes_and_share_them(spoor):
    script = """if 1:
        import os
        marker = open(os.environ["SPOOR_MARKER"], "w")
        for i in range(3000):
            print("buffered", i, file=marker)
        marker.flush()
        os.write(marker.fileno(), b"in ")
        os.writev(marker.fileno(), [b"several", b"", b" parts\\nand", b" more\\n"])
        os.write(marker.fileno(), b"y" * 300000 + b"\\nC|1|a|b|-5\\nC|1|c|0.5\\nC|1|d|e\\nunended")
        os._exit(0)"""
    marks = of_kind(marks_of(spoor, *PYTHON, script), "mark")
    assert messages(marks) == [f"buffered {i}" for i in range(3000)] + [
        "in several parts", "and more", "y" * 4096, "a|b", "c", "C|1|d|e", "unended"]
    assert [mark.get("value") for mark in marks[-4:-1]] == [-5, 0.5, None]
    assert [i for i, mark in enumerate(marks) if "cut" in mark] == [3002]


@host_only
def test_another_user_can_write_to_the_marker(spoor):
    events = marks_of(spoor, "-u", "nobody", "sh", "-c", "echo mine > $SPOOR_MARKER")
    assert messages(events) == ["mine"]


@host_only
@pytest.mark.parametrize("options, is_set", [
    (["-o", "log"], False), (["record"], True), (["record", "-e", "openat"], False)])
def test_the_marker_is_set_only_when_asked_for_or_recorded(spoor, options, is_set):
    assert ("SPOOR_MARKER=" in spoor.run(*options, "env").stdout) == is_set


@host_only
def test_the_marker_of_a_killed_spoor_and_janitor_is_removed_by_the_next(spoor, start):
    tracer = start(spoor.executable, "-e", "marks", "sh", "-c", "echo $SPOOR_MARKER; read line",
                   stdin=subprocess.PIPE)
    marker = Path(wait_for_line(tracer.stdout, "marker").strip())
    marks_of(spoor, "true")
    assert marker.exists()
    janitor, = helpers_of(tracer.pid)
    os.kill(janitor, signal.SIGKILL)
    tracer.kill()
    tracer.wait()
    marks_of(spoor, "true")
    assert not marker.exists()


@pytest.mark.guest_only
def test_writes_to_trace_marker_are_marks_and_spans(spoor):
    Path("tracing").mkdir()
    script = """mount -t tracefs none tracing; exec 3> tracing/trace_marker
                exec "$0" --json -o log sh -c "$1" """
    marking = """echo inherited >&3; printf 'B|9|draw' >&3; printf 'C|9|frames|60' >&3
                 printf E >&3; echo opened > tracing/trace_marker; echo no > trace_marker"""
    subprocess.run(["unshare", "--mount", "sh", "-c", script, spoor.executable, marking],
                   check=True)
    assert re.findall(r'"kind":"(?:mark|span)",(.*?)(?:,"depth":0,"duration":\d+)?}',
                      Path("log").read_text()) == [
        '"message":"inherited"', '"message":"frames","value":60', '"name":"draw"',
        '"message":"opened"']


@host_only
def test_a_span_may_be_made_of_any_two_events(spoor):
    script = """if 1:
        import os, threading
        marker = os.open(os.environ["SPOOR_MARKER"], os.O_WRONLY)
        os.mkdir("a")
        os.write(marker, b"sent 1\\n")
        thread = threading.Thread(target=os.write, args=(marker, b"got 1\\n"))
        thread.start()
        thread.join()
        os.rmdir("a")
        os.mkdir("b")"""
    trace = spoor.trace("--json", "-f", "-e", "marks,mkdir,rmdir", "--span", "mkdir,rmdir",
                        "--span", "mark:sent *,mark:got *", "--span", "mkdir,typo", *PYTHON, script)
    sent, got = of_kind(trace.events, "mark")
    made, removed = trace.calls("mkdir")[0], trace.calls("rmdir")[0]
    spans = [s for s in of_kind(trace.events, "span") if "duration" in s]
    assert [(s["name"], s["tid"], s["time"], s["time"] + s["duration"]) for s in spans] == [
        ("mark:sent *,mark:got *", sent["tid"], sent["time"], got["time"]),
        ("mkdir,rmdir", made["tid"], made["time"], removed["time"] + removed["duration"])]
    assert [s["name"] for s in of_kind(trace.events, "span")].count("mkdir,rmdir") == 2
    assert "saw no event 'typo'" in trace.stderr


@host_only
def test_a_span_needs_two_events(spoor):
    result = spoor.run("--span", "openat", "true")
    assert result.returncode != 0 and "START,END" in result.stderr


@host_only
def test_a_loss_leaves_a_span_unfinished(spoor):
    script = """if 1:
        import os
        marker = os.open(os.environ["SPOOR_MARKER"], os.O_WRONLY)
        for text in b"B|1|outer\\n", b"B|1|inner\\n", b"x" * 2000000 + b"\\nE|1\\n", b"E|1\\n":
            os.write(marker, text)"""
    events = marks_of(spoor, *PYTHON, script)
    assert [(s["name"], s["status"]) for s in of_kind(events, "span")] == [
        ("inner", "unfinished"), ("outer", "unfinished")]
    assert len(of_kind(events, "lost")) == 1
