"""The JSON of every program in decode/ and decode_i386/ has the values of its text.

test_decode.py and test_decode_i386.py hold that text against strace's.
"""

import functools
import os
import re

import pytest

from support import locations
from support.json_values import mismatches
from support.programs import DECODE_I386_SOURCES, DECODE_SOURCES, compiled
from support.scripts import script, written
from support.trace_data import events, record, report
from support.tracer import Tracer

pytestmark = pytest.mark.host_only


@pytest.fixture(scope="module")
def readings(tmp_path_factory):
    """Gives a program's text and JSON events, from one recording of it."""
    @functools.cache
    def read(source):
        folder = tmp_path_factory.mktemp(source.stem)
        spoor = Tracer(locations.SPOOR, folder)
        # The text shows the environment, in which anything could look like a shorthand.
        record(spoor, "-v", "-e", "all", "-o", folder / "trace.data", compiled(source),
               cwd=tmp_path_factory.mktemp("empty"), env={"PATH": os.defpath})
        return (report(spoor, "--format=strace", "-f", "-N", "-v", "-y", cwd=folder),
                events(spoor, "-v", "-y", cwd=folder))

    return read


@pytest.mark.parametrize("source", DECODE_SOURCES + DECODE_I386_SOURCES,
                         ids=lambda source: source.stem)
def test_json_has_the_values_of_the_text(readings, source):
    text, recorded = readings(source)
    assert recorded[0]["name"] == "execve" and recorded[-1]["kind"] == "exit"
    if found := mismatches(text, recorded):
        pytest.fail("\n".join(f"{line}\n  {mismatch}" for mismatch, line in found[:20]),
                    pytrace=False)


def test_every_call_that_only_i386_has_is_exercised(readings):
    table = (locations.TESTS.parent / "syscalls/numbers.txt").read_text()
    # A multiplexed call, such as ipc.semop, goes by its name without the prefix.
    only_in_i386 = set(re.findall(r"^(?:\w+\.)?(\w+) +- ", table, re.MULTILINE))
    exercised = {event.get("name") for source in DECODE_I386_SOURCES
                 for event in readings(source)[1]}
    missing = sorted(only_in_i386 - exercised)
    assert not missing, f"no program in tests/decode_i386 makes these calls: {' '.join(missing)}"


def wrong_forms(value):
    """Yield copies with one part changed, left out or added."""
    if isinstance(value, dict):
        yield value | {"extra": 1}
        for key, member in value.items():
            yield {name: value[name] for name in value if name != key}
            yield from (value | {key: wrong} for wrong in wrong_forms(member))
    elif isinstance(value, list):
        yield [*value, 1]
        for index, element in enumerate(value):
            yield value[:index] + value[index + 1:]
            yield from ([*value[:index], wrong, *value[index + 1:]]
                        for wrong in wrong_forms(element))
    elif isinstance(value, int):
        yield from (value + 1, str(value))
    else:
        yield f"{value}x"


def test_the_comparison_finds_every_planted_error(readings):
    text, recorded = readings(locations.TESTS / "decode/mqueue.c")
    checked = ["args", "name", "ret", "error", "cut", "bytes", "paths"]
    for line, event in list(zip(text.splitlines(), recorded, strict=True))[1:]:
        for key in event.keys() & checked:
            for wrong in wrong_forms(event[key]):
                assert mismatches(line, [event | {key: wrong}]), (line, key, wrong)


INPUTS_AGREE = """
    from perf_trace_context import decoded_event
    inputs = {}
    def raw_syscalls__sys_enter(name, context, cpu, secs, nsecs, pid, comm, chain, id, args):
        inputs[pid] = decoded_event()["args"]
    def on_event(event):
        for key, value in inputs.pop(event["tid"], {}).items() if "duration" in event else ():
            print("same" if event["args"].get(key, "missing") == value else (key, value, event))
"""


@pytest.mark.parametrize("source", DECODE_SOURCES[::8], ids=lambda source: source.stem)
def test_a_script_gets_the_same_inputs_at_the_entry(spoor, source):
    record(spoor, "-e", "all", compiled(source))
    lines = script("-s", written("inputs.py", INPUTS_AGREE), "--raw-syscalls").stdout.splitlines()
    assert set(lines) == {"same"}
