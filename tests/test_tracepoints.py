"""Kernel tracepoints, their filters, and the sampling clock."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import processes
from support.json_lines import parse_events
from support.live import burst, stopped, text_so_far, wait_for_text
from support.locations import IN_GUEST
from support.processes import close_input, finish
from support.programs import program

host_only = pytest.mark.host_only


def hits(events, name):
    return [event for event in events if event.get("name") == name]


def test_fields_are_typed_and_printed_as_the_kernel_does(spoor):
    """A guest is traced as a whole, which takes in its idle tasks."""
    whole = ["-a", "-e", "cpu-clock", "-F", "100"] if IN_GUEST else []
    trace = spoor.trace("--json", *whole, "-e", "access",
                        "-e", "sched:sched_process_ex*,syscalls:sys_enter_a*",
                        "-e", "sock:inet_sock_set_state", "--filter", "newstate == 2",
                        "-e", "sched:sched_switch", "--filter", "prev_pid == 0",
                        program("loopback"))
    client, server = map(int, trace.stdout.split())
    events = [event for event in trace.events if event["comm"] == "loopback"]
    [execed] = hits(events, "sched:sched_process_exec")
    assert execed["kind"] == "tracepoint"
    assert execed["args"]["filename"] == str(program("loopback"))
    assert len(hits(events, "sched:sched_process_exit")) == 1
    assert len(hits(events, "syscalls:sys_enter_access")) == len(hits(events, "access")) > 0

    [connecting] = hits(events, "sock:inet_sock_set_state")
    assert connecting["args"].items() >= {
        "saddr": [127, 0, 0, 2], "sport": client, "dport": server, "oldstate": 7}.items()
    assert "saddr=127.0.0.2 daddr=127.0.0.3" in connecting["text"]
    assert "oldstate=TCP_CLOSE newstate=TCP_SYN_SENT" in connecting["text"]

    idle = {event["tid"] for event in hits(trace.events, "sched:sched_switch")}
    assert idle == ({0} if IN_GUEST else set())
    assert bool(hits(trace.events, "cpu-clock")) == IN_GUEST


@host_only
def test_text_matches_perf_on_the_same_run(spoor):
    names = "kmem:kmalloc,sock:inet_sock_set_state,tcp:tcp_probe"
    trace = spoor.trace("-f", "--json", "-e", names, "--filter", "comm == loopback",
                        "perf", "record", "-q", "-B", "-N", "--no-bpf-event", "-o", "perf.data",
                        "-e", names, program("loopback"))
    script = processes.run(["perf", "script", "-i", "perf.data", "-F", "trace:event,trace"])
    theirs = Counter(tuple(line.strip().split(": ", 1)) for line in script.stdout.splitlines())
    ours = Counter((e["name"], e["text"]) for e in trace.events if e["kind"] == "tracepoint")
    assert {name for name, _ in theirs} == set(names.split(","))
    assert not theirs - ours


@host_only
def test_a_recording_carries_symbols_and_strings(spoor):
    assert spoor.run("record", "-e", "timer:hrtimer_start,rcu:rcu_utilization",
                     "sleep", "0.001").returncode == 0
    text = spoor.run("report").stdout
    assert re.search(r"timer:hrtimer_start\(hrtimer=0x\w+ function=hrtimer_wakeup ", text)
    assert "rcu:rcu_utilization(Start context switch)" in text


@host_only
def test_arguments_of_calls_have_their_declared_sign(spoor):
    trace = spoor.trace("--json", "-e", "syscalls:sys_enter_openat", "--filter",
                        'filename.ustring ~ "/dev/n[t-v]l?" && !(flags & 3)', "cat", "/dev/null")
    [opened] = hits(trace.events, "syscalls:sys_enter_openat")
    assert opened["args"]["dfd"] == -100
    assert opened["args"].get("__filename_val", "/dev/null") == "/dev/null"


@host_only
def test_a_glob_of_calls_sees_each_call_once(spoor):
    trace = spoor.trace("--json", "-e", "syscalls:*,all", "uname")
    names = [event["name"] for event in trace.events if event["kind"] == "tracepoint"]
    calls = [event["name"] for event in trace.events if event["kind"] == "syscall"]
    expected = [f"syscalls:sys_{end}_{call}" for call in calls for end in ("enter", "exit")]
    assert [name.replace("_newuname", "_uname").replace("_newfstat", "_fstat") for name in names] \
        == [name.replace("_newfstat", "_fstat") for name in expected[:-1]]
    assert [event["args"]["ret"] for event in hits(trace.events, "syscalls:sys_exit_write")] == [6]


@host_only
def test_a_field_cannot_break_the_line(spoor):
    Path("a\n\033b").symlink_to("/bin/true")
    trace = spoor.trace("-e", "sched:sched_process_exec", "./a\n\033b")
    assert re.fullmatch(r"=== sched:sched_process_exec\(filename=\./a\\n\\33b pid=\d+ .*\)",
                        trace.lines[0])


@host_only
def test_only_the_target_is_traced_and_each_hit_once(spoor, start):
    bystander = start(program("numbered_calls"), "fast", stdin=subprocess.PIPE)
    tracer = start(spoor.executable, "--json", "-o", "log",
                   "-e", "syscalls:sys_enter_lseek", "--filter", "offset <= 3",
                   "-e", "syscalls:sys_enter_lsee?", "--filter", "offset == 3 || offset == 7",
                   program("numbered_calls"), "fast", stdin=subprocess.PIPE)
    for process in (tracer, bystander, tracer):
        burst(process, 5)
    finish(tracer)
    found = hits(parse_events(Path("log").read_bytes()), "syscalls:sys_enter_lseek")
    assert [event["args"]["offset"] for event in found] == [1, 2, 3, 7]


@host_only
def test_losses_count_only_hits_that_pass_the_filter(spoor, start):
    tracer = start(spoor.executable, "--json", "--ring-size=64k", "-o", "log",
                   "-e", "syscalls:sys_enter_lseek", "--filter", "offset & 1",
                   program("numbered_calls"), "fast", stdin=subprocess.PIPE)
    burst(tracer, 10)
    with stopped(tracer):
        burst(tracer, 10_000)
    wait_for_text('"offset":101,')
    burst(tracer, 10)
    assert "spoor: lost" in finish(tracer).stderr
    accounted = 0
    for event in parse_events(Path("log").read_bytes())[:-1]:
        accounted += event.get("count", 1)
        if event["kind"] != "lost":
            assert event["args"]["offset"] == 2 * accounted - 1
    assert accounted == 10_020 // 2


@host_only
def test_tracefs_need_not_be_mounted_and_is_left_so(spoor):
    script = ('umount -q /sys/kernel/tracing; cat /proc/mounts >before; "$@" && '
              'cat /proc/mounts >after')
    trace = spoor.trace("-e", "sched:sched_process_exec", "cp", "/proc/mounts", "during",
                        wrapper=["unshare", "--mount", "sh", "-c", script, "sh"])
    assert trace.matching("sched_process_exec")
    assert "/sys/kernel/tracing" not in Path("before").read_text()
    assert Path("before").read_text() == Path("during").read_text() == Path("after").read_text()


def assert_both_threads_sampled(events):
    samples = [event for event in events if event["kind"] != "exit"]
    assert {event["kind"] for event in samples} == {"sample"}
    assert {event["period"] for event in samples} == {2_000_000}
    in_spin = Counter(e["tid"] for e in samples if e["place"].get("symbol") == "spin")
    assert len(in_spin) == 2
    assert sum(in_spin.values()) > len(samples) / 2


@host_only
def test_clock_samples_a_command(spoor):
    trace = spoor.trace("-f", "--json", "-e", "cpu-clock:u", "-F", "500", program("spin_in_two"))
    assert_both_threads_sampled(trace.events)
    assert not any(event.get("ip", "").startswith("0xffff") for event in trace.events)


@host_only
def test_clock_samples_a_running_process_and_its_new_threads(spoor, start):
    target = start(program("spin_in_two"), stdin=subprocess.PIPE)
    tracer = start(spoor.executable, "-f", "--json", "-o", "log", "-e", "cpu-clock", "-F", "500",
                   "-p", target.pid)
    # Descriptors come and go meanwhile, which ls puts up with.
    processes.wait_until(
        lambda: "perf_event" in processes.run(["ls", "-l", f"/proc/{tracer.pid}/fd"]).stdout,
        "it samples")
    close_input(target)
    assert finish(tracer).returncode == 0
    assert_both_threads_sampled(parse_events(text_so_far().encode()))


@host_only
@pytest.mark.parametrize("arguments, message", [
    (["-e", "sched:sched_swich"], "^~~~~~~~~~~~~~~~~ did you mean 'sched:sched_switch'?"),
    (["-e", "shed:sched_switch"], "did you mean 'sched:sched_switch'?"),
    (["-e", "nothing:*"], "no tracepoint matches 'nothing:*'"),
    (["-e", "sched:sched_switch", "--filter", "next_pid > 1 && prev_pdi == 3"],
     "no field 'prev_pdi' in sched:sched_switch\n  next_pid > 1 && prev_pdi == 3\n"
     "                  ^~~~~~~~ did you mean 'prev_pid'?"),
    (["-e", "sched:sched_switch", "--filter", "prev_comm > 3"], "a string takes ==, != or ~"),
    (["-e", "cpu-clock", "-F", "200000"], "the kernel allows at most"),
])
def test_bad_input_is_explained_before_the_command_runs(spoor, arguments, message):
    result = spoor.run(*arguments, "touch", "ran")
    assert result.returncode == 1
    assert message in result.stderr
    assert not Path("ran").exists()


@host_only
def test_every_tracepoint_is_listed_with_its_fields(spoor):
    lines = spoor.run("list", "tracepoint").stdout.splitlines()
    assert len(lines) > 500
    assert sum(line.endswith("()") for line in lines) < 20
    assert spoor.run("list", "sched:sched_process_exec").stdout == (
        "sched:sched_process_exec(char filename[], pid_t pid, pid_t old_pid)\n")
    assert spoor.run("list", "tracepoint", "sched").stdout.splitlines() == [
        line for line in lines if line.startswith("sched:")]


def test_hits_that_the_kernel_skips_are_reported(spoor, start):
    """The timer interrupts the program that runs for each call."""
    trace = spoor.trace("-f", "-e", "timer:hrtimer_expire_entry",
                        "-e", "raw_syscalls:sys_enter", "--filter", "id == 9999",
                        program("crowd"), "threads", 1, 200_000 if IN_GUEST else 3_000_000)
    assert re.search(r"the kernel skipped \d+ hits", trace.stderr)
