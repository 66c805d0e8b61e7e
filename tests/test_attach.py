"""Tracing processes that are already running: -p."""

import os
import subprocess

import pytest

from support.live import burst, labels, numbers, start_family, text_so_far, wait_for_line
from support.processes import close_input, finish
from support.programs import program


def trace_family(spoor, start, *flags, name=None):
    family = start_family(start)
    tracer = start(name or spoor.executable, *flags, "-o", "log", "-p", family.pid)
    assert wait_for_line(tracer.stderr, "attached").startswith(
        f"{name or 'spoor'}: Process {family.pid} ")
    assert finish(family).returncode == 0
    assert finish(tracer).returncode == 0
    return sorted(labels(text_so_far()))


def test_all_threads_but_no_children(spoor, start):
    assert trace_family(spoor, start) == ["main", "new-thread", "old-thread"]


def test_follow_adds_existing_and_future_children(spoor, start):
    assert trace_family(spoor, start, "-f") == [
        "main", "new-child", "new-thread", "old-child", "old-grandchild", "old-thread"]


@pytest.mark.host_only
@pytest.mark.parametrize("backend", ["--backend=bpf", "--backend=ptrace"])
@pytest.mark.parametrize("flags, traced", [
    ([], ["main"]), (["-f"], ["main", "new-child", "new-thread", "old-thread"])])
def test_under_the_name_strace_no_more_than_strace_takes(spoor, start, backend, flags, traced):
    os.symlink(spoor.executable, "strace")
    assert trace_family(spoor, start, backend, *flags, name="./strace") == traced
    assert text_so_far().endswith("+++ exited with 0 +++\n")


def test_several_processes_until_the_last_has_ended(spoor, start):
    first, second, bystander = (start(program("numbered_calls"), stdin=subprocess.PIPE)
                                for _ in range(3))
    tracer = start(spoor.executable, "-o", "log", "-p", first.pid, "-p", second.pid)
    wait_for_line(tracer.stderr, "attached")
    wait_for_line(tracer.stderr, "attached")

    burst(bystander, 5)
    burst(first, 2)
    close_input(first)
    finish(first)
    burst(second, 3)
    close_input(second)

    assert finish(tracer).returncode == 0
    assert numbers(text_so_far()) == [1, 2, 1, 2, 3]
    assert [int(line.split()[0]) for line in text_so_far().splitlines() if "lseek(-1" in line] == \
        [first.pid] * 2 + [second.pid] * 3
