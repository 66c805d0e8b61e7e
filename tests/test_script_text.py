"""spoor script without a script: perf script's text."""

import re

import pytest

from support.programs import program
from support.perf_names import without_stub_names
from support.scripts import (perf_probe_recording, perf_recording, perf_script,
                             perf_tracepoint_recording, probe_recording, recording, script)

pytestmark = pytest.mark.host_only

LINE = re.compile(r" *(\S.*?) +(\d+) \[\d{3}\] +\d+\.\d{6}: +(?:1 +)?(\S+): ?(.*)")


def events(*arguments):
    """Return (name, trace) for each line."""
    return [LINE.fullmatch(line).group(3, 4) for line in script(*arguments).stdout.splitlines()]


def perf_samples():
    return perf_recording("-e", "page-faults/period=1/")


@pytest.mark.parametrize("data", [perf_tracepoint_recording, perf_probe_recording, perf_samples])
def test_equals_perf(data):
    expected = perf_script("-i", data()).stdout
    assert expected.count("\n") > 10
    assert without_stub_names(script("-i", data()).stdout) == without_stub_names(expected)


@pytest.mark.parametrize("data, options", [
    (perf_tracepoint_recording, "--ns -F comm,pid,tid,time,event"),
    (perf_tracepoint_recording, "-F +pid,-cpu,+period --reltime"),
    (perf_probe_recording, "-G"),
    (perf_probe_recording, "--max-stack 1"),
    (perf_samples, "-F sw:tid,ip,sym"),
])
def test_choices_equal_perf(data, options):
    arguments = ["-i", data(), *options.split()]
    expected = without_stub_names(perf_script(*arguments).stdout)
    assert without_stub_names(script(*arguments).stdout) == expected


def test_report_has_the_same_text(spoor):
    data = perf_tracepoint_recording()
    assert spoor.run("report", "--format=perf", "-i", data).stdout == script("-i", data).stdout


def test_own_calls_read_as_the_kernels():
    def futexes(data):
        return [(name, re.sub(r"0x7f\w{10}|uaddr2.*", "", trace))
                for name, trace in events("-i", data) if name.endswith("_futex")]

    assert futexes(recording())[1] == ("syscalls:sys_exit_futex", "0xffffffffffffff92")
    assert [name for name, _ in futexes(recording())] == \
        [name for name, _ in futexes(perf_tracepoint_recording())]
    assert [trace for name, trace in events("-i", recording()) if name.endswith("enter_write")][0] \
        .endswith("count: 0x00000003")


def test_each_call_is_shown_in_one_form():
    named = [name for name, _ in events("-i", recording()) if "syscalls:" in name]
    raw = [event for event in events("-i", recording(), "--raw-syscalls")
           if "syscalls:" in event[0]]
    assert all(name.startswith("syscalls:") for name in named)
    assert {name for name, _ in raw} == {"raw_syscalls:sys_enter", "raw_syscalls:sys_exit"}
    assert len(raw) == len(named)
    assert raw.count(("raw_syscalls:sys_exit", "NR 257 = -2")) == 3


def test_a_recorded_tracepoint_is_not_doubled():
    data = recording("-e", "write", "-e", "syscalls:sys_exit_write")
    assert [name for name, _ in events("-i", data)] == \
        ["syscalls:sys_enter_write", "syscalls:sys_exit_write"] * 7


def test_other_events_have_perfs_names():
    found = dict(events("-i", recording()))
    assert found["signal:signal_deliver"] in ("sig=10 errno=0 code=-6", "sig=17 errno=0 code=1")
    assert re.fullmatch(r"comm=scripted pid=\d+ child_comm=scripted child_pid=\d+",
                        found["sched:sched_process_fork"])
    assert found["sched:sched_process_exec"].startswith(f"filename={program('scripted')} pid=")
    assert re.match(r"prev_comm=scripted prev_pid=\d+ prev_prio=\d+ prev_state=[RSD] ==> ",
                    found["sched:sched_switch"])
    assert {"sched:sched_waking", "sched:sched_process_exit", "minor-faults"} <= found.keys()


def test_own_probes():
    first, second = script("-i", probe_recording()).stdout.split("\n\n")[:2]
    assert re.match(r'scripted +\d+ \[\d+\] +[\d.]+: +probe_scripted:measure: \(\w+\) '
                    r'in=-1 from="plain"\n\t +\w+ measure\+0x\w+ \(/.*/scripted\)\n', first)
    assert re.search(r" main\+0x\w+ .* _start\+0x", first, re.DOTALL)
    assert re.search(r"probe_scripted:measure__return: \(\w+ <- \w+\) retval=-6\n", second)


@pytest.mark.parametrize("arguments, message", [
    ("-F comm,bogus", "-F has no field 'bogus'; choose among comm,"),
    ("-F comm,+pid", "mixes two forms"),
    ("-g ruby", "use one of python|perl"),
    ("-g perl -s x.pl", "give only one of them"),
    ("x.py", "name a script with -s"),
    ("-s missing.py", "cannot read the script 'missing.py'"),
    ("-s /etc/passwd", "cannot tell the language"),
    ("-s x.py --kernel", "the script's own options go after --"),
])
def test_refusals(arguments, message):
    assert message in script(*arguments.split(), status=1).stderr


def test_source_lines_that_are_missing_are_pointed_out():
    result = script("-i", probe_recording(), "-F", "+srcline", status=1)
    assert "--stack-trace=source" in result.stderr


@pytest.mark.parametrize("chosen, expected", [
    ("syscalls:sys_enter_write", {"syscalls:sys_enter_write"}),
    ("syscalls:sys_*_futex", {"syscalls:sys_enter_futex", "syscalls:sys_exit_futex"}),
    ("raw_syscalls:sys_exit", {"raw_syscalls:sys_exit"}),
    ("write,syscalls:sys_enter_write,syscalls:sys_exit_openat",
     {"syscalls:sys_enter_write", "syscalls:sys_exit_write", "syscalls:sys_exit_openat"}),
])
def test_calls_are_chosen_by_perfs_names(chosen, expected):
    def names(*options):
        result = script("-i", recording(), "-F", "event", *options)
        assert not result.stderr
        return [line.strip(" :") for line in result.stdout.splitlines()]

    everything = names("--raw-syscalls") if chosen.startswith("raw") else names()
    assert names("-e", chosen) == [name for name in everything if name in expected] != []
