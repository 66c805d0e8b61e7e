"""Without BPF, the ptrace back end gives the same records."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import locations, processes
from support.live import (INTERRUPTIBLE, burst, numbers, start_family, text_so_far, wait_for_line,
                          wait_for_text)
from support.processes import close_input, finish, state_of, wait_until
from support.programs import DECODE_I386_SOURCES, DECODE_SOURCES, compiled, program
from support.strace_diff import compare_logs, read_log
from support.trace_data import events

host_only = pytest.mark.host_only
PTRACE = "--backend=ptrace"
POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]


def differences_from_bpf(spoor, command, *flags):
    """Both see one execution. The other tests hold the BPF back end against strace."""
    spoor.run("-f", *flags, "-o", "bpf", spoor.executable, PTRACE, "-f", *flags, "-o", "ptrace",
              *command)
    comparison = compare_logs(read_log(Path("bpf")), read_log(Path("ptrace")))
    assert comparison.equal > 1
    return comparison.differences


@host_only
@pytest.mark.parametrize("source", DECODE_SOURCES + DECODE_I386_SOURCES, ids=lambda path: path.stem)
def test_calls_decode_as_with_bpf(spoor, source):
    assert not differences_from_bpf(spoor, [compiled(source)], "-v", "-y")


@pytest.mark.parametrize("flags", [["-yy"], ["--seccomp-bpf", "-e", "fsync,execve", "-y"]],
                         ids=["all", "filtered"])
def test_descriptors_read_as_with_bpf(spoor, flags):
    differences = differences_from_bpf(spoor, [program("descriptor_kinds")], *flags)
    # Before Linux 6.5, /proc does not say whether an eventfd is a semaphore.
    assert [pair for pair in differences
            if not (locations.IN_GUEST and "eventfd-semaphore=1" in pair.spoor)] == []


@host_only
def test_it_is_chosen_when_bpf_is_not_permitted(spoor):
    trace = spoor.trace("sh", "-c", "exit 3", status=3, wrapper=POWERLESS)
    assert re.fullmatch(r"spoor: .*ptrace.*sudo.*\n", trace.stderr)
    assert trace.lines[-2:] == ["exit_group(3) = ?", "+++ exited with 3 +++"]


@host_only
def test_a_recording_lacks_what_ptrace_cannot_see(spoor):
    assert processes.run([*POWERLESS, spoor.executable, "record", "sleep", "0.01"]).returncode == 0
    nap, = [e for e in events(spoor) if e.get("name") == "clock_nanosleep"]
    assert nap["cpu"] is None and "slept" not in nap and nap["duration"] > 10**7
    assert "no scheduling" in spoor.run("report", "--sched").stderr


@host_only
@pytest.mark.parametrize("arguments, named", [
    (["-e", "sched:sched_switch"], "sched:sched_switch"), (["-e", "uring"], "io_uring"),
    (["--faults"], "page faults"), (["--cgroup", "x"], "--cgroup"),
    (["-e", "uprobe:libc:malloc"], "uprobe:libc:malloc")])
def test_what_it_cannot_give_is_refused(spoor, arguments, named):
    result = processes.run([*POWERLESS, spoor.executable, *arguments, "touch", "started"])
    assert result.returncode == 1 and named in result.stderr and "sudo" in result.stderr
    assert not Path("started").exists()


@host_only
def test_children_are_left_out_without_f_but_keep_working(spoor):
    for flags in [], ["-e", "write"], ["--seccomp-bpf", "-e", "write"]:
        trace = spoor.trace(PTRACE, *flags, "sh", "-c", "/bin/echo child; echo parent")
        assert trace.stdout == "child\nparent\n"
        assert trace.matching("^write") == ['write(1, "parent\\n", 7) = 7']


@host_only
@pytest.mark.parametrize("words", [["-o", "log"], ["-f", "-o", "log"], ["record"]], ids=" ".join)
def test_there_is_a_seccomp_filter_only_on_request(spoor, words):
    def filters_and_no_new_privs(*tracer):
        status = processes.run([*POWERLESS, *tracer, "cat", "/proc/self/status"]).stdout
        return [int(re.search(rf"{key}:\t(\d+)", status)[1])
                for key in ("Seccomp_filters", "NoNewPrivs")]

    tracer = [spoor.executable, *words, "-e", "openat"]
    untraced = filters_and_no_new_privs()
    assert filters_and_no_new_privs(*tracer) == untraced
    assert filters_and_no_new_privs(*tracer, "--seccomp-bpf") == [untraced[0] + 1, 1]


@host_only
def test_the_calls_of_a_child_that_evades_tracing_work(spoor):
    trace = spoor.trace(PTRACE, "-f", "-e", "openat", program("odd_children"), "untraced")
    assert trace.stdout == "open: Success\n"


@host_only
def test_a_child_that_is_not_followed_can_have_another_tracer(spoor):
    spoor.trace(PTRACE, "-e", "openat", "sh", "-ec", "strace -o inner true; :")
    assert "+++ exited with 0" in text_so_far("inner")


@host_only
def test_counts(spoor):
    table = spoor.trace(PTRACE, "-c", "dd", "if=/dev/zero", "of=/dev/null", "count=50",
                        "status=none").matching(" write$")
    assert table[0].split()[3] == "50"


@pytest.mark.parametrize("flags", [
    [], pytest.param(["--seccomp-bpf", "-e", "lseek"], marks=host_only)])
def test_the_program_outlives_a_killed_spoor(spoor, start, flags):
    tracer = start(spoor.executable, PTRACE, *flags, "-o", "log", "sh", "-c",
                   "echo ready; read line; exec dd if=/dev/zero bs=1 skip=1 count=3 status=none",
                   stdin=subprocess.PIPE)
    wait_for_line(tracer.stdout, "ready")
    tracer.kill()
    wait_until(lambda: state_of(tracer.pid) == "Z", "spoor is dead")
    close_input(tracer)
    result = finish(tracer)
    assert (result.stdout, result.stderr) == ("\0\0\0", "")


@host_only
def test_attaching_and_detaching(spoor, start):
    target = start(program("numbered_calls"), stdin=subprocess.PIPE)
    burst(target, 1)
    tracer = start(*INTERRUPTIBLE, spoor.executable, PTRACE, "-o", "log", "-p", target.pid)
    wait_for_text("read(0")
    burst(target, 2)
    tracer.send_signal(signal.SIGINT)
    assert f"Process {target.pid} detached" in finish(tracer).stderr
    assert "TracerPid:\t0\n" in Path(f"/proc/{target.pid}/status").read_text()
    burst(target, 1)
    assert numbers(text_so_far()) == [2, 3]


@host_only
def test_a_family_is_attached_whole(spoor, start):
    family = start_family(start)
    threads = len(os.listdir(f"/proc/{family.pid}/task"))
    tracer = start(spoor.executable, PTRACE, "-f", "-o", "log", "-p", family.pid)
    wait_for_line(tracer.stderr, f"Process {family.pid} attached with {threads} threads")
    close_input(family)
    assert finish(tracer).returncode == finish(family).returncode == 0
    assert re.search(rf"(?m)^{family.pid} +\+\+\+ exited with 0", text_so_far())


@host_only
def test_a_process_that_has_a_tracer_is_refused(spoor, start):
    first = start(spoor.executable, PTRACE, "-o", "log", "sh", "-c", "echo $$; read line",
                  stdin=subprocess.PIPE)
    result = spoor.run(PTRACE, "-p", processes.read_line(first.stdout).strip())
    assert result.returncode == 1 and "other tracer" in result.stderr


@host_only
def test_job_control(spoor, start):
    tracer = start(spoor.executable, PTRACE, "-o", "log", "sh", "-c",
                   "echo $$; kill -STOP $$; echo continued")
    pid = int(processes.read_line(tracer.stdout))
    wait_for_text("--- stopped by SIGSTOP ---")
    assert state_of(pid) in "tT" and "continued" not in text_so_far()
    os.kill(pid, signal.SIGCONT)
    assert finish(tracer).stdout == "continued\n"
