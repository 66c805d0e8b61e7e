"""Threads that are preempted in spoor's kernel programs, or sleep there, disturb no others."""

import re
import subprocess

import pytest

from support import processes
from support.live import numbers, stopped, wait_for_line
from support.programs import program

pytestmark = pytest.mark.every_guest

FIRST_OFFSET = 1_000_000


def traced(spoor, options, kind, threads, count):
    trace = spoor.trace("-f", "-qq", *options, program("preempted"), kind, threads, count)
    assert trace.stderr == ""
    return trace.text


def assert_each_once(found, count, first=0):
    found = sorted(map(int, found))
    assert len(found) == count and found == list(range(first, first + count))


def seeks(json_lines):
    """Python takes long to parse this much JSON in a guest."""
    return re.findall(r'"offset":(\d+),"whence":"SEEK_SET"},"ret":(\w+)', json_lines)


@pytest.mark.parametrize("threads, count", [(8, 2500), (64, 200)])
def test_every_call_comes_with_its_own_result(spoor, threads, count):
    text = traced(spoor, ["--json", "-e", "lseek"], "calls", threads, count)
    assert "entry_unseen" not in text
    assert_each_once([offset for offset, result in seeks(text) if offset == result],
                     threads * count, FIRST_OFFSET)


def test_calls_come_beside_a_tracepoint_too(spoor):
    """There the hooks have copies, and no backstop."""
    text = traced(spoor, ["--json", "-e", "lseek,sched:sched_process_exec"], "calls", 7, 1500)
    assert_each_once([offset for offset, result in seeks(text) if offset == result], 7 * 1500,
                     FIRST_OFFSET)


def test_counts_are_exact(spoor):
    text = traced(spoor, ["-c", "-e", "lseek,getppid"], "calls", 16, 500)
    assert re.findall(r"(\d+) +(?:lseek|getppid)$", text, re.MULTILINE) == ["8000", "8000"]


def test_cpu_time_is_never_negative(spoor):
    """Beside a tracepoint the hooks have no backstop, so they are preempted."""
    options = ["--json", "-c", "-e", "lseek,getppid,sched:sched_process_exec"]
    longest = re.findall(r'"longest":(\d+)', traced(spoor, options, "calls", 7, 1500))
    assert len(longest) == 2 and all(int(time) < 2**63 for time in longest)


def test_no_child_is_missed(spoor):
    assert_each_once(numbers(traced(spoor, ["-e", "lseek", "-e", "signal=none"], "forks", 16, 40)),
                     16 * 40)


def test_no_thread_is_scheduled_after_its_exit(spoor):
    text = spoor.trace("-f", "--json", "-e", "sched", "-e", "signal=none", program("preempted"),
                       "forks", 8, 25).text
    ended = set()
    for line in text.splitlines():
        tid = re.search(r'"tid":(\d+)', line)[1]
        assert tid not in ended, line
        if '"kind":"exit"' in line:
            ended.add(tid)
    assert len(ended) > 8 * 25


def test_every_io_uring_operation_comes(spoor):
    text = traced(spoor, ["-e", "uring"], "operations", 16, 200)
    assert_each_once(re.findall(r"READ\(-1, NULL, 0, (\d+)\) += -1 EBADF", text), 16 * 200)


def test_the_tracepoint_of_one_call_beside_that_of_all(spoor):
    text = traced(spoor, ["-e", "syscalls:sys_exit_lseek", "-e", "raw_syscalls:sys_exit",
                          "--filter", "id == 8"], "calls", 16, 200)
    assert_each_once(re.findall(r"sys_exit\(NR 8 = (\d+)", text), 16 * 200, FIRST_OFFSET)
    assert_each_once([int(result, 16) for result in re.findall(r"sys_exit_lseek\((\w+)", text)],
                     16 * 200, FIRST_OFFSET)


# A kernel program that shares its stack with another thread's can crash the machine.
@pytest.mark.guest_only
@pytest.mark.parametrize("kind, probe, values, count", [
    ("strings", "with_string tid=%di:s64 i=%si:s64 s=%dx:string",
     r'tid=\1, i=(\d+), s="\1-\2"', 300),
    ("doubles", "with_double tid=%di:s64 i=%si:s64 x=%xmm0:f64", r"tid=\1, i=(\d+), x=\2\.5", 30),
], ids=["strings", "doubles"])
def test_a_probe_has_its_own_threads_values(spoor, kind, probe, values, count):
    text = traced(spoor, ["-e", f"uprobe:{program('preempted')}:{probe}"], kind, 12, count)
    found = re.findall(rf"^(\d+) +=== probe_preempted:\w+\({values}\)$", text, re.MULTILINE)
    assert_each_once([number for _, number in found], 12 * count)


def test_threads_that_wait_for_a_page_hide_no_calls(spoor):
    trace = spoor.trace("-f", "--json", "-e", "openat,lseek", program("sleepers"))
    assert trace.stderr == "" and "entry_unseen" not in trace.text
    assert [call["args"]["offset"] for call in trace.calls("lseek")] == list(range(100))
    # Where hooks cannot sleep, spoor waits a second for a page, which a slow guest can outlast.
    late = trace.calls("openat")[-6:]
    assert len(late) == 6
    for number, call in enumerate(late):
        name = call["args"]["pathname"]
        assert name == f"late-{number}" or (call["duration"] > 1e9 and name.startswith("0x"))


def test_what_is_skipped_while_spoor_is_stopped_is_told_and_never_wrong(spoor, start):
    tracer = start(spoor.executable, "record", "-q", "-e", "lseek,sched:sched_process_exec",
                   program("preempted"), "calls", 64, 100, stdin=subprocess.PIPE)
    wait_for_line(tracer.stdout, "ready")
    with stopped(tracer):
        processes.close_input(tracer)
        wait_for_line(tracer.stdout, "done")
    said = processes.finish(tracer).stderr
    text = spoor.run("report", "--json").stdout

    found = seeks(text)
    assert found and [pair for pair in found if pair[1] not in (pair[0], "null")] == []
    if sum(result != "null" for _, result in found) < 64 * 100:
        assert "the kernel skipped" in said
        assert re.search(r'"kind":"warning".*the kernel skipped', text)
