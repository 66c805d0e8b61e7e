"""Where the trace goes, and how the command is started."""

import os
import re
from pathlib import Path

import pytest

from support.programs import program

pytestmark = pytest.mark.host_only

ONE_LINE = ["-qq", "-a0", "-e", "exit_group"]


def test_a_file_for_each_process(spoor):
    spoor.run("-ff", "-o", "log", "-e", "access,wait4,exit_group", program("many_children"), 75)
    logs = [path.read_text() for path in Path().glob("log.*")]
    assert len(logs) == 151
    assert all(log.endswith("+++ exited with 0 +++\n") for log in logs)
    assert not any(re.search(r"unfinished|resumed|^\d", log, re.MULTILINE) for log in logs)
    assert not Path("log").exists()


def test_appending(spoor):
    Path("log").write_text("old\n")
    spoor.run("-A", "-o", "log", *ONE_LINE, "true")
    assert Path("log").read_text() == "old\nexit_group(0) = ?\n"


def test_a_command_reads_the_trace_to_its_end(spoor):
    result = spoor.run("-o", "|sleep 0.2; tr a-z A-Z", *ONE_LINE, "true")
    assert result.stdout == "EXIT_GROUP(0) = ?\n"


def test_environment(spoor):
    result = spoor.run("-o", "log", "-E", "ADDED=1", "--env=REMOVED", "/usr/bin/env",
                       env={"KEPT": "2", "REMOVED": "3"})
    assert sorted(result.stdout.split()) == ["ADDED=1", "KEPT=2"]


@pytest.mark.parametrize("user, ids", [("nobody", "65534 65534 65534"), ("12:34", "12 34 34")])
def test_user(spoor, user, ids):
    os.chdir("/")
    result = spoor.run("-o", "/dev/null", "-u", user, "sh", "-c", "id -u; id -g; id -G")
    assert result.stdout.split() == ids.split()


def test_name_of_the_command(spoor):
    assert spoor.run("-o", "log", "--argv0=other", "sh", "-c", "echo $0").stdout == "other\n"


def test_a_command_that_reads_the_output_has_no_signal_blocked(spoor):
    result = spoor.run("-o", "|exec grep -h SigBlk /proc/self/status -", *ONE_LINE, "true")

    assert result.stdout.split() == ["SigBlk:", "0" * 16]
