"""Every x86-64 system call has the name that strace gives it, and other numbers have none."""

import re

from support.programs import program

HIGHEST_NUMBER = 471


def test_names_equal_strace(spoor, strace):
    def names(tracer):
        trace = tracer.trace(program("every_number"), HIGHEST_NUMBER)
        return re.findall(r"^(\w+)\(", trace.text, re.MULTILINE)

    expected = names(strace)
    assert len(expected) > HIGHEST_NUMBER
    assert names(spoor) == expected
