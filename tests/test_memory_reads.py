"""Arguments are read whole, and at the moment when they are valid."""

import os
import re

from support.live import text_so_far, wait_for_text
from support.processes import finish
from support.programs import program

NO_FILE = "-1 ENOENT (No such file or directory)"


def test_strings_in_untouched_pages(spoor):
    trace = spoor.trace(program("cold_strings"))
    assert f'openat(AT_FDCWD, "cold-name.txt", O_RDONLY) = {NO_FILE}' in trace.lines
    assert 'write(4, "cold-bytes", 10) = 10' in trace.lines
    assert f'rename("cold-old", "cold-new") = {NO_FILE}' in trace.lines
    assert f'openat(AT_FDCWD, "edge.txt", O_RDONLY) = {NO_FILE}' in trace.lines


def test_execve_with_untouched_strings(spoor):
    trace = spoor.trace("-f", "-e", "trace=execve", program("cold_exec"))
    assert trace.matching(
        r'execve\("/bin/true", \["cold-zero", "cold-one"\], 0x\w+ /\* 1 var \*/\) = 0'), trace.text


def test_blocked_open_shows_an_untouched_name(spoor, start):
    os.mkfifo("cold-fifo")
    tracer = start(spoor.executable, "-o", "log", program("cold_fifo"))
    wait_for_text('openat(AT_FDCWD, "cold-fifo", O_RDONLY')
    os.close(os.open("cold-fifo", os.O_WRONLY))
    assert finish(tracer).returncode == 0
    assert re.search(r'openat\(AT_FDCWD, "cold-fifo", O_RDONLY\) += 3\n', text_so_far())


def test_inputs_are_read_at_entry_and_outputs_at_exit(spoor):
    trace = spoor.trace(program("changing_memory"))
    assert trace.matching(r'^openat\(AT_FDCWD, "fifo-before", O_RDONLY\) = \d+$')
    assert trace.matching(r'^read\(\d+, "fresh", 5\) = 5$')


def test_longest_path(spoor):
    path = ("p" * 99 + "/") * 40 + "q" * 92 + "END"
    assert len(path) == 4095
    trace = spoor.trace("cat", path, status=1)
    assert f'openat(AT_FDCWD, "{path}", O_RDONLY) = {NO_FILE}' in trace.lines


def test_long_argument_list(spoor):
    command = ["/bin/true", "x" * 1996 + "TAIL", "", *(f"argument-{n}" for n in range(1000))]
    trace = spoor.trace("-s", 4096, "-e", "trace=execve", *command)
    quoted = ", ".join(f'"{word}"' for word in command)
    assert trace.lines[0].startswith(f'execve("/bin/true", [{quoted}], 0x')
