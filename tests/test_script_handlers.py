"""What scripts are given, in both languages, and what happens when they go wrong."""

import json
import re
import shutil
import signal
import struct
from pathlib import Path

import pytest

from support import processes
from support.live import INTERRUPTIBLE, wait_for_line
from support.locations import BUILD, SPOOR
from support.programs import program
from support.perf_names import without_stub_names
from support.scripts import (checked, dumped, perf_probe_recording, perf_recording, perf_script,
                             perf_tracepoint_recording, probe_recording, recording, script,
                             written)

pytestmark = pytest.mark.host_only
both = pytest.mark.parametrize("language", ["py", "pl"])

COMMON = "name, context, cpu, secs, nsecs, tid, comm"


def output(language, texts, *arguments, data=recording, **options):
    return script("-i", data(), "-s", written(f"s.{language}", texts[language]), *arguments,
                  **options)


@pytest.mark.parametrize("data", [recording, probe_recording, perf_tracepoint_recording])
def test_languages_agree(data):
    events = dumped("py", "-i", data())
    assert len(events) >= 8
    assert dumped("pl", "-i", data()) == events


def test_frames_and_samples_equal_perfs():
    name = written("s.py", """
        def process_event(event):
            sample = event["sample"]
            print([event.get(key) for key in "ev_name attr comm dso symbol symoff".split()],
                  [sample[key] for key in "pid tid cpu ip time period addr cpumode".split()],
                  [[frame.get(key) for key in ("ip", "sym", "sym_off", "dso")]
                   for frame in event["callchain"]])
    """)
    arguments = ["-i", perf_recording("-g", "-e", "page-faults/period=1/"), "-s", name]
    expected = without_stub_names(perf_script(*arguments).stdout)
    assert without_stub_names(script(*arguments).stdout) == expected


@pytest.mark.parametrize("data, last", [(probe_recording, "(null)"), (perf_probe_recording, "")])
def test_probe_fields_keep_their_types(data, last):
    hits = [own[1:] for name, *_, own in dumped("py", "-i", data()) if name.endswith(":measure")]
    assert hits == [[-1, "plain"], [0, "\xff\x01"], [1, ""], [2, last]]


def test_return_probe_fields():
    entry, end = dumped("py", "-i", probe_recording())[:2]
    assert end[4] == [entry[4][0], entry[3][1]["ip"], -6]


@pytest.mark.parametrize("data", [recording, perf_tracepoint_recording])
def test_call_fields(data):
    events = dumped("pl", "-i", data(), "--raw-syscalls")
    raw = [struct.unpack("6Q", own[1].encode("latin-1")) for name, *_, own in events
           if name == "raw_syscalls:sys_enter" and own[0] == 1]
    assert [(args[0], args[2]) for args in raw] == [(3, 3)] * 7
    named = [own for name, *_, own in dumped("py", "-i", data()) if name.endswith("enter_openat")]
    assert (named[-1][:2], named[-1][3]) == ([257, -100], 0)


@both
def test_order_of_handlers_and_arguments(language):
    result = output(language, {
        "py": """
            import sys
            def trace_begin(): print("begin", *sys.argv[1:], __name__)
            def raw_syscalls__sys_exit(*a): a[8] == 1 and print("raw")
            def syscalls__sys_exit_write(*a): print("named")
            def trace_unhandled(name, context, fields): "write" in name and print("unhandled")
            def process_event(event): "write" in event["ev_name"] and print("any")
            def trace_end(): print("end")
        """,
        "pl": """
            sub trace_begin { print "begin @ARGV __main__\\n" }
            sub raw_syscalls::sys_exit { $_[8] == 1 and print "raw\\n" }
            sub syscalls::sys_exit_write { print "named\\n" }
            sub trace_unhandled { $_[0] =~ /write/ and print "unhandled\\n" }
            sub process_event {
                Perf::Trace::Context::perf_sample_dict()->{ev_name} =~ /write/ and print "any\\n"
            }
            sub trace_end { print "end\\n" }
        """}, "a", "--", "-b")
    assert result.stdout == "begin a -b __main__\n" + "unhandled\nany\nraw\nnamed\n" * 7 + "end\n"


@pytest.mark.parametrize("samples", [[], ["-e", "page-faults/period=20/"]], ids=["alone", "mixed"])
@both
def test_process_event_beside_a_handler_is_as_in_perf(language, samples):
    name = written(f"s.{language}", {
        "py": """
            def syscalls__sys_enter_write(*a): print("named")
            def process_event(event): print(event["attr"][0])
        """,
        "pl": """
            sub syscalls::sys_enter_write { print "named\\n" }
            sub process_event { print unpack("L", $_[1]), "\\n" }
        """}[language])
    arguments = ["-i", perf_recording("-e", "syscalls:sys_enter_write,syscalls:sys_enter_read",
                                      *samples), "-s", name]
    expected = perf_script(*arguments).stdout
    assert expected.count("named") == 7
    assert script(*arguments).stdout == expected


