"""Stripped Go programs on arm64."""

import shlex
import shutil

import pytest

from support import go_checks
from support.go import go_program

pytestmark = pytest.mark.arm64


def guest_script(folder):
    for source, name in (go_checks.CALLS, "calls"), (go_checks.BUSY, "app"):
        shutil.copy(go_program(source, "current", "-ldflags=-s -w", GOARCH="arm64"), folder / name)
    return f"""
        keep callers $SPOOR -f -kk --json -o callers -e getppid ./calls
        keep hits $SPOOR -f --json -o hits {shlex.join(go_checks.every_probe("./calls"))} ./calls
        keep busy env BRIEF=1 $SPOOR -f -k --json -o busy -e trace=all -e cpu-clock -F 300 ./app
    """


def test_backtraces_have_the_frames_of_runtime_callers(guest):
    go_checks.check_against_runtime_callers(guest.result("callers"))


def test_each_call_is_one_hit(guest):
    go_checks.check_hits(guest.result("hits"))


def test_no_caller_is_skipped_or_invented(guest):
    go_checks.check_whole_or_marked(guest.result("busy").events)
