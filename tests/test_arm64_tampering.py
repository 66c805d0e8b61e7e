"""Tampering on arm64, against Debian's strace."""

import pytest

from support.arm64 import compile_into
from support.locations import TESTS
from support.tampering import CASES, TRACED, comparable

pytestmark = pytest.mark.arm64

# Those that differ between processors: they change registers.
CHOSEN = ["error", "signal", "poke", "substitute", "filtered"]


def guest_script(folder):
    compile_into(folder, TESTS / "programs/tampered.c")
    return "\n".join(f"keep {name}-{case} {tracer} -o {name}-{case} {TRACED} {CASES[case][0]} "
                     f"./tampered {CASES[case][1]}"
                     for case in CHOSEN
                     for name, tracer in [("spoor", "$SPOOR"), ("strace", "strace")])


@pytest.mark.parametrize("case", CHOSEN)
def test_the_program_and_the_trace_are_as_under_strace(guest, case):
    trace = guest.result(f"spoor-{case}")
    assert comparable(trace) == comparable(guest.result(f"strace-{case}"))
    assert "(INJECTED" in trace.text
