"""spoor record: its targets, its file, and what becomes of the file when things go wrong."""

import os
import re
import resource
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.live import INTERRUPTIBLE, burst, numbers, stopped
from support.processes import close_input, finish, wait_until
from support.programs import program
from support.strace_diff import compare_logs, read_log
from support.terminal import shown_on_terminal
from support.trace_data import events, record, report

host_only = pytest.mark.host_only


def assert_reads_as_live(spoor, command, captured=(), shown=()):
    """Records a live trace of the command, so that both see the same execution."""
    record(spoor, *captured, "--", spoor.executable, "-f", *captured, *shown, "-o", "live",
           *command)
    Path("recorded").write_text(report(spoor, "--format=strace", *shown))
    comparison = compare_logs(read_log(Path("recorded")), read_log(Path("live")))
    assert comparison.equal > 50
    assert not comparison.differences, comparison.report(every_pair=True)


@host_only
@pytest.mark.parametrize("captured, shown", [
    ([], []), ([], ["-yy"]), (["-v", "-s", "200"], ["-X", "verbose", "-xx"]),
    (["-e", "write=1"], ["-e", "write=1"])], ids=["plain", "descriptors", "verbose", "dumps"])
def test_the_text_is_that_of_live_tracing(spoor, captured, shown):
    script = f"ls -l /dev | wc -c; {program('everyday_calls')}; {program('descriptor_kinds')}"
    assert_reads_as_live(spoor, ["sh", "-c", script], captured, shown)


@host_only
@pytest.mark.unsanitized  # ASan reads /proc
def test_network_names_come_from_the_recording(spoor):
    script = """if True:
        import socket
        with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as packets:
            packets.bind(("lo", 0))"""
    record(spoor, "/usr/bin/python3", "-S", "-c", script)
    result = processes.run(["strace", "-o", "log", spoor.executable, "report", "-e", "bind"])
    assert 'sll_ifindex=if_nametoindex("lo")' in result.stdout
    assert not re.search(r"socket\(|/proc/|/sys/", Path("log").read_text())


def test_children_and_the_status_are_kept(spoor):
    result = spoor.run("record", "sh", "-c", "echo hello; (exit 3); exit 7")
    recorded = events(spoor, "--sched", "--faults")
    assert (result.returncode, result.stdout) == (7, "hello\n")
    assert [e["status"] for e in recorded if e["kind"] == "exit"] == [3, 7]
    assert re.fullmatch(rf"spoor: recorded {len(recorded)} events in trace.data \(.* kB\)\n",
                        result.stderr)


@host_only
def test_a_running_process_is_recorded_until_an_interrupt(spoor, start):
    target = start(program("numbered_calls"), stdin=subprocess.PIPE)
    burst(target, 1)
    recorder = start(*INTERRUPTIBLE, spoor.executable, "record", "-p", target.pid)
    wait_until(Path("trace.data").exists, "recording has begun")
    burst(target, 3)
    recorder.send_signal(signal.SIGINT)
    assert "recorded" in finish(recorder).stderr
    assert numbers(report(spoor)) == [2, 3, 4]


@host_only
def test_the_file_is_private_and_the_old_one_is_kept(spoor):
    Path("trace.data").write_text("old")
    path = record(spoor, "true", env=os.environ | {"SUDO_UID": "1234", "SUDO_GID": "5678"}, umask=0)
    status = path.stat()
    assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (0o600, 1234, 5678)
    assert Path("trace.data.old").read_text() == "old"


@host_only
def test_a_link_is_not_followed_and_a_device_is_not_replaced(spoor):
    Path("precious").write_text("kept")
    Path("trace.data").symlink_to("precious")
    os.mknod("null", stat.S_IFCHR | 0o666, os.makedev(1, 3))
    record(spoor, "true")
    record(spoor, "-o", "null", "true")
    assert Path("precious").read_text() == "kept"
    assert Path("null").is_char_device() and not Path("null.old").exists()


@host_only
@pytest.mark.parametrize("arguments, pattern", [
    (["no-such-command"], "no-such-command"), (["-e", "opnat", "true"], "openat"),
    (["-o", "nowhere/x", "true"], "nowhere/x"), (["-y", "true"], "record --help"),
    (["-e", "status=failed", "true"], "spoor report"), ([], "nothing to trace")])
def test_a_run_that_cannot_start_leaves_the_old_recording(spoor, arguments, pattern):
    Path("trace.data").write_text("old")
    result = spoor.run("record", *arguments)
    assert result.returncode == 1 and pattern in result.stderr
    assert Path("trace.data").read_text() == "old"


@host_only
def test_it_streams_through_a_pipe(spoor):
    result = processes.run(["sh", "-c", '"$0" record -o - echo noise | "$0" report -i - -e write',
                            spoor.executable])
    assert result.stderr == "noise\n"
    assert 'write(1, "noise\\n", 6) = 6' in result.stdout
    assert not Path("trace.data").exists()


@host_only
def test_a_terminal_shows_progress(spoor):
    shown = shown_on_terminal([spoor.executable, "record", "sleep", "1"])
    assert re.search(rb"\rrecording: \d+ events, [\d.]+ kB, 0 lost", shown)
    assert re.search(rb"\r\x1b\[Kspoor: recorded \d+ events.*\n$", shown)


@host_only
def test_what_came_before_a_kill_can_be_read(spoor, start):
    recorder = start(spoor.executable, "record", program("numbered_calls"), stdin=subprocess.PIPE)
    burst(recorder, 100)
    wait_until(lambda: len(numbers(spoor.run("report").stdout)) == 100, "the calls are written")
    recorder.kill()
    burst(recorder, 1)
    result = spoor.run("report")
    assert result.returncode == 0 and "incomplete" in result.stderr
    assert numbers(result.stdout) == list(range(1, 101))


@host_only
def test_a_full_disk_spares_the_program_and_the_start(spoor, start):
    recorder = start(spoor.executable, "record", program("numbered_calls"), "paced",
                     stdin=subprocess.PIPE)
    burst(recorder, 1)
    resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    burst(recorder, 100_000)
    result = finish(recorder)
    assert result.returncode == 1 and "File too large" in result.stderr
    result = spoor.run("report")
    kept = numbers(result.stdout)
    assert "incomplete" in result.stderr
    assert kept == list(range(1, len(kept) + 1)) and len(kept) > 1000


@host_only
def test_losses_are_recorded_in_place(spoor, start):
    recorder = start(spoor.executable, "record", "--ring-size=64k", "-e", "lseek",
                     program("numbered_calls"), stdin=subprocess.PIPE)
    burst(recorder, 10)
    with stopped(recorder):
        burst(recorder, 10_000)
    close_input(recorder)
    assert "spoor: lost" in finish(recorder).stderr
    result = spoor.run("report")
    lost = sum(map(int, re.findall(r" lost (\d+) event", result.stdout)))
    assert len(numbers(result.stdout)) + result.stdout.count("+++ exited") + lost == 10_011
    assert f"{lost} events were lost" in result.stderr


@pytest.mark.guest_only
def test_the_whole_machine_is_recorded_without_spoor(spoor):
    record(spoor, "-a", "sh", "-c", f"{program('numbered_calls')} </dev/null; sleep 0.05")
    recorded = events(spoor, "--sched", "--faults", "--comm", "sleep")
    assert recorded[-1]["kind"] == "exit"
    assert [e["slept"] > 0 for e in recorded if e.get("name") == "clock_nanosleep"] == [True]
    assert not report(spoor, "--comm", "spoor", "-e", "write,poll")