SWITCH_PRINTERS = {
    "py": "def context_switch(*a): print(*map(int, a))",
    "pl": 'sub context_switch { print join(" ", map { $_ + 0 } @_), "\\n" }',
}


@both
def test_context_switches_are_as_in_perf(language):
    data = perf_recording("--switch-events", "-e", "page-faults")
    expected = perf_script("-i", data, "-s", written("perf.py", SWITCH_PRINTERS["py"])).stdout
    assert {line.split()[7] for line in expected.splitlines()} == {"0", "1"}
    result = output(language, SWITCH_PRINTERS, data=lambda: data)
    assert (result.stdout, result.stderr) == (expected, "")


def test_context_switches_of_an_own_recording():
    text = script("-i", recording(), "-e", "sched").stdout
    outs = [line.split()[7] for line in output("py", SWITCH_PRINTERS).stdout.splitlines()]
    assert outs.count("1") == text.count("sched:sched_switch") > 0
    assert outs.count("0") == text.count("spoor:switch_in") > 0
    wrong = output("py", {"py": "def context_switch(time): pass"}, status=1)
    assert "def context_switch(time, cpu, pid, tid, " in wrong.stderr


@pytest.mark.parametrize("handler", ["trace_begin", "syscalls__sys_enter_write", "trace_end"])
def test_interrupts_end_a_stuck_live_script(start, handler):
    name = written("s.py", f"""
        def {handler}(*a):
            open("stuck", "w").close()
            while True: pass
    """)
    tracer = start(*INTERRUPTIBLE, SPOOR, "script", "-s", name, "-e", "write", "--",
                   program("scripted"))
    processes.wait_until(Path("stuck").exists, "the handler runs")
    processes.wait_until(lambda: tracer.send_signal(signal.SIGINT) or tracer.poll() is not None,
                         "spoor has ended")
    assert tracer.returncode == -signal.SIGINT


@pytest.mark.parametrize("parameters", [
    "common_callchain, __syscall_nr, fd, buf, count",
    "stack, number, descriptor, pointer, count, everything",
    "callchain, count, fd",
    "nr, fd, buf, count",
    "chain, nr, fd, buf, count, perf_sample_dict",
    "a, b, c, d, count, *rest",
])
@both
def test_parameters(language, parameters):
    perl = re.sub(r"\$\*", "@", re.sub(r"(^| )", r"\1$", f"{COMMON}, {parameters}"))
    result = output(language, {
        "py": f"def syscalls__sys_enter_write({COMMON}, {parameters}): print(comm, count)",
        "pl": f'use v5.36; sub syscalls::sys_enter_write({perl}) {{ say "$comm $count" }}'})
    assert result.stdout == "scripted 3\n" * 7


def test_handler_that_predates_a_field():
    text = f"""
        def syscalls__sys_enter_write({COMMON}, chain, number, fd, perf_sample_dict):
            print(fd, perf_sample_dict["ev_name"])
    """
    assert output("py", {"py": text}).stdout == "3 syscalls:sys_enter_write\n" * 7


@pytest.mark.parametrize("language, text, signature", [
    ("py", "def syscalls__sys_exit_write(a, b): pass",
     "def syscalls__sys_exit_write(event_name, context, common_cpu, common_secs, common_nsecs, "
     "common_pid, common_comm, common_callchain, __syscall_nr, ret)"),
    ("py", f"def syscalls__sys_exit_write({COMMON}, callchain, result): pass",
     "__syscall_nr, ret)"),
    ("pl", "use v5.36; sub syscalls::sys_exit_write($x) {}", "$__syscall_nr, $ret)"),
    ("py", "def trace_unhandled(a): pass", "trace_unhandled(event_name, context, event_fields"),
    ("py", "def on_event(): pass", "def on_event(event)"),
    ("py", "def trace_end(a): pass", "def trace_end()"),
])
def test_wrong_parameters_are_told_the_right_ones(language, text, signature):
    assert signature in output(language, {language: text}, status=1).stderr


@both
def test_exception_shows_traceback_and_event(language):
    result = output(language, {
        "py": """
            def helper(): raise ValueError("it broke")
            def syscalls__sys_exit_write(*a): print("before"); helper()
            def trace_end(): print("end")
        """,
        "pl": """
            sub helper { die "it broke" }
            sub syscalls::sys_exit_write { eval { die "caught" }; print "before\\n"; helper() }
            sub trace_end { print "end\\n" }
        """}, status=1)
    assert result.stdout == "before\n"
    assert "it broke" in result.stderr and "caught at" not in result.stderr
    assert re.search(rf"s\.{language}.*line 1\b", result.stderr)
    assert re.search(rf"s\.{language}.*line 2\b", result.stderr)
    assert re.search(r"failed on the event: scripted \d+ .* syscalls:sys_exit_write: 0x3\n\Z",
                     result.stderr)


