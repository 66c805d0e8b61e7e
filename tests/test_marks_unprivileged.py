"""Marks without root, which is without /proc/PID/map_files, and mostly without BPF."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import processes
from support.json_lines import parse_events
from support.live import wait_for_text
from support.marks import messages, of_kind, request, start_on_request
from support.processes import wait_until
from support.programs import program

pytestmark = pytest.mark.host_only
POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
ONLY_BPF = ["setpriv", "--bounding-set=-all,+bpf,+perfmon", "--inh-caps=-all"]


@pytest.mark.parametrize("wrapper", [POWERLESS, ONLY_BPF], ids=["ptrace", "bpf"])
def test_every_kind_of_mark_works(spoor, wrapper):
    script = '$0 forks; $1; printf "a line\\nunended" > $SPOOR_MARKER; exec $0 hello'
    events = spoor.trace("--json", "-f", "-e", "marks", "sh", "-c", script, program("marking"),
                         program("mark_prctl"), wrapper=wrapper).events
    assert [text and text[:5] for text in messages(events)] == [
        "paren", "child", "last ", "paren", "Hello", "cold", "only", "array", "xxxxx", None,
        "a lin", "unend", "Hello", "befor", "queue", "load"]
    assert [span["name"] for span in of_kind(events, "span")] == ["inner", "outer", "never ended"]


def test_another_user_records_marks(spoor):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o777)
        shutil.copy(spoor.executable, folder)
        shutil.copy(program("marking"), folder)
        result = processes.run(["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                                "./spoor", "record", "./marking", "threads"], cwd=folder)
        assert result.returncode == 0, result.stderr
        report = spoor.run("report", "--json", "-e", "marks", "-i", f"{folder}/trace.data")
    assert len(messages(parse_events(report.stdout.encode()))) == 4 * 3001


def test_attaching_leaves_no_descriptor_and_killing_turns_marks_off(spoor, start):
    process = start_on_request(start, POWERLESS)
    descriptors = os.listdir(f"/proc/{process.pid}/fd")
    tracer = start(*POWERLESS, spoor.executable, "-o", "log", "-e", "marks", "-p",
                   str(process.pid), stderr=subprocess.PIPE)
    wait_until(lambda: request(process, 1) == 1, "marks are on")
    wait_for_text('<"0">')
    assert os.listdir(f"/proc/{process.pid}/fd") == descriptors
    tracer.kill()
    tracer.wait()
    assert request(process, 1) == 1
    assert Path("log").read_text().count("===") == 1
