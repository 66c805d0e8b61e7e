"""/tmp/perf-PID.map names generated code only if the process can have written it."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.live import text_so_far, wait_for_line, wait_for_text
from support.processes import close_input, finish
from support.programs import program

host_only = pytest.mark.host_only
USER, STRANGER = 1234, 4321
NAME = "made_at_run_time"
FLAWS = {"none": None, "stranger": f"belongs to user {STRANGER}", "root": "belongs to user 0",
         "stale": "is older than"}


def arguments(flaw, user=USER):
    """For programs/map_file.c: the process's user, the file's, and the file's age in seconds."""
    owner = {"stranger": STRANGER, "root": 0}.get(flaw, user)
    return [program("map_file"), user, owner, 10**8 if flaw == "stale" else 0]


@pytest.fixture
def pid_of():
    """Takes the program's first line, and removes its map file when the test ends."""
    with contextlib.ExitStack() as files:
        def take(line):
            files.callback(Path(f"/tmp/perf-{int(line)}.map").unlink, missing_ok=True)
            return int(line)
        yield take


def assert_judged(flaw, text, stderr):
    assert (NAME in text) == (flaw == "none"), stderr
    assert FLAWS[flaw] in stderr if FLAWS[flaw] else ".map" not in stderr


@pytest.mark.parametrize("flaw", FLAWS)
@pytest.mark.parametrize("backend", ["bpf", pytest.param("ptrace", marks=host_only)])
def test_a_process_that_has_ended_before_its_frames_are_named(spoor, start, pid_of, backend, flaw):
    """The script holds up the naming, from the shell's first call until the program is gone."""
    Path("slow.py").write_text("""if True:
        import os, time
        def on_event(event):
            open("held", "w").close()
            while not os.path.exists("gone"):
                time.sleep(0.01)
            print(event.get("stack"))""")
    script = 'cd .; until test -e held; do :; done; "$@" >pid; : >gone'
    result = spoor.run("script", "-s", "slow.py", f"--backend={backend}", "-k", "-e",
                       "chdir,access", "--", "sh", "-c", script, "sh", *arguments(flaw))
    pid_of(Path("pid").read_text())
    assert_judged(flaw, result.stdout, result.stderr)


@host_only
@pytest.mark.parametrize("flaw", FLAWS)
def test_a_running_process_in_a_container(spoor, start, flaw):
    words = arguments(flaw)
    shutil.copy(words[0], "app")
    outer = start("unshare", "-mpf", "--kill-child", "sh", "-ec",
                  'mount -t tmpfs none /tmp; exec ./app "$@"', "sh", *words[1:],
                  stdin=subprocess.PIPE)
    wait_for_line(outer.stdout, "1")
    pid = int(processes.run(["pgrep", "-P", outer.pid]).stdout)
    tracer = start(spoor.executable, "-k", "-e", "access", "-o", "log", "-p", pid)
    wait_for_line(tracer.stderr, "attached")
    print(file=outer.stdin, flush=True)
    wait_for_text("(main+")
    close_input(outer)
    assert_judged(flaw, text_so_far(), finish(tracer).stderr)


PERF_RECORD = ["perf", "record", "-qBN", "--no-bpf-event", "--call-graph=dwarf", "-o", "perf.data",
               "-e", "syscalls:sys_enter_access"]


@host_only
def test_a_perf_data_of_a_process_that_is_gone(spoor, pid_of):
    def check(flaw, name="perf.data"):
        result = spoor.run("script", "-i", name)
        assert_judged(flaw, result.stdout, result.stderr)

    pid = pid_of(processes.run([*PERF_RECORD, *arguments("none", 0)]).stdout)
    names = Path(f"/tmp/perf-{pid}.map")
    check("none")
    check("none", shutil.copy("perf.data", "copy.data"))
    os.chown(names, STRANGER, STRANGER)
    check("stranger")
    os.chown("perf.data", STRANGER, STRANGER)
    check("none")
    os.utime(names, (10**9, 10**9))
    check("stale")


@host_only
def test_a_perf_data_of_another_users_process_that_still_runs(spoor, start, pid_of):
    app = start(*arguments("none"), stdin=subprocess.PIPE)
    pid = pid_of(processes.read_line(app.stdout))
    script = f"echo >/proc/{pid}/fd/0; head -n1 /proc/{pid}/fd/1"
    processes.run([*PERF_RECORD, "-p", pid, "--", "sh", "-c", script])
    for flaw, owner in ("none", USER), ("root", 0):
        os.chown(f"/tmp/perf-{pid}.map", owner, owner)
        result = spoor.run("script")
        assert_judged(flaw, result.stdout, result.stderr)