@both
def test_syntax_error_starts_no_command(language):
    name = written(f"s.{language}", "# one\nif ) (\n")
    result = script("-s", name, "--", "touch", "ran", status=1)
    assert "line 2" in result.stderr and not Path("ran").exists()


@pytest.mark.parametrize("status", [0, 5])
@pytest.mark.parametrize("at_top", [False, True])
@both
def test_exit(language, status, at_top):
    result = output(language, {
        "py": f"""
            import sys
            def trace_unhandled(*a): print("once"); sys.exit({status})
            {"trace_unhandled()" * at_top}
        """,
        "pl": f"""
            sub trace_unhandled {{ print "once\\n"; exit {status} }}
            {"trace_unhandled()" * at_top}
        """}, status=status)
    assert (result.stdout, result.stderr) == ("once\n", "")


@pytest.mark.parametrize("name, text", [
    ("s.py", '#!/usr/bin/python3\ndef trace_end():\n    print("""é\nb""")\n'),
    ("s.pl", '#!/usr/bin/perl -w\nsub trace_end {\n    print <<END;\né\nb\nEND\n}\n'),
])
def test_crlf_bom_and_no_extension(name, text):
    Path(name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    shutil.copy(name, "bare")
    for path in (name, "bare"):
        assert script("-i", recording(), "-s", path).stdout == "é\nb\n"


@both
def test_simple_handler_gets_the_json(spoor, language):
    result = output(language, {
        "py": "import json\ndef on_event(event): print(json.dumps(event))",
        "pl": "use JSON::PP; sub on_event { print JSON::PP->new->encode($_[0]), qq(\\n) }"})
    expected = spoor.run("report", "--json", "--sched", "--faults", "-i", recording()).stdout
    assert '"bytes":{"pathname"' in expected
    assert [json.loads(line) for line in result.stdout.splitlines()] == \
        [json.loads(line) for line in expected.splitlines()]


@both
def test_helpers(language):
    result = output(language, {
        "py": """
            from Core import *
            from Util import *
            from perf_trace_context import *
            def sched__sched_switch(name, context, *a):
                print(flag_str(name, "prev_state", 3), common_lock_depth(context),
                      trace_flag_str(9), nsecs_str(nsecs(2, 5)), avg(7, 2), syscall_name(257),
                      strerror(-2), sep="/")
                exit()
        """,
        "pl": """
            use Perf::Trace::Core;
            use Perf::Trace::Util qw(:DEFAULT syscall_name strerror);
            use Perf::Trace::Context;
            sub sched::sched_switch {
                print join("/", flag_str($_[0], "prev_state", 3), common_lock_depth($_[1]),
                    trace_flag_str(9), nsecs_str(nsecs(2, 5)), avg(7, 2), syscall_name(257),
                    strerror(-2)), "\\n";
                exit;
            }
        """}, data=perf_tracepoint_recording)
    assert result.stdout == "S | D/0/IRQS_OFF | HARDIRQ/    2.000000005/3.5/openat/ENOENT\n"


def test_perl_script_may_keep_and_change_its_arguments():
    result = output("pl", {"pl": """
        sub syscalls::sys_enter_write {
            push @kept, \\$_[4], $_[7];
            print scalar @{ $_[7] }, " $_[6]\\n";
            push @{ $_[7] }, 1;
            $_[6] .= "!";
        }
        sub trace_end { my %seen = map { $_ => 1 } @kept; print scalar keys %seen, "\\n" }
    """})
    assert result.stdout == "0 scripted\n" * 7 + "14\n"


@both
def test_output_that_cannot_be_written(language):
    name = written(f"s.{language}", {"py": "def trace_end(): print(1)",
                                     "pl": "sub trace_end { print 1 }"}[language])
    with open("/dev/full", "w") as full:
        result = processes.run([SPOOR, "script", "-i", recording(), "-s", name], stdout=full)
    assert result.returncode == 1 and "No space left" in result.stderr


def test_plug_ins_are_found_beside_an_installed_binary():
    Path("bin").mkdir()
    shutil.copy(SPOOR, "bin/spoor")
    command = ["bin/spoor", "script", "-i", recording(), "-s",
               written("s.py", "import Core\nprint(Core.__file__)")]
    shutil.copytree(BUILD / "src/script", "lib/spoor", ignore=shutil.ignore_patterns("*.p"))
    assert checked(*command).stdout.startswith(f"{Path.cwd()}/lib/spoor/scripts/python/")
    Path("lib/spoor/python.so").write_text("")
    assert "cannot load the python plug-in" in checked(*command, status=1).stderr
    libraries = checked("ldd", SPOOR).stdout
    assert "libpython" not in libraries and "libperl" not in libraries


@both
def test_slow_live_script_loses_nothing(language):
    """The script waits until the command has made all its calls."""
    name = written(f"s.{language}", {
        "py": """
            import os, time
            count = 0
            def syscalls__sys_exit_write(*a):
                global count
                while not count and not os.path.exists("done"):
                    time.sleep(0.01)
                count += a[-1] == 1
            def trace_end(): print(count)
        """,
        "pl": """
            sub syscalls::sys_exit_write {
                select undef, undef, undef, 0.01 until $count or -e "done";
                $count += $_[-1] == 1;
            }
            sub trace_end { print "$count\\n" }
        """}[language])
    work = "dd if=/dev/zero of=/dev/null bs=1 count=200000 status=none; : >done; exit 4"
    assert script("-s", name, "-e", "write", "--", "sh", "-c", work, status=4).stdout == "200000\n"


def test_live_command_keeps_its_environment():
    name = written("s.py", "import os\nassert os.environ['PERF_EXEC_PATH']")
    assert "PERF_EXEC_PATH" not in script("-s", name, "-e", "write", "--", "env").stdout


def test_live_script_gets_its_own_options():
    name = written("s.py", "import sys\nprint(sys.argv[1:])")
    result = script("-s", name, "a", "-e", "write", "--", "-b", "--", program("scripted"))
    assert result.stdout == "['a', '-b']\n"


@both
def test_handlers_that_match_nothing_are_pointed_out(language):
    result = output(language, {"py": "def syscalls__sys_enter_wrte(*a): pass",
                               "pl": "sub syscalls::sys_enter_wrte {}"})
    assert "no event matched a handler" in result.stderr


@both
def test_live_script_works_while_idle_and_ends_on_interrupt(start, language):
    name = written(f"s.{language}", {
        "py": """
            import threading
            ended = threading.Event()
            def trace_begin(): threading.Timer(0.01, lambda: print("tick") or ended.wait()).start()
            def trace_end(): print("end"); ended.set()
        """,
        "pl": """
            use Time::HiRes "alarm";
            sub trace_begin { $SIG{ALRM} = sub { print "tick\\n" }; alarm 0.01 }
            sub trace_end { print "end\\n" }
        """}[language])
    idle = start("sleep", "infinity")
    tracer = start(*INTERRUPTIBLE, SPOOR, "script", "-s", name, "-e", "write", "-p", idle.pid)
    wait_for_line(tracer.stdout, "tick")
    tracer.send_signal(signal.SIGINT)
    assert processes.finish(tracer).stdout == "end\n"


def test_interrupted_reading_says_so():
    name = written("s.py", """
        import signal
        def trace_begin(): signal.raise_signal(signal.SIGINT)
        def trace_end(): print("end")
    """)
    result = checked(*INTERRUPTIBLE, SPOOR, "script", "-i", recording(), "-s", name, status=130)
    assert result.stdout == "end\n" and "only a part" in result.stderr


@both
def test_marks_and_spans(language):
    marks = ["hello", "B|1|work", "C|1|depth|2.5", "E|1"]
    work = "; ".join(f"echo '{mark}' >$SPOOR_MARKER" for mark in marks)
    events = [(name, own) for name, *_, own in
              dumped(language, "-e", "marks", "--", "sh", "-c", work)]
    assert events[:3] == [("spoor:mark", ["hello"]), ("spoor:span_begin", ["work"]),
                          ("spoor:counter", ["depth", 2.5])]
    assert events[3][0] == "spoor:span" and events[3][1][0] == "work" and events[3][1][1] > 0


def test_database_export_is_refused():
    assert "database export" in output("py", {"py": "def sample_table(*a): pass"}, status=1).stderr


def test_perl_script_with_its_own_hook_for_dying():
    text = "$SIG{__DIE__} = sub {}; sub syscalls::sys_exit_write { die 'x' }"
    assert "failed on the event" in output("pl", {"pl": text}, status=1).stderr


def test_what_was_not_recorded_of_a_hits_context_is_unknown():
    name = written("context.py", """
        from perf_trace_context import common_flags, common_pc
        def sched__sched_switch(name, context, *rest):
            print(common_flags(context), common_pc(context))
    """)
    own = script("-s", name, "-e", "sched:sched_switch", "--", "sleep", "0.01").stdout
    assert set(own.splitlines()) == {"-1 -1"}
    perfs = script("-s", name, "-i", perf_tracepoint_recording()).stdout.split()
    assert perfs and all(int(number) > 0 for number in perfs)
