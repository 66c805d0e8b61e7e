"""spoor report: the timed layout and the filters."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import locations, processes
from support.trace_data import events, record, report
from support.tracer import Tracer

pytestmark = pytest.mark.host_only

SCRIPT = "cat missing; echo one > file; sleep 0.05; taskset -c 0 cat file; kill -WINCH $$"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    record(Tracer(locations.SPOOR, folder), "sh", "-c", SCRIPT, cwd=folder)
    return folder / "trace.data"


@pytest.fixture
def everything(spoor, recording):
    shutil.copy(recording, "trace.data")
    return events(spoor)


def calls(some):
    return [e for e in some if e["kind"] == "syscall"]


def test_timed_layout(spoor, everything):
    lines = report(spoor).splitlines()
    start = everything[0]["time"]
    assert len(lines) == len(everything)
    for line, event in zip(lines, everything):
        time, duration, thread = re.match(r"(.{10}) \((.{9,}?)\): (\S+) ", line).groups()
        assert float(time) == pytest.approx((event["time"] - start) / 1e6, abs=0.001)
        assert thread == f"{event['comm']}/{event['tid']}"
        if "duration" in event:
            assert float(duration[:-3]) == pytest.approx(event["duration"] / 1e6, abs=0.001)
    assert re.search(r'(?m)^ +\d+\.\d{3} \( *\d+\.\d{3} ms\): cat/\d+ openat\(AT_FDCWD, "missing", '
                     r'O_RDONLY\) = -1 ENOENT \(No such file or directory\)$', "\n".join(lines))


def test_threads_are_chosen(spoor, everything):
    pid = next(e["pid"] for e in everything if e["comm"] == "sleep")
    assert events(spoor, "--pid", pid) == [e for e in everything if e["pid"] == pid]
    assert events(spoor, "--tid", f"1,{pid}") == [e for e in everything if e["tid"] == pid]
    assert events(spoor, "--comm", "cat,sl*") == [e for e in everything
                                                  if e["comm"] in ("cat", "sleep")]
    assert events(spoor, "--comm", " cat , sl*") == events(spoor, "--comm", "cat,sl*")
    assert events(spoor, "--cpu", "0") == [e for e in everything if e["cpu"] == 0]
    assert events(spoor, "--cpu", "0-4095") == everything


def test_calls_are_chosen(spoor, everything, recording):
    made = calls(everything)
    assert calls(events(spoor, "-Z")) == [c for c in made if "error" in c]
    assert calls(events(spoor, "-e", "read,close")) == [c for c in made
                                                        if c["name"] in ("read", "close")]
    assert calls(events(spoor, "--duration", "40")) == [c for c in made
                                                        if c.get("duration", 0) >= 40e6]
    assert not [e for e in events(spoor, "-e", "signal=none") if e["kind"] == "signal"]
    on_file = calls(events(spoor, "-P", recording.parent / "file", "-e", "write,read"))
    assert [(c["name"], c["args"]["buf"]) for c in on_file][:2] == [
        ("write", "one\n"), ("read", "one\n")]


@pytest.mark.parametrize("times, first, last", [
    ("2,30", 2, 30), (",3.5", 0, 3.5), ("0.04s,", 40, 1e9), (" 2ms, 30000us", 2, 30)])
def test_times_are_chosen(spoor, everything, times, first, last):
    start = everything[0]["time"]
    assert events(spoor, "--time", times) == [
        e for e in everything if first * 1e6 <= e["time"] - start <= last * 1e6]


def test_strings_are_marked_where_the_recording_ends(spoor, everything):
    assert re.search(r'read\(3, "\\177ELF.*"\.\.\. /\* cut short \*/, 832\)',
                     report(spoor, "-s", "1000"))
    assert 'read(3, "\\177EL"..., 832)' in report(spoor, "-s", "3")


def test_it_needs_no_privileges(spoor, everything):
    result = processes.run(["setpriv", "--bounding-set=-all", "--inh-caps=-all", "unshare",
                            "--user", spoor.executable, "report"])
    assert result.stdout == report(spoor)


def test_a_terminal_gets_the_pager(spoor, everything):
    screen, device = os.openpty()
    result = spoor.run("report", "--color=never", stdout=device,
                       env=os.environ | {"PAGER": "cat > paged"})
    os.close(screen), os.close(device)
    assert result.returncode == 0
    assert Path("paged").read_text() == report(spoor)


def test_a_closed_pipe_ends_it_quietly(spoor, everything, start):
    reader = start(spoor.executable, "report", "--faults", "-i", "-", stdin=subprocess.PIPE)
    reader.stdout.close()
    reader.stdin.buffer.write(Path("trace.data").read_bytes())
    reader.stdin.close()
    assert (reader.stderr.read(), reader.wait()) == ("", 0)


@pytest.mark.parametrize("arguments, pattern", [
    (["--time", "5"], "200,350"), (["--time", "9,3"], "earlier"), (["--cpu", "x"], "'x'"),
    (["--tid", ""], "--tid"), (["--format=xml"], "timed"), (["trace.data"], "-i"),
    (["--duraton", "1"], "--duration"), (["-i", "absent"], "spoor record"), (["-i", "."], "-i")])
def test_bad_arguments(spoor, everything, arguments, pattern):
    result = spoor.run("report", *arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert re.fullmatch(rf"spoor: .*{pattern}.*\n", result.stderr)


def test_an_event_that_was_not_recorded_is_named(spoor, everything):
    assert "'tcp:*'" in spoor.run("report", "-e", "tcp:*").stderr
