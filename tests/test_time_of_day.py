"""Times of day follow the clock when it is set."""

import re
import struct
from pathlib import Path

import pytest

from support import made_recordings as made
from support.programs import program
from support.trace_data import events, record, report

DEFINE_CLOCK = 12
GETPID = 39


def check_labels(text, count):
    pairs = re.findall(r'(\d+)\.\d+ .*access\("(\d+)"', text)
    assert len(pairs) == count
    # The steps are of an hour and more.
    assert all(0 <= int(shown) - int(label) < 600 for shown, label in pairs), pairs


@pytest.mark.host_only
@pytest.mark.parametrize("zone, hours", [("UTC0", [0, 1, 1, 0]),
                                         ("AAA0BBB,J1/1,J300", [0, 2, 2, 0])])
def test_a_recording_has_the_changes(spoor, zone, hours):
    """In the second zone, summer time begins after the first hour of 1970."""
    changes = [made.definition(DEFINE_CLOCK, number, struct.pack("<Qq", *change))
               for number, change in enumerate([(20_000, 3600 * 10**9), (50_000, 0)])]
    Path("trace.data").write_bytes(made.recording([
        made.chunk(made.DEFINITIONS, b"".join(changes)),
        made.events_chunk([made.entry(GETPID), made.result()] * 4)],
        settings=b"start=8000\0"))
    text = report(spoor, "-t", env={"TZ": zone})
    assert [line[:8] for line in text.splitlines()] == [f"0{hour}:00:00" for hour in hours]


@pytest.mark.guest_only
@pytest.mark.parametrize("backend", ["bpf", "ptrace"])
def test_live(spoor, backend):
    trace = spoor.trace(f"--backend={backend}", "-ttt", "-e", "access", program("sets_clock"), "0")
    check_labels(trace.text, 5)


@pytest.mark.guest_only
def test_recorded(spoor):
    record(spoor, "-e", "access,lseek", program("sets_clock"), "50000")
    for layout in "strace", "timed":
        check_labels(report(spoor, f"--format={layout}", "-ttt", "-e", "access"), 5)
    first, *_, late, _ = [e["time"] for e in events(spoor, "-e", "access") if "args" in e]
    after_checkpoint = f"--time={(late - first) // 1_000_000 - 100},"
    check_labels(report(spoor, "-ttt", "-e", "access", after_checkpoint), 2)
