"""-e inject= and -e fault=, with strace as the oracle."""

import random
import signal
import subprocess
from pathlib import Path

import pytest

from support import locations
from support.live import INTERRUPTIBLE, wait_for_text
from support.processes import close_input, finish
from support.programs import program
from support.tampering import CASES, TRACED, comparable
from support.trace_data import events, report

host_only = pytest.mark.host_only
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
OTHERS = {
    "read-only": "-e trace=access -e inject=access:poke_enter=@arg1=2f00:when=2",
    "success": "-e inject=chdir:retval=-2:when=1 -e inject=getcwd:retval=-5000",
    "restart": "-e inject=chdir:error=ERESTARTSYS:when=1",
    "untraced": "-e trace=getcwd -e inject=chdir:error=EIO",
    "first-execve": "-e trace=execve -Z -e inject=execve:error=EIO",
    "raw": "-e raw=all -e inject=chdir:retval=255",
    "failed-only": "-Z -e inject=chdir:retval=0:when=2+2",
    "limit": "--syscall-limit=3 -e inject=chdir:error=EIO",
}


@pytest.mark.parametrize("name", ["tampered", "tampered_i386"])
@pytest.mark.parametrize("case", CASES)
def test_the_program_and_the_trace_are_as_under_strace(spoor, strace, case, name):
    flags, mode = CASES[case]
    arguments = [*TRACED.split(), *flags.split(), program(name), mode]
    trace = spoor.trace(*arguments)
    assert comparable(trace) == comparable(strace.trace(*arguments))
    assert "(INJECTED" in trace.text or "(DELAYED)" in trace.text
    assert trace.stderr == ""


@host_only
@pytest.mark.parametrize("case", OTHERS)
def test_rarer_cases_are_as_under_strace(spoor, strace, case):
    # The pipe stays open until the program has ended, even if the tracer goes first.
    arguments = [*TRACED.split(), *OTHERS[case].split(), program("tampered")]
    assert comparable(spoor.trace(*arguments)) == comparable(strace.trace(*arguments))


@host_only
@pytest.mark.parametrize("flags", [[], ["-f", "--seccomp-bpf"]], ids=["plain", "filtered"])
def test_a_signal_comes_with_a_delay_too(spoor, flags):
    trace = spoor.trace(*flags, "-e", "chdir", "-e", "inject=chdir:signal=10:delay_enter=1:when=2",
                        program("tampered"))
    assert trace.stdout.splitlines()[:2] == ["-1 2 even 0", "-1 2 odd 1"]
    assert len(trace.matching(r"--- SIGUSR1 .*SI_KERNEL")) == 1


@host_only
@pytest.mark.parametrize("name, result", [("tampered", 0x123456789a), ("tampered_i386", -1)])
def test_a_result_that_no_kernel_gives_is_as_under_strace(spoor, strace, name, result):
    arguments = ["-qq", "-e", "umask,dup", f"--inject=umask,dup:retval={result}",
                 program(name), "results"]
    trace = spoor.trace(*arguments)
    assert len(trace.lines) == 2 and comparable(trace) == comparable(strace.trace(*arguments))


@host_only
def test_a_path_is_chosen_as_the_program_gave_it_and_shown_as_poked(spoor):
    trace = spoor.trace("-qq", "-P", "odd", "-e", "inject=chdir:poke_enter=@arg1=2f00:when=3",
                        program("tampered"))
    assert trace.lines[2:] == ['chdir("/") = 0 (INJECTED: args)']


@host_only
def test_only_the_delay_at_entry_is_a_part_of_the_call(spoor):
    first, second, *_ = spoor.trace(
        "--json", "-e", "inject=chdir:delay_enter=30ms:delay_exit=.04s:when=1",
        program("tampered")).calls("chdir")
    assert first["duration"] >= 30e6 and first["delayed"] is True and "delayed" not in second
    assert second["time"] - (first["time"] + first["duration"]) >= 40e6


def start_delayed(start, *arguments):
    """Returns once a thread is held for an hour at its entry into chdir."""
    tracer = start(*INTERRUPTIBLE, locations.SPOOR, "-f", "-I2", "-o", "log", "-e", "chdir,access",
                   "-e", "inject=chdir:delay_enter=3600s:retval=9:syscall=getpid",
                   program("tampered"), "echo", *arguments, **PIPES)
    wait_for_text('chdir("."')
    return tracer


def ask(process, line):
    process.stdin.write(f"{line}\n")
    process.stdin.flush()
    return process.stdout.readline()


@pytest.mark.parametrize("arguments", [[], ["/bin/true"]], ids=["exit", "execve"])
def test_a_delay_holds_up_no_other_thread_nor_the_end(start, arguments):
    tracer = start_delayed(start, *arguments)
    assert ask(tracer, "there?") == "0 there?\n"
    close_input(tracer)
    assert finish(tracer).returncode == 0


def test_a_delay_ends_with_spoor_and_leaves_the_call_whole(start):
    tracer = start_delayed(start)
    tracer.send_signal(signal.SIGKILL)
    assert tracer.stdout.readline() == "0 0 . 0\n"


def test_a_running_process_is_tampered_with_until_spoor_detaches(start):
    target = start(program("tampered"), "echo", **PIPES)
    assert target.stdout.readline() == "0 0 . 0\n"
    tracer = start(*INTERRUPTIBLE, locations.SPOOR, "-o", "log", "-p", str(target.pid),
                   "-e", "inject=access:error=EIO:when=2+")
    wait_for_text("read(0")
    assert [ask(target, word) for word in "abc"] == ["0 a\n", "-1 b\n", "-1 c\n"]
    tracer.send_signal(signal.SIGINT)
    finish(tracer)
    assert ask(target, "d") == "0 d\n"


