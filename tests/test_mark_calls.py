"""Marks that need no header, and spans between any two events."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import trace_data
from support.json_lines import parse_events
from support.leftovers import helpers_of
from support.live import text_so_far, wait_for_line
from support.marks import marks_of, messages, of_kind
from support.processes import finish, wait_until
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


BACKENDS = pytest.mark.parametrize("backend", ["bpf", "ptrace"])


@BACKENDS
def test_marks_after_a_chroot(spoor, backend):
    os.makedirs("root/dev/shm")
    shutil.copy("/bin/busybox", "root/sh")
    script = """echo by file > $SPOOR_MARKER
                [ ! -e "/spoor-mark/B|1|a/b c" ]; [ ! -e /spoor-marks ]; [ ! -e "/spoor-mark/E|1" ]
                [ ! -e /spoor-mark/$(printf %0999d 7) ]"""
    found = marks_of(spoor, f"--backend={backend}", "chroot", "root", "/sh", "-ec", script)
    assert messages(found) == ["by file", f"{7:0999}"]
    assert [span["name"] for span in of_kind(found, "span")] == ["a/b c"]


@BACKENDS
def test_a_path_is_a_mark_in_a_running_process(spoor, start, backend):
    script = """import os, sys
print("ready", flush=True)
while not input(): pass
os.path.exists("/spoor-mark/one"); os.access("/spoor-mark/two", os.F_OK)"""
    target = start(*PYTHON, script, stdin=subprocess.PIPE)
    wait_for_line(target.stdout, "ready")
    tracer = start(spoor.executable, f"--backend={backend}", "--json", "-o", "log", "-e", "marks",
                   "-e", "read", "-p", target.pid)
    wait_until(lambda: print(file=target.stdin, flush=True) or '"read"' in text_so_far(),
               "it is traced")
    print("go", file=target.stdin, flush=True)
    assert finish(tracer).returncode == 0
    assert messages(parse_events(Path("log").read_bytes())) == ["one", "two"]


@host_only
@pytest.mark.parametrize("command, errors", [
    (lambda: [program("mark_prctl")], 0), (lambda: [program("marking"), "hello"], 0),
    (lambda: ["/bin/busybox", "sh", "-c", "[ ! -e /spoor-mark/x ]; [ ! -e /missing ]"], 1)])
def test_a_mark_is_not_an_error_in_the_summary(spoor, command, errors):
    trace_data.record(spoor, "-e", "marks,prctl,newfstatat", *command())
    assert sum("error" in event for event in trace_data.events(spoor)) > errors
    summary = json.loads(spoor.run("summary", "--json").stdout)
    assert sum(row["count"] for row in summary["errors"]) == errors
    assert "spoor-mark" not in str(summary["files"])


@BACKENDS
def test_a_copy_into_the_marker_is_a_lost_mark(spoor, backend):
    events = marks_of(spoor, f"--backend={backend}", *PYTHON, """import os
marker = os.open(os.environ["SPOOR_MARKER"], os.O_WRONLY)
os.sendfile(marker, os.open("/etc/passwd", os.O_RDONLY), 0, 10)
source, sink = os.pipe(); os.write(sink, b"text\\n"); os.splice(source, marker, 5)""")
    assert sum(event["count"] for event in of_kind(events, "lost")) == 2


@pytest.mark.parametrize("follow", [[], ["-f"]])
def test_a_writer_that_is_not_traced_is_warned_of(spoor, follow):
    trace = spoor.trace(*follow, "-e", "marks", "sh", "-c", "/bin/echo x > $SPOOR_MARKER; :")
    assert len(trace.matching("warning: marks are missing")) == (0 if follow else 1)


@BACKENDS
def test_a_writer_that_outlives_the_trace_is_not(spoor, backend):
    trace = spoor.trace(f"--backend={backend}", "--syscall-limit=1", "-e", "marks,getppid", *PYTHON,
                        """import os, time
marker = os.open(os.environ["SPOOR_MARKER"], os.O_WRONLY)
os.getppid()
while os.fstat(marker).st_nlink: os.write(marker, b"x\\n")""")
    assert "marks are missing" not in trace.stderr
