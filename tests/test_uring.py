"""io_uring's operations are events of their own, with what a system call would have shown."""

import re

import pytest

from support.overview import by_name, summary
from support.programs import program
from support.trace_data import record


def operations(trace):
    return [re.sub(r" <[\d.]+>$", "", line.removeprefix("=== uring "))
            for line in trace.matching("^=== uring ")]


@pytest.mark.parametrize("scenario", ["files", "polled"])
def test_paths_buffers_and_results(spoor, scenario):
    assert operations(spoor.trace(program("uring"), scenario)) == [
        'OPENAT(AT_FDCWD, "ring.tmp", O_RDWR|O_CREAT, 0600) = 4',
        'WRITE(4, "hello", 5, 0) = 5',
        'READV(4, [{iov_base="he", iov_len=2}, {iov_base="llo", iov_len=10}], 2, 0) = 5',
        'UNLINKAT(AT_FDCWD, "ring.tmp", 0) = 0',
        'UNLINKAT(AT_FDCWD, "ring.tmp", 0) = -1 ENOENT (No such file or directory)',
    ]


def test_json(spoor):
    first = spoor.trace("--json", "-e", "uring", program("uring"), "files").events[0]
    assert (first["kind"], first["name"], first["ret"]) == ("uring", "OPENAT", 4)
    assert first["args"] == {"dirfd": "AT_FDCWD", "pathname": "ring.tmp",
                             "flags": ["O_RDWR", "O_CREAT"], "mode": 0o600}
    assert first["user_data"] == 7


def test_operations_end_in_any_order_or_never(spoor):
    events = spoor.trace("--json", "-e", "uring", program("uring"), "waiting").events
    timeout, late, first_poll, second_poll, never, _ = events
    assert (timeout["name"], timeout["error"]) == ("TIMEOUT", "ETIME")
    assert (late["args"]["buf"], late["ret"]) == ("late", 4)
    assert late["duration"] >= timeout["duration"] >= 50_000_000
    assert first_poll["user_data"] == second_poll["user_data"] == 9
    assert (never["name"], never["status"]) == ("READ", "unfinished")


def test_registered_files_and_refused_entries(spoor):
    assert operations(spoor.trace("-y", program("uring"), "odd")) == [
        'WRITE(registered(0), "abc", 3, 0) = 3',
        "OPENAT(...) = -1 EFAULT (Bad address)",
    ]


def test_a_linked_write_shows_what_it_wrote(spoor):
    assert operations(spoor.trace(program("uring"), "linked"))[-1] == 'WRITE(4, "fresh", 5, 0) = 5'


def test_reused_iovecs_are_not_followed(spoor):
    shown = operations(spoor.trace(program("uring"), "reusing"))
    assert [re.search('"right"|"other"|not captured', line)[0] for line in shown] == [
        '"right"', "not captured"] * 2


def test_registered_files_have_a_row_in_the_summary(spoor):
    record(spoor, program("uring"), "odd")
    assert by_name(summary(spoor)["files"])["(registered with io_uring)"]["written"] == 3


def test_a_skipped_completion_is_not_taken_for_a_later_one(spoor):
    assert sorted(operations(spoor.trace(program("uring"), "skipping"))) == [
        "FSYNC(-1, 0) = -1 EBADF (Bad file descriptor)", *["NOP() = ?"] * 3]


def test_completions_that_overflow_are_reported(spoor):
    trace = spoor.trace(program("uring"), "overflowing")
    assert len(operations(trace)) == 19
    assert "3 io_uring completions overflowed" in trace.stderr


@pytest.mark.host_only
@pytest.mark.parametrize("flags, operation_count, call_count", [
    ("-e uring", 5, 0),
    ("-e io_uring_setup", 0, 1),
    ("-e uring -e io_uring_setup", 5, 1),
    ("-e UNLINKAT,io_uring_setup", 2, 1),
    ("-e uring -Z", 1, 0),
    ("-e uring -P ring.tmp", 3, 0),
])
def test_choosing_events(spoor, flags, operation_count, call_count):
    trace = spoor.trace(*flags.split(), program("uring"), "files")
    assert len(operations(trace)) == operation_count
    assert len(trace.matching(r"^\w+\(")) == call_count
