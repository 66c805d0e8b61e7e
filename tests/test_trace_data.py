"""trace.data survives damage, can be read in part, and stays readable."""

import gzip
import random
import re
import subprocess
from pathlib import Path

import pytest

from support import locations, processes, trace_data
from support.json_lines import parse_events
from support.live import burst, numbers
from support.programs import program
from support.trace_data import chunks_of, events, report

pytestmark = pytest.mark.host_only

CALLS = 100_000
SAMPLES = locations.TESTS / "recordings"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "trace.data"
    with processes.started([locations.SPOOR, "record", "-e", "lseek", "-o", path,
                            program("numbered_calls"), "paced"], stdin=subprocess.PIPE) as recorder:
        burst(recorder, CALLS)
        assert processes.finish(recorder).returncode == 0
    return path.read_bytes()


def read(spoor, data, *arguments):
    Path("trace.data").write_bytes(data)
    return spoor.run("report", *arguments)


def chunks_of_events(data):
    return [chunk for chunk in chunks_of(data) if chunk.kind == trace_data.EVENTS]


def overwritten(data, offset):
    return data[:offset] + bytes([data[offset] ^ 0x55]) + data[offset + 1:]


@pytest.mark.parametrize("extra", [0, 5, 100], ids=["between", "in-a-header", "in-a-chunk"])
def test_a_cut_file_reads_to_its_last_whole_chunk(spoor, data, extra):
    chunk = chunks_of_events(data)[5]
    result = read(spoor, data[:chunk.start + extra])
    assert result.returncode == 0 and "incomplete" in result.stderr
    assert numbers(result.stdout) == list(range(1, chunk.events_before + 1))


def test_a_reader_does_not_chase_a_growing_file(spoor, start, data):
    chunk = chunks_of_events(data)[5]
    Path("trace.data").write_bytes(data[:chunk.start])
    reader = start(spoor.executable, "report")
    first = processes.read_line(reader.stdout)  # it cannot end while the pipe is full
    with open("trace.data", "ab") as file:
        file.write(data[chunk.start:])
    result = processes.finish(reader)
    assert result.returncode == 0 and "incomplete" in result.stderr
    assert numbers(first + result.stdout) == list(range(1, chunk.events_before + 1))


@pytest.mark.parametrize("damage", [
    pytest.param(lambda data, chunk: overwritten(data, chunk.start + 13), id="header"),
    pytest.param(lambda data, chunk: overwritten(data, chunk.end - 9), id="content"),
    pytest.param(lambda data, chunk: data[:chunk.start + 99] + data[chunk.end - 9:], id="hole")])
def test_a_damaged_chunk_is_skipped_and_named(spoor, data, damage):
    chunk, following = chunks_of_events(data)[3:5]
    missing = range(chunk.events_before + 1, following.events_before + 1)
    result = read(spoor, damage(data, chunk))
    assert result.returncode == 0
    assert re.search(rf"damaged from byte {chunk.start} .* {len(missing)} events", result.stderr)
    assert f" lost {len(missing)} events\n" in result.stdout
    assert numbers(result.stdout) == [n for n in range(1, CALLS + 1) if n not in missing]


def test_damaged_settings_cost_no_event(spoor, data):
    result = read(spoor, overwritten(data, chunks_of(data)[0].end - 1))
    assert "settings" in result.stderr
    assert len(numbers(result.stdout)) == CALLS


def test_a_time_range_reads_only_its_part(spoor, data):
    Path("trace.data").write_bytes(data)
    lines = report(spoor).splitlines()
    times = f"{lines[-3000].split()[0]},{lines[-2000].split()[0]}"
    with open("trace.data") as stream:
        piped = processes.run(["sh", "-c", 'cat | "$0" report -i - --time "$1"', spoor.executable,
                               times], stdin=stream)
    assert len(piped.stdout.splitlines()) in range(990, 1010)
    # Damage would be reported if it were read.
    Path("trace.data").write_bytes(overwritten(data, chunks_of_events(data)[1].end - 9))
    assert report(spoor, "--time", times) == piped.stdout


def test_no_damage_goes_unnoticed(spoor):
    data = (SAMPLES / "version1.data").read_bytes()
    whole = read(spoor, data).stdout
    chance = random.Random(1)
    for _ in range(40):
        result = read(spoor, overwritten(data, chance.randrange(len(data))))
        assert result.returncode in (0, 1)
        assert result.stderr or result.stdout == whole


@pytest.mark.parametrize("content, pattern", [
    (b"", "empty"), (b"SPO", "too short"), (b"SPOORDAT\1", "cut short"),
    (b"#!/bin/sh\necho hello\n", "not a recording"),
    (gzip.compress(b"SPOORDAT", mtime=0), "unpack"),
    (b"SPOORDAT\2\0\0\0\xfd\xff\xff\xff", "version 2.*newer spoor")])
def test_other_files_are_explained(spoor, content, pattern):
    result = read(spoor, content)
    assert result.returncode == 1
    assert re.fullmatch(rf"spoor: trace.data .*{pattern}.*\n", result.stderr)


def test_a_recording_of_version_1_still_reads(spoor):
    """The sample is never made anew. Later versions may add keys, and change nothing."""
    expected = parse_events(gzip.decompress((SAMPLES / "version1.jsonl.gz").read_bytes()))
    actual = events(spoor, "-i", SAMPLES / "version1.data", "--sched", "--faults", "-yy")
    assert len(actual) == len(expected)
    for old, new in zip(expected, actual):
        assert old.items() <= new.items()
