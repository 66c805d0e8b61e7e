"""What may be missing and cannot be counted is in the stream, so every reader learns of it."""

import json
import subprocess

import pytest

from support import processes
from support.json_lines import parse_events
from support.live import wait_for_text
from support.programs import program

pytestmark = pytest.mark.host_only

OVERFLOW = ("3 io_uring completions overflowed the program's own queue; "
            "their operations show no result")


@pytest.fixture
def recorded(spoor):
    result = spoor.run("record", "-q", program("uring"), "overflowing")
    assert result.stderr == f"spoor: {OVERFLOW}\n"


@pytest.mark.parametrize("command, shown", [
    (["report"], f"warning: {OVERFLOW}\n"),
    (["report", "--format=strace", "-e", "openat", "--comm", "x"], f"=== warning: {OVERFLOW}\n"),
    (["summary"], f"\nWarning: {OVERFLOW}.\n"),
    (["export", "--format=chrome", "-o", "-"], f'"message":"{OVERFLOW}"'),
    (["export", "--format=folded", "-o", "-"], ""),
    (["export", "-o", "page.html"], ""),
    (["script"], ""),
])
def test_every_reader_is_told(spoor, recorded, command, shown):
    result = spoor.run(*command)
    assert result.returncode == 0 and shown in result.stdout
    assert result.stderr.count(f"spoor: warning: {OVERFLOW}\n") == 1


def test_in_json(spoor, recorded):
    events = parse_events(spoor.run("report", "--json").stdout.encode())
    assert [event["message"] for event in events if event["kind"] == "warning"] == [OVERFLOW]
    assert json.loads(spoor.run("summary", "--json").stdout)["warnings"] == [OVERFLOW]


def test_it_does_not_wait_for_the_end(spoor, start):
    start(spoor.executable, "-f", "-o", "log", "sh", "-c",
          f"{program('uring')} overflowing; read line", stdin=subprocess.PIPE)
    wait_for_text(f"=== warning: {OVERFLOW}\n")


def test_a_reader_that_starts_later_is_told(spoor, start):
    script = f"{program('uring')} overflowing; sleep 2.2; {program('crowd')} threads 1 200000"
    assert spoor.run("record", "sh", "-c", script).returncode == 0
    duration = json.loads(spoor.run("summary", "--json").stdout)["duration"]
    assert OVERFLOW in spoor.run("report", "--time", f"{duration // 10**6 - 5}ms,").stderr


def test_a_probe_that_was_never_armed(spoor):
    result = spoor.run("record", "-e", "uprobe:libnowhere\x1b.so:f", "true")
    assert result.returncode == 1
    for command in ["report"], ["summary"]:
        result = processes.run([spoor.executable, *command])
        assert "is called 'libnowhere" in result.stdout
        assert "\x1b" not in result.stdout + result.stderr
