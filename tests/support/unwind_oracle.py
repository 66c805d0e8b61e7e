"""Runs unit/unwind_oracle.c."""

import re

from support import processes
from support.locations import BUILD


def compare_with_tables(binary):
    lines = processes.run([BUILD / "tests/unit/unwind_oracle", binary, "7"]).stdout.splitlines()
    for line in lines[-2:]:
        right, gave_up, wrong = map(int, re.findall(r"\d+", line))
        assert wrong == 0 and right > 300 and gave_up < right / 50, lines
