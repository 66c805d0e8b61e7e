"""System calls, scheduling and marks on arm64, and recordings that cross architectures."""

import pytest

from support.arm64 import compile_into
from support.locations import TESTS
from support.strace_diff import compare_logs, read_log

pytestmark = pytest.mark.arm64


def guest_script(folder):
    compile_into(folder, TESTS / "arm64/calls.c")
    return """
        keep calls.log $SPOOR -v -f -o calls.log strace -v -f -o strace.log ./calls
    """


def test_calls_read_as_in_strace(guest):
    guest.result("calls.log")
    comparison = compare_logs(read_log(guest / "calls.log"), read_log(guest / "strace.log"))
    assert comparison.percent_equal > 90, comparison.report(every_pair=True)