@host_only
def test_a_recording_carries_it(spoor):
    flags, _ = CASES["poke"]
    result = spoor.run("record", *flags.split(), program("tampered"))
    assert result.returncode == 0, result.stderr
    marks = {"injected", "injected_args", "delayed"}
    assert [(event["name"], event["ret"], marks & set(event)) for event in events(spoor)
            if marks & set(event)] == [("chdir", 0, {"injected_args"}), ("getcwd", 3, marks)]
    for form in "timed", "strace":
        assert "= 3 (INJECTED: args, retval) (DELAYED)" in report(spoor, f"--format={form}")
    assert {line.split()[2] for line in spoor.run("script", "-e", "chdir").stdout.splitlines()
            } == {"[-01]"}, "the CPU is unknown"
    assert ", 2 tampered with" in spoor.run("summary").stdout
    assert '"injected":true' in spoor.run("export", "--format=chrome").stdout


@host_only
@pytest.mark.parametrize("poke, cause", [
    ("chdir:poke_enter=@arg2=00", "argument 2 in thread "),
    ("getcwd:poke_exit=@arg2=00", "as there is no memory at 0x8; 1 poke failed")])
def test_a_poke_that_cannot_be_made_is_told_and_not_marked(spoor, poke, cause):
    trace = spoor.trace(f"--inject={poke}", program("tampered"))
    assert cause in trace.stderr and "INJECTED" not in trace.text


@host_only
@pytest.mark.parametrize("data, fits", [("2f00", True), ("2f0041", False)])
def test_a_poke_that_is_cut_short_is_marked_and_told(spoor, data, fits):
    trace = spoor.trace("-qq", "-e", "chdir", f"--inject=chdir:poke_enter=@arg1={data}",
                        program("tampered"), "edge")
    result, end = trace.stdout.split()
    assert result == "0" and trace.lines == ['chdir("/") = 0 (INJECTED: args)']
    assert trace.stderr == "" if fits else end in trace.stderr


@host_only
@pytest.mark.parametrize("alias, error", [
    ("EWOULDBLOCK", "EAGAIN"), ("enotsup", "EOPNOTSUPP"), ("EDEADLOCK", "EDEADLK")])
def test_an_error_may_go_by_its_other_name(spoor, alias, error):
    trace = spoor.trace("--json", f"--fault=chdir:error={alias}", program("tampered"))
    assert {call["error"] for call in trace.calls("chdir")} == {error}


@host_only
@pytest.mark.parametrize("arguments, cause", [
    ("-e inject=read", "nothing to do"),
    ("-e inject=read:eror=EIO", "did you mean 'error='"),
    ("-e inject=read:error=EIO:retval=1", "exclude each other"),
    ("-e inject=read:error=EIO:when=5..2", "'5..2' is no range"),
    ("-e inject=read:error=EIO:syscall=write", "such as getpid"),
    ("-e inject=read:delay_exit=1min", "'1min' is no delay"),
    ("-e inject=read:poke_exit=@arg2=abc", "two hex digits"),
    ("-e inject=uring:error=EIO", "not system calls"),
    ("-e fault=read:retval=0", "use -e inject="),
    ("-e fault=read --backend=bpf", "leave out --backend=bpf"),
    ("-e fault=read -e sched", "cannot trace scheduling")])
def test_a_bad_expression_is_explained_before_the_command_starts(spoor, arguments, cause):
    result = spoor.run(*arguments.split(), "touch", "started")
    assert result.returncode == 1 and cause in result.stderr and not Path("started").exists()


VALUES = {
    "error": "EIO eperm 1 +2 4095 4096 0 -1 0x1 ENONE",
    "retval": "0 -1 0x7f 010 18446744073709551615 18446744073709551616 1x",
    "signal": "HUP sigurg 64 65 0 RT_3 RTMIN",
    "syscall": "getpid gettid chdir 39 getuid32",
    "delay_enter": "0 1e3 .5us +1 5.ns -1 1m 0x10 inf",
    "delay_exit": "1ms s 1S",
    "poke_enter": "@arg1=00 @arg7=aB,@arg2=00 @arg8=00 @arg0=00 @arg1=0 @arg1=00,@arg1=01 arg1=00",
    "poke_exit": f"@arg1=00, @arg1= @arg1={'00' * 1024} @arg1={'00' * 1025}",
    "when": "1 0 65535 65536 2+ 2+3 2+0 2..2 3..2 1..65535 2..9+ 2..9+3 2.. + 2++ 2.3",
}


@host_only
def test_it_accepts_the_expressions_that_strace_accepts(spoor, strace):
    chance = random.Random(16)
    parts = [f"{name}={value}" for name, values in VALUES.items()
             for value in ["", *values.split()]]
    expressions = [f"inject=chroot:delay_exit=1:{part}" for part in parts] + [
        ":".join([f"{chance.choice(['inject', 'fault'])}=chroot",
                  *chance.sample([part for part in parts[1::3] + [""]], chance.randrange(4))])
        for _ in range(100)]
    assert not [expression for expression in expressions
                if spoor.run("-e", expression, "--check-options", "true").returncode
                != strace.run("-e", expression, "-V").returncode]
