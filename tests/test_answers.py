"""syscalls/answers.txt stands in for the C headers in a build."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.locations import TESTS

pytestmark = [pytest.mark.host_only, pytest.mark.unsanitized]

ROOT = TESTS.parent
DESCRIPTION = """\
include <linux/fcntl.h>
include <linux/if.h>

flags modes { O_CREAT O_DIRECTORY }
struct request "struct ifreq" {
    ifr_ifru: struct { ifru_mtu: dec }
    first @"ifr_ifrn.ifrn_name[]": chars(4)
}
call open(request: *request, flags: modes)
"""


def renew(folder):
    return subprocess.run([ROOT / "scripts/renew-answers", folder], capture_output=True, text=True)


def generate():
    """Runs the generator as the build does, but with no compiler on the PATH."""
    return subprocess.run(
        [sys.executable, "-B", "-m", "syscallgen", "--answers=answers.txt", "--numbers=numbers.txt",
         "--source=tables.c", "--header=types.h", "--depfile=tables.d", "open.calls"],
        env={"PYTHONPATH": ROOT / "scripts", "PATH": os.getcwd()}, capture_output=True, text=True)


@pytest.fixture
def description():
    """A small description in the test's folder, with its answers."""
    Path("numbers.txt").write_text("open 2/3 5/3 56/3\n")
    Path("open.calls").write_text(DESCRIPTION)
    result = renew(".")
    assert result.returncode == 0, result.stderr
    return Path("open.calls")


def test_the_table_is_current():
    copy = shutil.copytree(ROOT / "syscalls", "syscalls")
    Path(copy, "answers.txt").unlink()
    result = renew(copy)
    assert result.returncode == 0, result.stderr
    changes = subprocess.run(["diff", ROOT / "syscalls/answers.txt", "syscalls/answers.txt"],
                             capture_output=True, text=True)
    assert changes.returncode == 0, f"run scripts/renew-answers:\n{changes.stdout[:4000]}"


def test_each_abi_has_its_own_answers(description):
    assert Path("answers.txt").read_text().split("[open.calls]\n")[1].splitlines() == [
        "O_CREAT = 64",
        "O_DIRECTORY = 0x10000 | 0x10000 | 0x4000",
        "struct ifreq: 40 8 | 32 4 | 40 8",
        "  ifr_ifrn.ifrn_name[]: 0 0",
        "  ifr_ifru: 16 24 | 16 16 | 16 24",
        "struct ifreq.ifr_ifru: 24 8 | 16 4 | 24 8",
        "  ifru_mtu: 0 4",
    ]


def test_the_build_takes_its_numbers_from_the_table(description):
    table = Path("answers.txt")
    table.write_text(table.read_text().replace("O_CREAT = 64", "O_CREAT = 0x7654000"))
    assert generate().returncode == 0
    assert "0x7654000" in Path("tables.c").read_text()


@pytest.mark.parametrize("old, new, line, lacking", [
    ("O_CREAT", "O_EXCL", 4, "O_EXCL"),
    ("ifru_mtu", "ifru_flags", 6, "struct ifreq.ifr_ifru.ifru_flags"),
])
def test_a_missing_answer_names_the_remedy(description, old, new, line, lacking):
    description.write_text(DESCRIPTION.replace(old, new))
    result = generate()
    assert (result.returncode, result.stderr) == (
        1, f"open.calls:{line}: syscalls/answers.txt lacks '{lacking}' for x86_64; "
        "run scripts/renew-answers\n")
    assert renew(".").returncode == 0
    assert generate().returncode == 0


def test_an_unknown_name_leaves_the_table_alone(description):
    before = Path("answers.txt").read_text()
    description.write_text(DESCRIPTION.replace("O_CREAT", "O_MISSPELT"))
    result = renew(".")
    assert result.returncode == 1
    assert "open.calls:4:" in result.stderr and "'O_MISSPELT'" in result.stderr
    assert Path("answers.txt").read_text() == before


def test_a_merge_conflict_in_the_table_is_reported(description):
    Path("answers.txt").write_text("[open.calls]\n<<<<<<< HEAD\n")
    result = generate()
    assert result.returncode == 1
    assert result.stderr.startswith("answers.txt:2: this line is damaged")
