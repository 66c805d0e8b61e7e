"""Runs spoor script and perf script, and makes the recordings that their tests share."""

import functools
import json
import os
import tempfile
import textwrap
from pathlib import Path

from support import processes
from support.locations import SPOOR, TESTS
from support.programs import program

PERF_CORE = Path("/usr/lib/perf-core")
EXAMPLES = TESTS.parent / "examples"
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PERF_EXEC_PATH"}
# perf 6.1 writes to freed memory if Perl's stack grows during a handler, so it is grown beforehand.
LARGE_PERL_STACK = {"PERL5OPT": "-Mstrict();sub{}->((0)x100000)"}

# Scripts that print each call of trace_unhandled as JSON: [name, tid, comm, frames, fields].
DUMPERS = {
    "py": """
        import json
        def trace_unhandled(name, context, fields):
            own = [v.decode("latin-1") if isinstance(v, bytearray) else
                   v.encode(errors="surrogateescape").decode("latin-1") if isinstance(v, str) else v
                   for k, v in fields.items() if not k.startswith("common_")]
            print(json.dumps([name.replace("__", ":", 1), fields["common_pid"],
                              fields["common_comm"], fields["common_callchain"], own]))
    """,
    "pl": """
        use JSON::PP;
        my $json = JSON::PP->new->ascii;
        sub trace_unhandled {
            my ($name, $context, $cpu, $secs, $nsecs, $tid, $comm, $frames, @own) = @_;
            print $json->encode([$name =~ s/::/:/r, $tid, $comm, $frames, \\@own]), "\\n";
        }
    """,
}

_folder = tempfile.TemporaryDirectory(prefix="spoor-scripts-")


def checked(*command, status=0, env=None):
    result = processes.run(command, env=ENVIRONMENT | (env or {}))
    assert result.returncode == status, result.stderr
    return result


def script(*arguments, **options):
    return checked(SPOOR, "script", *arguments, **options)


def perf_script(*arguments, env=None, **options):
    return checked("perf", "script", *arguments, env=LARGE_PERL_STACK | (env or {}), **options)


def written(name, text):
    Path(name).write_text(textwrap.dedent(text).lstrip("\n"))
    return name


def dumped(language, *arguments):
    output = script("-s", written(f"dump.{language}", DUMPERS[language]), *arguments).stdout
    return [json.loads(line) for line in output.splitlines()]


def _recorded(tool, options):
    path = tempfile.mkdtemp(dir=_folder.name) + "/data"
    checked(tool, "record", "-o", path, *options, "--", program("scripted"))
    return path


@functools.cache
def recording(*options):
    """Return spoor's recording of programs/scripted.c."""
    return _recorded(SPOOR, options)


@functools.cache
def perf_recording(*options):
    return _recorded("perf", ("-N", "-B", *options))


def probe_recording():
    target = f"uprobe:{program('scripted')}:measure"
    return recording("-g", "-e", f"{target} in=%di:s32 from=+0(%si):string",
                     "-e", f"{target}%return $retval:s32")


@functools.cache
def perf_probe_recording():
    """Return perf's recording of the same probes, with backtraces for the first only."""
    group, subject = f"spoor_test_{os.getpid()}", program("scripted")
    checked("perf", "probe", "-x", subject,
            "-a", f"{group}:measure=measure in=%di:s32 from=+0(%si):string",
            "-a", f"{group}:allocate=allocate_small%return $retval")
    try:
        return _recorded("perf", ("-N", "-B", "-e", f"{group}:measure/call-graph=fp/",
                                  "-e", f"{group}:allocate__return"))
    finally:
        checked("perf", "probe", "-d", f"{group}:*")


def perf_tracepoint_recording():
    return perf_recording("-e", ",".join([
        "raw_syscalls:*", "syscalls:sys_enter_read", "syscalls:sys_exit_read",
        "syscalls:sys_enter_write", "syscalls:sys_exit_write", "syscalls:sys_enter_futex",
        "syscalls:sys_exit_futex", "syscalls:sys_enter_openat", "sched:sched_switch",
        "sched:sched_process_fork", "signal:signal_deliver", "kmem:kmalloc"]))
