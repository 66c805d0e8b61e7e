"""Colour is for terminals only, and a traced program's bytes never reach one unescaped."""

import re
from pathlib import Path

import pytest

from support.programs import program
from support.terminal import shown_on_terminal

pytestmark = pytest.mark.host_only

COLOUR = re.compile(rb"\033\[[\d;]*m")


@pytest.fixture
def command(spoor):
    return [spoor.executable, "-e", "trace=openat,write,close", program("everyday_calls")]


def test_terminal_gets_the_same_text_in_colour(spoor, command):
    shown = shown_on_terminal(command)
    assert COLOUR.search(shown)
    assert COLOUR.sub(b"", shown) == shown_on_terminal(command, NO_COLOR="1")


def test_no_color_turns_colour_off_unless_it_is_empty(command):
    plain = shown_on_terminal(command, NO_COLOR="1")
    assert b"notes.txt" in plain and b"\033" not in plain
    assert COLOUR.search(shown_on_terminal(command, NO_COLOR=""))


def test_pipe_gets_no_colour(spoor):
    text = spoor.run("/bin/true", env={"TERM": "xterm"}).stderr
    assert "execve" in text and "\033" not in text


def test_file_gets_no_colour_beside_a_terminal(spoor):
    assert shown_on_terminal([spoor.executable, "-o", "log", "true"]) == b""
    text = Path("log").read_text()
    assert "execve" in text and "\033" not in text


def test_json_gets_no_colour(spoor):
    shown = shown_on_terminal([spoor.executable, "--json", "true"])
    assert b"execve" in shown and b"\033" not in shown


@pytest.mark.parametrize("flags", ["", "-f -v -yy -Y"])
def test_program_bytes_are_escaped(spoor, flags):
    shown = shown_on_terminal([spoor.executable, *flags.split(), program("awkward_bytes")],
                              NO_COLOR="1")
    assert shown.count(rb'a\33[31m\7\r\233\377\"z') >= 7
    assert re.findall(rb"[^\n -~]", shown) == []


def test_program_bytes_are_escaped_in_json(spoor):
    shown = shown_on_terminal([spoor.executable, "--json", program("awkward_bytes")]).decode()
    assert r"a\u001b[31m" in shown
    assert re.findall(r"[\0-\t\v-\x1f\x7f-\x9f]", shown) == []


@pytest.mark.parametrize("scheme", [
    "", "syscall=1;33:argname=2:argval=3:const=5:punct=7:retval=8:error=9",
    " SYSCALL = 4 :error=1m:retval=:foo=1:const"])
def test_colours_are_those_of_strace(spoor, strace, scheme):
    actual, expected = (
        tracer.trace("--color=always", "-N", "-e", "access,close,openat,exit_group", "/bin/true",
                     env={"STRACE_COLORS": scheme}).data for tracer in [spoor, strace])
    assert COLOUR.search(actual) and actual == expected
