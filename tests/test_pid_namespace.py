"""Pids are those of spoor's own PID namespace."""

import re

import pytest

from support import processes
from support.live import labels, text_so_far
from support.programs import program

NEW_NAMESPACE = ["unshare", "--pid", "--fork"]


@pytest.mark.parametrize("proc", [["--mount-proc"], []], ids=["own-proc", "outer-proc"])
def test_command_inside_a_namespace(spoor, proc):
    trace = spoor.trace("-f", "sh", "-c", "echo $$; /bin/true & echo $!; wait",
                        wrapper=NEW_NAMESPACE + proc)
    shell, child = trace.stdout.split()
    assert {line.split()[0] for line in trace.lines} == {shell, child}
    assert trace.matching(rf'^{child} +execve\("/bin/true"')
    assert trace.matching(rf"^{shell} +--- SIGCHLD .* si_pid={child},")


def test_attach_inside_a_namespace(spoor):
    script = """
        mkfifo input output messages
        "$1" <input >output & family=$!
        exec 3>input
        read ready <output
        "$0" -f -o log -p $family 2>messages 3>&- &
        exec 4<messages
        read attached <&4
        exec 3>&-
        wait
        echo $family"""
    result = processes.run([*NEW_NAMESPACE, "--mount-proc", "sh", "-ec", script,
                            spoor.executable, program("family")])
    assert result.returncode == 0, result.stderr
    assert re.search(rf'^{result.stdout.strip()} +access\("main"', text_so_far(), re.MULTILINE)
    assert len(labels(text_so_far())) == 6


def test_child_in_a_deeper_namespace_has_its_outer_pid(spoor):
    trace = spoor.trace("-f", "--json", *NEW_NAMESPACE, "sh", "-c", "echo $$")
    assert trace.stdout == "1\n"
    outer_pid, = (call["ret"] for call in trace.calls("clone") if call["ret"])
    assert [call["pid"] for call in trace.calls("getpid") if call["ret"] == 1] == [outer_pid]


def test_pids_of_an_inner_namespace_get_their_own_names(spoor):
    trace = spoor.trace("-f", "-Y", "-e", "getpid", "unshare", "-pf", "sh", "-c", ":")
    assert trace.matching(r"<sh> getpid")[-1].endswith("getpid() = 1<sh>")


def test_the_sender_of_an_ignored_signal_has_the_receivers_number(spoor):
    trace = spoor.trace("-f", "-e", "none", "unshare", "-pf", "sh", "-c", "kill -WINCH 1")
    assert len(trace.matching("--- SIGWINCH .*si_pid=1, ")) == 1


@pytest.mark.guest_only
@pytest.mark.every_guest
def test_the_largest_programs_fit_an_old_kernels_stack(spoor):
    result = processes.run([*NEW_NAMESPACE, "--mount-proc", spoor.executable, "record", "-g",
                            "--duration=1", "sleep", "0.1"])
    assert result.returncode == 0, result.stderr
    assert "clock_nanosleep(" in spoor.run("report").stdout


@pytest.mark.parametrize("wrapper, event, warns", [
    (NEW_NAMESPACE, "sched:sched_process_exec", True), ([], "sched:sched_process_exec", False),
    (NEW_NAMESPACE, "raw_syscalls:sys_exit", False)])
def test_the_hosts_pids_in_a_tracepoint_are_marked(spoor, wrapper, event, warns):
    recorded = processes.run([*wrapper, spoor.executable, "record", "-e", event, "true"])
    for result in recorded, spoor.run("report"):
        assert result.stderr.count("the process ids in the fields of sched:") == warns
