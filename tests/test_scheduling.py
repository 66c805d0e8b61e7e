"""Switches, wake-ups and page faults are recorded, and explain slow calls."""

import os
import re
import sys
from pathlib import Path

import pytest

from support.overview import summary
from support.programs import program
from support.trace_data import events, record, report

MS = 1_000_000


def test_a_slow_call_says_how_long_it_slept_and_who_woke_it(spoor):
    record(spoor, program("sleeps_and_faults"), "wake")
    calls = [e for e in events(spoor) if e["kind"] == "syscall"]
    read, = [c for c in calls if c["name"] == "read" and c["args"].get("buf") == "!"]
    write, = [c for c in calls if c["name"] == "write"]
    nap = [c for c in calls if c["name"] == "clock_nanosleep"][-1]

    assert read["waker"] == {"context": "thread", "pid": read["pid"], "tid": write["tid"],
                             "comm": "waker"}
    assert nap["waker"] == {"context": "interrupt"}
    assert read["slept"] >= 30 * MS
    for call in read, nap:
        assert 0 < call["slept"] + call["waited"] <= call["duration"]
    assert re.search(rf'read\(3, "!", 1\) = 1 \[slept \d+\.\d{{3}} ms, waited \d+\.\d{{3}} ms '
                     rf'for a CPU, (.* unknown, )?woken by waker/{write["tid"]}\]\n',
                     report(spoor, "--sched"))


@pytest.mark.host_only
def test_slow_calls_alone_can_be_recorded_with_their_sleep(spoor):
    record(spoor, "--duration", "25", program("sleeps_and_faults"), "wake")
    read, = [e for e in events(spoor) if e.get("name") == "read" and e["args"]["buf"] == "!"]
    assert 30 * MS <= read["slept"] <= read["duration"]
    assert read["waker"]["comm"] == "waker"


@pytest.mark.host_only
def test_threads_that_share_a_cpu_preempt_each_other(spoor):
    record(spoor, "-e", "sched", program("sleeps_and_faults"), "compete")
    switches = [e for e in events(spoor, "--sched") if e.get("name", "").startswith("sched:sw")]
    assert len({e["tid"] for e in switches}) == 2
    threads = {thread["tid"]: thread for thread in summary(spoor)["threads"]}
    # Some kernels do not report a switch away from certain threads of their own.
    for tid in threads:
        names = [e["name"] for e in switches if e["tid"] == tid]
        assert ("sched:switch_in",) * 2 not in zip(names, names[1:])
        assert names.count("sched:switch_in") > names.count("sched:switch_out") / 2
        assert (threads[tid]["unknown"] > 0) >= (("sched:switch_out",) * 2 in zip(names, names[1:]))
    assert any(e["args"].get("state") == "preempted" for e in switches)
    assert sum(e["args"].get("waited", 0) for e in switches) >= 50 * MS


def test_faults_name_their_file_or_region(spoor):
    result = spoor.run("record", program("sleeps_and_faults"), "touch")
    said = dict(line.split() for line in result.stdout.splitlines())
    recorded = events(spoor, "--faults")
    faults = {e["args"]["address"]: e for e in recorded if e["kind"] == "fault"}

    for region in "file", "heap", "stack", "anonymous":
        fault = faults[said[region]]
        assert (fault["args"]["region"], fault["args"]["access"]) == (region, "write")
        assert fault["duration"] > 0 and not fault["args"]["in_kernel"]
    assert faults[said["file"]]["args"]["file"] == str(Path("mapped file").absolute())
    assert faults[said["file"]]["args"]["offset"] == 3 * 4096 + 5
    assert faults[said["remapped"]]["args"]["offset"] == 4096
    assert faults[said["kernel"]]["args"]["in_kernel"]
    first = int(said["anonymous"], 16)
    assert all(hex(first + page * 4096) in faults for page in range(2, 64))
    begin, end = (e["time"] for e in recorded if e.get("name") == "getrusage")
    assert sum(e["kind"] == "fault" and begin < e["time"] < end for e in recorded) == int(
        said["counted"])


@pytest.mark.host_only
def test_a_page_from_the_disk_is_a_major_fault(spoor):
    Path("cold").write_bytes(os.urandom(1 << 16))
    script = """if True:
        import mmap, os, resource
        file = os.open("cold", os.O_RDONLY)
        os.fsync(file)
        os.posix_fadvise(file, 0, 0, os.POSIX_FADV_DONTNEED)
        mapped = mmap.mmap(file, 0, prot=mmap.PROT_READ)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_majflt
        mapped[0]
        print(resource.getrusage(resource.RUSAGE_SELF).ru_majflt - before)"""
    majors = int(spoor.run("record", "/usr/bin/python3", "-S", "-c", script).stdout)
    lines = report(spoor, "-e", "faults", "-P", "cold").splitlines()
    assert re.search(rf"{'major' if majors else 'minor'} fault: read at \w+ in /.*/cold\+0x0$",
                     lines[0])


@pytest.mark.host_only
def test_they_are_traced_live_on_request(spoor):
    trace = spoor.trace("-e", "sched,faults", "sleep", "0.01")
    assert trace.matching(r"^=== sched:switch_out sleeping, CPU \d+ goes ")
    assert trace.matching(r"^=== minor fault: execute at 0x\w+ in /usr/lib/.*libc.so.6\+0x")
    assert [line for line in trace.lines if not line.startswith("=== ")] == [
        "+++ exited with 0 +++"]


@pytest.mark.host_only
def test_a_report_says_when_they_were_not_recorded(spoor):
    record(spoor, "-e", "execve", "true")
    warnings = spoor.run("report", "--sched", "--faults").stderr
    assert "no scheduling" in warnings and "no page faults" in warnings


def test_faults_among_thousands_of_mappings(spoor):
    """So many make the kernel's tree of them several levels deep."""
    count = 3000
    Path("pages").write_bytes(bytes(2 * count * 4096))
    script = f"""if True:
        import ctypes, mmap, os
        libc, file = ctypes.CDLL(None), os.open("pages", os.O_RDONLY)
        libc.mmap.restype = ctypes.c_void_p
        for page in range(0, 2 * {count}, 2):
            address = libc.mmap(None, 4096, mmap.PROT_READ, mmap.MAP_PRIVATE, file,
                                ctypes.c_long(page * 4096))
            ctypes.string_at(address + 7, 1)"""
    record(spoor, "-e", "faults", "/usr/bin/python3", "-S", "-c", script)
    faults = [e["args"] for e in events(spoor, "--faults") if e["kind"] == "fault"]
    assert [fault["offset"] for fault in faults if fault.get("file") == os.path.abspath("pages")
            ] == list(range(7, 2 * count * 4096, 2 * 4096))


def test_a_renamed_file_faults_under_its_new_name(spoor):
    Path("first").write_text("text")
    touch = "mmap.mmap(os.open('{}', 0), 0, prot=1)[0]"
    record(spoor, "-e", "faults", sys.executable, "-Sc", f"import mmap, os; {touch.format('first')}"
           f"; os.rename('first', 'second'); {touch.format('second')}")
    files = [Path(event["args"].get("file", "")) for event in events(spoor, "--faults")
             if event["kind"] == "fault"]
    assert [file.name for file in files if file.parent == Path.cwd()] == ["first", "second"]
