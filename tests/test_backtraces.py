"""Backtraces of live events, with gdb as the oracle."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import processes
from support.live import burst, stopped, text_so_far, wait_for_line, wait_for_text
from support.processes import close_input, finish, read_line, wait_until
from support.programs import program
from support.trace_data import record, report

host_only = pytest.mark.host_only

FIXED_ADDRESSES = ["setarch", "-R"]
POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
WHOLE_CASES = ["small", "big", "deep", "realigned", "signalled", "on_other_stack", "threaded",
               "forked", "coroutine", "generated", "caught_crash"]
BELOW_MAIN = 3


def symbols(event):
    return [frame["symbol"] for frame in event["stack"]]


def own_symbols(event, name="backtraces"):
    return [f["symbol"] for f in event["stack"] if Path(f["object"] or "").name == name]


def by_label(recorded):
    calls = [e for e in recorded if e["kind"] == "syscall" and "pathname" in e["args"]]
    for pid in {call["pid"] for call in calls}:
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    return {call["args"]["pathname"]: call for call in calls}


def trace_cases(spoor, *cases, flags=("-k",), **options):
    return by_label(spoor.trace("-f", "--json", *flags, "-e", "access", program("backtraces"),
                                *cases, **options).events)


def compile_c(name, source, *flags, compiler="gcc"):
    Path(name).write_text(source)
    subprocess.run([compiler, "-O2", *flags, name, "-o", Path(name).stem], check=True)
    return Path(Path(name).stem).absolute()


@pytest.mark.parametrize("wrapper", [[], pytest.param(POWERLESS, marks=host_only)],
                         ids=["bpf", "ptrace"])
def test_stacks_are_whole(spoor, wrapper):
    calls = trace_cases(spoor, *WHOLE_CASES, wrapper=wrapper)
    assert {case: own_symbols(calls[case]) for case in WHOLE_CASES} == {
        "small": ["leaf", "small", "main", "_start"],
        "big": ["leaf", "small", "big", "main", "_start"],
        "deep": ["leaf", "small", *["recurse"] * 201, "deep", "main", "_start"],
        "realigned": ["leaf", "small", "realigned", "main", "_start"],
        "signalled": ["leaf", "small", "handler", "signalled", "main", "_start"],
        "on_other_stack": ["leaf", "small", "handler", "on_other_stack", "main", "_start"],
        "threaded": ["leaf", "small", "big", "in_thread"],
        "forked": ["leaf", "small", "forked", "main", "_start"],
        "coroutine": ["leaf", "small"],
        "generated": ["leaf", "small", "run_generated", "generated", "main", "_start"],
        "caught_crash": ["leaf", "small", "handler", "crash", "caught_crash", "main", "_start"],
    }
    assert [label for label, call in calls.items() if "stack_cut" in call] == []
    generated = calls["generated"]["stack"][3]
    assert (generated["symbol"], generated["object"], generated["offset"]) == (
        "made \x1bat run time", f"/tmp/perf-{calls['generated']['pid']}.map", 6)


def gdb_prologue():
    """Without debug files, gdb adds no frames for inlined functions and tail calls."""
    settings = ["debug-file-directory /nonexistent", "debuginfod enabled off",
                "backtrace past-main on", "startup-with-shell off"]
    return ["gdb", "-nx", "-batch", *(f"-iex=set {setting}" for setting in settings),
            "-ex=handle SIGUSR1 nostop noprint"]


@host_only
@pytest.mark.parametrize("calls, cases", [
    ("access", ["small", "big", "deep", "realigned", "signalled", "on_other_stack", "threaded"]),
    ("clock_gettime,openat", ["through_vdso", "late_library"])])
def test_every_address_is_the_one_that_gdb_finds(spoor, calls, cases):
    command = [program("backtraces"), *cases]
    Path("commands").write_text(
        f"tbreak main\nrun\ncatch syscall {calls.replace(',', ' ')}\n"
        "commands\nsilent\nif $rax == -38\necho STACK\\n\nframe apply all -q p/x $pc\nend\n"
        "continue\nend\ncontinue\n")
    shown = processes.run([*gdb_prologue(), "-x", "commands", "--args", *command]).stdout
    expected = [re.findall(r"= (0x\w+)", stack) for stack in shown.split("STACK")[1:]]
    traced = spoor.trace("-fk", "--json", "-e", calls, *command, wrapper=FIXED_ADDRESSES).events
    stacks = [[frame["ip"] for frame in e["stack"]] for e in traced if e["kind"] == "syscall"]
    assert len(expected) >= len(cases)
    assert stacks[-len(expected):] == expected


@host_only
def test_every_call_of_real_programs_has_a_whole_stack(spoor):
    script = "ls -l / | sort; /usr/bin/python3 -S -c 'import threading as t; t.Thread().start()'"
    recorded = spoor.trace("-fk", "--json", "sh", "-c", script).events
    calls = [event for event in recorded if event["kind"] == "syscall"]
    assert len(calls) > 300
    assert [(call["name"], symbols(call)) for call in calls if "stack_cut" in call] == []


@host_only
def test_an_ordinary_user_gets_stacks_through_a_library_opened_later(spoor):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        tracer, target = (shutil.copy(p, folder) for p in (spoor.executable, program("backtraces")))
        result = processes.run(["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                                tracer, "-fk", "-e", "openat", target, "late_library"], cwd=folder)
    stack = result.stderr.partition('"late_library"')[2]
    assert re.search(r"libz\.so.*\n.*\(late_library\+.*\n.*\(main\+", stack), result.stderr


@host_only
def test_the_text_is_that_of_strace(spoor):
    def own_lines(text):
        return [line for line in text.splitlines() if re.search(r'/backtraces\(|"big"', line)]

    command = ["-k", "-e", "access", program("backtraces"), "big"]
    expected = own_lines(processes.run(["/usr/bin/strace", *command]).stderr)
    assert len(expected) == 6
    assert own_lines(spoor.trace(*command).text) == expected


@host_only
def test_a_cut_stack_says_why(spoor):
    calls = trace_cases(spoor, "huge", "frameless")
    assert own_symbols(calls["huge"]) == ["leaf", "small", "huge"]
    assert calls["huge"]["stack_cut"] == "deeper than the copy of the stack"
    assert symbols(calls["frameless"])[-1] == "made \x1bat run time"
    assert calls["frameless"]["stack_cut"] == "no unwind information"

    text = spoor.trace("--call-graph=dwarf,8k", "-e", "access", program("backtraces"), "big").text
    assert re.search(r"\(big\+0x\w+\) \[0x\w+\]\n > backtrace cut: deeper than the copy", text)
    assert "stack_cut" not in trace_cases(spoor, "huge", flags=["--call-graph=dwarf,1M"])["huge"]


@host_only
def test_the_frame_limit(spoor):
    lines = spoor.trace("-k", "--stack-trace-frame-limit=2", "-e", "access", program("backtraces"),
                        "small").lines
    assert "(leaf+0x" in lines[-3]
    assert lines[-2] == " > too many stack frames"
    call = trace_cases(spoor, "small", flags=["-k", f"--max-stack={4 + BELOW_MAIN}"])["small"]
    assert symbols(call)[-1] == "_start" and "stack_cut" not in call


@host_only
def test_a_fatal_signal_has_the_stack_of_the_crash(spoor):
    trace = spoor.trace("-k", "--json", "-e", "none", program("backtraces"), "crash", status=-11)
    crash, = [event for event in trace.events if event["kind"] == "signal"]
    assert crash["stack"][0] == {"ip": "0x0", "symbol": None, "object": None}
    assert own_symbols(crash) == ["crash", "main", "_start"]


@host_only
def test_frame_pointers_are_followed_on_request(spoor):
    source = """#include <unistd.h>
        __attribute__((noipa)) int inner(void) {
            int result;
            asm volatile("syscall" : "=a"(result) : "a"(21), "D"("label"), "S"(0) : "rcx", "r11");
            return result + getppid();
        }
        __attribute__((noipa)) int outer(void) { return inner() + 1; }
        int main(void) { return !outer(); }"""
    executable = compile_c("chain.c", source, "-O0", "-fno-asynchronous-unwind-tables")
    for method in "fp", "dwarf":
        trace = spoor.trace(f"--call-graph={method}", "--json", "-e", "access", executable)
        call = by_label(trace.events)["label"]
        assert symbols(call)[:3] == ["inner", "outer", "main"]
        assert ("stack_cut" in call) == (method == "fp")


@host_only
def test_names_are_demangled_and_source_comes_on_request(spoor):
    source = """#include <unistd.h>
        namespace shop { template <class T> struct Cart {
            __attribute__((always_inline)) int check() { return access("label", 0) + 1; }
            __attribute__((noipa)) int pay() {
                return check() * 3;
            } }; }
        int main() { return shop::Cart<int>().pay() * 2; }"""
    executable = compile_c("cart.cc", source, "-g", compiler="g++")

    def own_frames(*flags):
        call = by_label(spoor.trace(*flags, "--json", "-e", "access", executable).events)["label"]
        return [(f["symbol"], f.get("inlined"), Path(f.get("file", "")).name, f.get("line"))
                for f in call["stack"] if f["object"] == str(executable)][:-1]

    check, pay = "shop::Cart<int>::check", "shop::Cart<int>::pay"
    assert own_frames("-k") == [(pay, None, "", None), ("main", None, "", None)]
    assert own_frames("-k", "--inline")[:2] == [(check, True, "", None), (pay, None, "", None)]
    assert own_frames("-kk") == own_frames("--stack-trace=source") == [
        (check, True, "cart.cc", 3), (pay, None, "cart.cc", 5), ("main", None, "cart.cc", 7)]
    assert re.search(rf"\n > {executable}\({check}\(\)\) \[0x\w+\] \S*cart.cc:3 \(inlined\)\n",
                     spoor.trace("-kk", "-e", "access", executable).text)
    assert f"{executable}({pay}()+0x" in spoor.trace("-k", "-e", "access", executable).text


@host_only
def test_a_32_bit_program_is_unwound(spoor, start):
    tracer = start(spoor.executable, "-k", "-o", "log", "-e", "access,write",
                   program("backtraces_i386"), stdin=subprocess.PIPE)
    wait_for_text("ready")
    close_input(tracer)
    assert finish(tracer).returncode == 0
    stack = Path("log").read_text().partition('access("handler"')[2]
    assert re.findall(r"(?:i386|vdso\])\((\w+)\+", stack) == [
        "__kernel_vsyscall", "handler", "__kernel_sigreturn", "__kernel_vsyscall", "main", "_start"]


@host_only
def test_a_running_process_whose_file_is_deleted(spoor, start):
    shutil.copy(program("backtraces"), "backtraces")
    target = start("./backtraces", "awaited", stdin=subprocess.PIPE)
    assert read_line(target.stdout) == "ready\n"
    os.unlink("backtraces")
    tracer = start(spoor.executable, "-k", "-o", "log", "-p", target.pid)
    wait_for_line(tracer.stderr, "attached")
    close_input(target)
    finish(tracer)
    blocked, _, rest = Path("log").read_text().partition('access("awaited"')
    assert "(awaited+0x" in blocked
    stack = rest.partition("exit_group")[0]
    assert re.findall(r"/backtraces\((\w+)", stack) == [
        "leaf", "small", "big", "awaited", "main", "_start"]


@host_only
def test_a_recording_needs_no_binary_and_holds_each_stack_once(spoor):
    shutil.copy(program("backtraces"), "backtraces")
    path = record(spoor, "-g", "-e", "access", "./backtraces", "big", "repeated")
    os.unlink("backtraces")
    text = report(spoor)
    assert text.count("(big+0x") == 1
    assert text.count("(repeated+0x") == text.count('"repeated"') == 50000
    assert path.stat().st_size < 50 * 50000
    assert " > " not in report(spoor, "--hide-call-graph")


@host_only
def test_a_large_buffer_is_skipped_once_its_frame_is_known(spoor, start):
    """A ring this small holds one copy of the stack, or hundreds without the buffer."""
    tracer = start(spoor.executable, "-k", "-o", "log", "--ring-size=256k", "-e", "access",
                   program("backtraces"), "buffered", stdin=subprocess.PIPE)
    wait_for_line(tracer.stdout, "ready")
    for count in 1, 2, 3:
        burst(tracer, count)
        wait_until(lambda: text_so_far().count("(buffered+") == count * (count + 1) // 2,
                   "the calls are shown")
    with stopped(tracer):
        burst(tracer, 60)
    close_input(tracer)
    assert finish(tracer).returncode == 0
    assert text_so_far().count("(main+") == 66
    assert text_so_far().count("(recurse+") == 1 + 3 + 6 + 20 * 6


@host_only
def test_a_replaced_file_never_lends_its_names(spoor):
    source = """#include <unistd.h>
        __attribute__((noipa)) int NAME(void) { return access(LABEL, 0) + 1; }
        int main(void) { return NAME() * 2; }"""
    for name in "first", "other":
        compile_c(f"{name}.c", source, f"-DNAME={name}", f'-DLABEL="{name}"')
    script = "for p in first other first other; do cp $p a; ./a; cp $p b; ./b; rm b; done"
    recorded = spoor.trace("-fk", "--json", "-e", "access", "sh", "-c", script).events
    calls = [e for e in recorded if e.get("args", {}).get("pathname") in ("first", "other")]
    assert len(calls) == 8
    for call in calls:
        assert (symbols(call)[1], call.get("stack_cut")) in [
            (call["args"]["pathname"], None), (None, "the file cannot be read")]


@host_only
def test_probes_and_return_probes_have_whole_stacks(spoor):
    executable = program("backtraces")
    probes = [f"-euprobe:{executable}:{place}" for place in ("leaf", "small%return", "big%return")]
    hits = [e for e in spoor.trace("-k", "--json", *probes, executable, "big").events
            if e["kind"] == "probe"]
    assert [own_symbols(hit) for hit in hits] == [
        ["leaf", "small", "big", "main", "_start"], ["small", "big", "main", "_start"],
        ["big", "main", "_start"]]
    assert not any("stack_cut" in hit for hit in hits)


def test_the_kernels_frames_and_the_returns_that_it_hides(spoor):
    traced = spoor.trace("-k", "--json", "-e", "signal:signal_generate", "-e", "access",
                         program("backtraces"), "signalled", "return_probed").events
    hit, = [event for event in traced if event["kind"] == "tracepoint"]
    kernel = [frame["symbol"] for frame in hit["stack"] if frame.get("kernel")]
    assert "send_signal" in kernel[0] and kernel[-1].startswith("entry_SYSCALL_64")
    assert own_symbols(hit) == ["signalled", "main", "_start"]
    assert own_symbols(by_label(traced)["return_probed"]) == [
        "leaf", "small", "big", "return_probed", "main", "_start"]


@host_only
def test_one_damaged_unwind_entry_spares_the_others(spoor):
    Path("app.c").write_text("""#include <unistd.h>
        asm("unused: .cfi_startproc; .cfi_escape 0x0f, 0x40, 0x77, 8; ret; .cfi_endproc");
        int main(void) { return !getppid(); }""")
    assert processes.run(["cc", "-O2", "app.c", "-o", "app"]).returncode == 0
    call = spoor.trace("--json", "-k", "-e", "getppid", "./app").events[0]
    assert symbols(call)[1] == "main" and symbols(call)[-1] == "_start"


@host_only
def test_a_stub_is_named_and_unwound(spoor):
    executable = compile_c("stub.c", "#include <unistd.h>\nint main(void) { return !getppid(); }")
    listing = processes.run(["objdump", "-d", executable]).stdout
    address = re.search(r"^0*(\w+) <getppid@plt>:", listing, re.MULTILINE)[1]
    hit = spoor.trace("-k", "--json", f"-euprobe:{executable}:0x{address}", executable).events[0]
    assert own_symbols(hit, "stub") == ["getppid@plt", "main", "_start"]


@host_only
def test_samples_are_named_with_and_without_stacks(spoor):
    source = """#include <time.h>
        __attribute__((noipa)) void spin(void) { for (volatile int i = 0; i < 1000000; i++); }
        int main(void) { while (clock() < CLOCKS_PER_SEC / 10) spin(); }"""
    command = ["-e", "cpu-clock", compile_c("busy.c", source)]
    samples = [e for e in spoor.trace("--json", *command).events if e["kind"] == "sample"]
    assert "spin" in [sample["place"]["symbol"] for sample in samples]
    samples = [e for e in spoor.trace("-k", "--json", *command).events if e["kind"] == "sample"]
    assert ["spin", "main", "_start"] in [own_symbols(sample, "busy") for sample in samples]


@host_only
def test_javascript_is_named_from_nodes_map(spoor):
    Path("app.js").write_text("""
        function inner(i) { return i % 100000 ? i : require('fs').existsSync('label'); }
        function outer() { let sum = 0; for (let i = 1; i <= 500000; i++) sum += inner(i); }
        outer();""")
    trace = spoor.trace("-k", "--json", "-e", "access", "node", "--perf-basic-prof", "app.js")
    call = by_label(trace.events)["label"]
    assert any(re.search(r"outer .*app\.js:3", name or "") for name in symbols(call))
    assert symbols(call)[-1] == "_start" and "stack_cut" not in call


@host_only
@pytest.mark.parametrize("option, complaint", [
    ("--call-graph=lbr", "use dwarf"), ("--call-graph=dwarf,1G", "--call-graph"),
    ("--call-graph=dwraf", "dwarf"), ("--stack-trace=all", "source"),
    ("--stack-trace-frame-limit=0", "--stack-trace-frame-limit")])
def test_bad_options_are_explained(spoor, option, complaint):
    result = spoor.run(option, "true")
    assert result.returncode != 0 and complaint in result.stderr


@host_only
@pytest.mark.parametrize("flags", [["-pie"], ["-no-pie", "-fno-pie", "-fcf-protection"]], ids=str)
def test_a_stripped_program_keeps_main_and_start(spoor, flags):
    source = """#include <unistd.h>
        __attribute__((noipa)) int inner(void) { return access("label", 0) + 1; }
        int main(void) { return inner() * 2; }"""

    def own_frames(name, *more):
        built = compile_c(f"{name}.c", source, *flags, *more)
        call = by_label(spoor.trace("--json", "-k", "-e", "access", built).events)["label"]
        return [(f["symbol"], f.get("offset")) for f in call["stack"] if f["object"] == str(built)]

    named = own_frames("named")
    assert [symbol for symbol, _ in named] == ["inner", "main", "_start"]
    assert own_frames("stripped", "-s") == [(None, None), *named[1:]]
