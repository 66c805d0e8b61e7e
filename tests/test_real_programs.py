"""On ordinary programs, at least 99% of the lines are those that strace prints."""

import os
from pathlib import Path

import pytest

from support.locations import TESTS
from support.strace_diff import compare_execution

GIT = """
    git init -q repository; cd repository
    cp -r /usr/include/netinet .; git add .
    git -c user.name=Test -c user.email=test@example.org commit -qm first
    echo >>netinet/in.h; git status; git diff; git log --stat"""
PERL = """
    use File::Find; use File::Temp 'tempfile'; use POSIX 'strftime';
    my ($list) = tempfile(DIR => '.', UNLINK => 1);
    find(sub { print $list strftime('%F ', localtime((stat)[9])), "$_\\n" }, '/usr/include/net');
    print `echo child`"""


def case(name, *command, in_guests=False):
    return pytest.param(command, id=name, marks=[] if in_guests else [pytest.mark.host_only])


@pytest.mark.parametrize("command", [
    case("ls", "ls", "-l", "/usr/include", in_guests=True),
    case("tar", "tar", "-czf", "headers.tar.gz", "-C", "/usr/include", "netinet", in_guests=True),
    case("git", "sh", "-ec", GIT),
    case("gcc", "gcc", "-O2", "hello.c", "-o", "hello"),
    case("pipeline", "bash", "-c", "grep -h define /usr/include/e*.h | sort | uniq -c | tail -n 3",
         in_guests=True),
    case("perl", "perl", "-e", PERL),
    case("python-threads", "/usr/bin/python3", TESTS / "programs/echo_threads.py"),
    case("python-asyncio", "/usr/bin/python3", TESTS / "programs/echo_asyncio.py"),
])
def test_lines_equal_strace(strace, command):
    Path("hello.c").write_text('#include <stdio.h>\nint main(void) { puts("hello"); }\n')
    environment = {"PATH": "/usr/bin:/bin", "HOME": os.getcwd(), "LANG": "C.UTF-8"}
    comparison, result = compare_execution(strace.executable, command, env=environment)
    assert result.returncode == 0, result.stderr
    assert comparison.total > 100
    assert comparison.percent_equal >= 99, comparison.report()
