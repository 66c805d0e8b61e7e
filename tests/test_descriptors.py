"""-y, -yy and -P know what a descriptor was at the moment of each call."""

import re
import sys
from pathlib import Path

import pytest

from support.programs import program
from support.strace_diff import compare_execution


@pytest.mark.parametrize("flags", [
    "-y", "-yy", pytest.param("--decode-fds=socket,dev", marks=pytest.mark.host_only)])
def test_every_kind_reads_as_in_strace(strace, flags):
    comparison, result = compare_execution(strace.executable, [program("descriptor_kinds")],
                                           [flags, "-e", "execve,fsync"])
    assert result.returncode == 0, result.stderr
    assert comparison.equal > 30
    # Before Linux 6.5, /proc does not tell strace whether an eventfd is a semaphore.
    assert all(re.sub(r", eventfd-semaphore=\d", "", actual) == expected
               for expected, actual in comparison.differences), comparison.report(every_pair=True)


def test_a_reused_number_has_its_own_path_each_time(spoor):
    lines = spoor.trace("-y", "-e", "lseek", program("reused_descriptor")).matching("^lseek")
    names = [re.match(r"lseek\(3<(?:.*/)?([a-z]+)", line)[1] for line in lines]
    assert names == [("first", "socket", "second")[i % 3] for i in range(200)]


def test_path_filter_follows_a_reused_number(spoor):
    path = Path("second").absolute()
    trace = spoor.trace("-P", path, "-e", "lseek", program("reused_descriptor"))
    assert trace.matching("^lseek") == [f"lseek(3, {i}, SEEK_SET) = {i}" for i in range(2, 200, 3)]


def test_deep_paths_are_whole(spoor):
    folder = Path(*["d" * 50] * 60)
    folder.mkdir(parents=True)
    trace = spoor.trace("-y", "--json", "-e", "openat", "touch", folder / "file")
    assert trace.calls("openat")[-1]["paths"] == {"dirfd": str(Path.cwd()),
                                                  "result": str(folder.absolute() / "file")}


def test_a_descriptor_is_found_beyond_what_is_shown(spoor):
    script = "import select; p = select.poll(); [p.register(n) for n in range(50)]; p.poll(0)"
    trace = spoor.trace("-e", "poll", "-e", "trace-fds=49", sys.executable, "-S", "-c", script)
    assert len(trace.matching(r"^poll\(.*\.\.\.\], 50, 0\)")) == 1


@pytest.mark.host_only
@pytest.mark.parametrize("flag", ["-yy", "--decode-fds=pidfd"])
def test_what_has_gone_reads_as_in_strace(strace, flag):
    script = """import os, socket
one, other = socket.socketpair()
listener = socket.create_server(('127.0.0.1', 0))
client = socket.create_connection(listener.getsockname())
server, _ = listener.accept()
child = os.fork() or os._exit(0)
pidfd = os.pidfd_open(child)
def show():
    for fd in one.fileno(), server.fileno(), pidfd:
        os.get_blocking(fd)
show()
other.close(), client.close(), server.shutdown(socket.SHUT_WR), os.wait()
show()
os.mkdir('gone'), os.chdir('gone'), os.rmdir('../gone')
os.access('x', 0, effective_ids=True)
os.chdir('..')
for _ in range(25):
    os.mkdir('d' * 200), os.chdir('d' * 200), os.access('x', 0, effective_ids=True)"""
    comparison, result = compare_execution(strace.executable, [sys.executable, "-c", script],
                                           [flag, "-e", "execve,fcntl,faccessat2"])
    assert result.returncode == 0, result.stderr
    assert comparison.equal > 30 and not comparison.differences, comparison.report()
