"""The kernel skips page faults while a thread is preempted in a call on a BPF map."""

import subprocess

import pytest

from support import processes
from support.live import wait_for_line
from support.programs import program

pytestmark = pytest.mark.guest_only


@pytest.fixture(autouse=True)
def map_user_on_cpu_0(start):
    rival = start("taskset", "--cpu-list", 0, program("map_user"), stdin=subprocess.PIPE)
    wait_for_line(rival.stdout, "ready")


def test_those_of_other_programs_give_no_warning(spoor):
    """Not even if some of the target's own faults have no end, as they were refused."""
    result = processes.run(["taskset", "--cpu-list", 1, spoor.executable, "record", "-q",
                            "-e", "faults", program("refused_faults")])
    assert (result.returncode, result.stderr) == (0, "")


def test_those_of_a_target_are_all_there_or_give_one(spoor):
    pages = 2000
    result = spoor.run("record", "-q", "-e", "faults", "taskset", "--cpu-list", 0,
                       program("without_calls"), "faults", pages)
    shown = spoor.run("report", "--json", "-e", "faults").stdout.count('"kind":"fault"')
    assert shown >= pages or "page faults are missing" in result.stderr
