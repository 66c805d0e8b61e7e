"""However few descriptors spoor may have, it traces rightly or says that it lacks them."""

import re
import shutil
from pathlib import Path

import pytest

from support import processes
from support.programs import program

pytestmark = pytest.mark.host_only

# Root could raise its own limit.
WITHOUT_THAT_RIGHT = ["setpriv", "--bounding-set=-sys_resource"]
LOWEST_TO_LOAD_A_PROGRAM = 4


def run_limited(spoor, limit, *arguments):
    Path("log").unlink(missing_ok=True)
    return processes.run([*WITHOUT_THAT_RIGHT, "prlimit", f"--nofile={limit}", spoor.executable,
                          "-o", "log", *arguments])


def lowest_that_works(spoor, *arguments):
    for limit in range(LOWEST_TO_LOAD_A_PROGRAM, 1024):
        result = run_limited(spoor, limit, *arguments)
        if (result.returncode, result.stderr) == (0, ""):
            return limit
        if "ran out of file descriptors" not in result.stderr:
            assert (result.returncode, result.stdout) == (1, "")
        assert "ulimit" in result.stderr and result.stderr.count("\n") == 1, limit


@pytest.mark.parametrize("backend", ["bpf", "ptrace"])
def test_every_limit_is_refused_or_is_enough(spoor, backend):
    more = ["-e", "sched,faults,cpu-clock,sched:sched_process_exec", "-e", "uprobe:libc:fork"]
    assert lowest_that_works(spoor, f"--backend={backend}", "-f", "-k", "-y", "-e", "all,marks",
                             *(more if backend == "bpf" else []), program("marking"), "hello")
    text = Path("log").read_text()
    assert "Hello World!" in text and "(main+0x" in text and "+++ exited with 0" in text


def test_probes_in_more_threads_than_there_are_descriptors(spoor, start):
    target = start("/usr/bin/python3", "-c", """if True:
        import threading
        for _ in range(300):
            threading.Thread(target=threading.Event().wait).start()
        print(flush=True)""")
    processes.read_line(target.stdout)
    result = run_limited(spoor, 256, "-f", "-e", "uprobe:libc:fork", "-p", target.pid)
    assert result.returncode == 1 and "Too many open files" in result.stderr
    assert "ulimit" in result.stderr and target.poll() is None


@pytest.mark.parametrize("backend", ["bpf", "ptrace"])
def test_backtraces_in_more_files_than_there_are_descriptors(spoor, backend):
    for number in range(100):
        shutil.copy(program("marking"), f"copy{number}")
    # All must live at once, as a file that nothing maps takes no descriptor.
    script = """mkfifo gate
        for copy in copy*; do ./$copy on_request <gate & done | {
            exec 3>gate
            for copy in copy*; do read -r ready; done
        }"""
    arguments = [f"--backend={backend}", "-f", "-k", "-e", "write", "sh", "-c", script]
    assert "ran out of file descriptors" in run_limited(spoor, 200, *arguments).stderr
    assert Path("log").read_text().count('write(1, "ready') == 100
    Path("gate").unlink()
    assert run_limited(spoor, 1000, *arguments).stderr == ""
    assert len(re.findall(r"/copy\d+\(main\+0x", Path("log").read_text())) == 100
