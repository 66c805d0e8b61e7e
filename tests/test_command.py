"""Tracing a command, with and without its children."""

import re
import subprocess

import pytest

from support.live import labels
from support.programs import program


def test_trace_runs_from_execve_to_exit(spoor):
    lines = spoor.trace("/bin/echo", "hello").lines
    assert re.fullmatch(
        r'execve\("/bin/echo", \["/bin/echo", "hello"\], 0x\w+ /\* \d+ vars \*/\) = 0', lines[0])
    assert r'write(1, "hello\n", 6) = 6' in lines
    assert lines[-2:] == ["exit_group(0) = ?", "+++ exited with 0 +++"]


@pytest.mark.host_only
def test_trace_goes_to_stderr_by_default(spoor):
    result = spoor.run("echo", "hello")
    assert result.stdout == "hello\n"
    assert result.stderr.startswith("execve(")
    assert result.stderr.endswith("+++ exited with 0 +++\n")


@pytest.mark.host_only
@pytest.mark.parametrize("words", [["trace"], ["--"], ["trace", "--"]], ids=" ".join)
def test_optional_words_before_the_command(spoor, words):
    result = spoor.run(*words, "echo", "-f", "-o")
    assert result.stdout == "-f -o\n"
    assert '["echo", "-f", "-o"]' in result.stderr


@pytest.mark.host_only
def test_search_of_path_is_not_in_the_trace(spoor):
    trace = spoor.trace("true", env={"PATH": "/nowhere:/usr/bin"})
    assert len(trace.matching("execve")) == 1
    assert trace.lines[0].startswith('execve("/usr/bin/true", ["true"]')


def test_only_the_first_thread_is_traced_by_default(spoor):
    assert labels(spoor.trace(program("family")).text) == ["main"]


def test_follow_traces_threads_and_children(spoor):
    assert sorted(labels(spoor.trace("-f", program("family")).text)) == [
        "main", "new-child", "new-thread", "old-child", "old-grandchild", "old-thread"]


def test_no_first_call_of_a_child_is_missed(spoor):
    trace = spoor.trace("-f", program("many_children"), 100)
    assert sorted(labels(trace.text)) == ["forked"] * 100 + ["vforked"] * 100
    assert len(trace.matching(r"\+\+\+ exited with 0")) == 201


def test_follow_waits_for_a_child_that_outlives_the_command(spoor):
    script = "(while kill -0 $$; do sleep 0.1; done; : >orphan) >/dev/null 2>&1 & exit 3"
    assert spoor.trace("-f", "sh", "-c", script, status=3).matching('"orphan"')


def test_other_processes_are_not_traced(spoor, start):
    start("sh", "-c", "while :; do test -r bystander; sleep 0.01; done", stdout=subprocess.DEVNULL)
    trace = spoor.trace("-f", "sleep", "0.3")
    assert len({line.split()[0] for line in trace.lines}) == 1
    assert "bystander" not in trace.text
