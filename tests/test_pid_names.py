"""-Y, --pidns-translation and -e namespace=new say what an id stood for at the call."""

import re
import sys
from pathlib import Path

import pytest

from support import processes
from support.json_lines import parse_events
from support.programs import program

host_only = pytest.mark.host_only
BACKENDS = ["bpf", "ptrace"]
INSIDE = ["unshare", "--pid", "--fork", "--kill-child"]
WITHOUT_PROC = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs - /proc; exec "$@"', "-"]
ID_CALLS = "kill,tgkill,getpgid,getsid,getpriority,waitid,wait4,fcntl,pidfd_open,pidfd_getfd,kcmp"


def roles(tracer, *options, wrapper=()):
    """The lines of the inner namespace's first process, with names for the outer ids."""
    trace = tracer.trace("-f", "--pidns-translation", *options, "-e", f"{ID_CALLS},clone,clone3",
                         "-e", "signal=SIGUSR1", program("id_roles"), wrapper=wrapper)
    lines = trace.matching_whole(r"")
    start = next(i for i, line in enumerate(lines) if re.search(r"\) = 2\D.*NS", line))
    end = next(i for i, line in enumerate(lines) if line.startswith("kcmp"))
    names = {}
    text = re.sub(r"(?<=/\* )\d+", lambda id: names.setdefault(id[0], f"P{len(names)}"),
                  "\n".join(lines[start:end + 1]))
    # A child may rename itself, or end, before its parent's call returns.
    return [line for line in text.splitlines() if not line.startswith("clone")]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("wrapper", [[], INSIDE], ids=["own proc", "foreign proc"])
def test_ids_of_every_role(spoor, strace, backend, wrapper):
    lines = roles(spoor, "--decode-pids=comm,pidns", "-y", f"--backend={backend}", wrapper=wrapper)
    assert "pidfd_getfd(5<anon_inode:[pidfd]>, 90</dev/zero>, 0)" in "".join(lines)
    assert re.search(r"kill\(-4 /\* P\d+ in strace's PID NS \*/, 0\) = 0", "".join(lines))
    assert lines == roles(strace, "--decode-pids=comm,pidns", "-y")


@host_only
def test_ids_without_proc(spoor, strace):
    assert roles(spoor, wrapper=WITHOUT_PROC) == roles(strace)


@host_only
@pytest.mark.parametrize("backend", BACKENDS)
def test_an_untraced_child_is_named_until_it_is_reaped(spoor, backend):
    script = """import os
child = os.fork() or open('/proc/self/comm', 'wb', 0).write(b'renamed') and os._exit(0)
os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
os.waitpid(child, 0)"""
    trace = spoor.trace("-Y", f"--backend={backend}", "-e", "wait4", sys.executable, "-c", script)
    assert trace.matching(r"^--- SIGCHLD .* si_pid=\d+<renamed>")
    assert trace.matching(r"^wait4\((\d+)<renamed>, .*\) = \1$")


@host_only
def test_the_process_of_a_pidfd_is_named(spoor):
    trace = spoor.trace("-Y", "-yy", "-e", "pidfd_open", sys.executable, "-c",
                        "import os; os.pidfd_open(os.getpid())")
    assert trace.matching(r"^pidfd_open\((\d+<python[\d.]*>), 0\) += \d+<pid:\1>$")


def namespaces_in_text(text):
    return [re.findall(r"\w+:\[\d+\]", line) for line in text.splitlines() if " = " in line]


NAMESPACE_OPTIONS = ["-e", "namespace=new", "-e", "clone,clone3,unshare,setns"]


@pytest.mark.parametrize("backend", BACKENDS)
def test_new_namespaces(spoor, backend):
    trace = spoor.trace(*NAMESPACE_OPTIONS, f"--backend={backend}", program("new_namespaces"))
    assert namespaces_in_text(trace.text) == [line.split() for line in trace.stdout.splitlines()]
    assert trace.matching(r"^unshare\(.*\) = 0 \(ipc:\[\d+\], uts:\[\d+\]\)$")


@host_only
def test_new_namespaces_in_a_recording(spoor):
    printed = spoor.run("record", *NAMESPACE_OPTIONS, program("new_namespaces")).stdout
    expected = [line.split() for line in printed.splitlines()]
    events = parse_events(spoor.run("report", "--json", "--namespace=new").stdout.encode())
    assert [event.get("note", {}).get("namespaces", []) for event in events
            if event["kind"] == "syscall"] == expected
    assert not any(namespaces_in_text(spoor.run("report").stdout))


@host_only
@pytest.mark.parametrize("backend", BACKENDS)
def test_attaching_under_a_foreign_proc(spoor, backend):
    target = "until [ -s log ]; do kill -0 1; done; :"
    script = f"""mkfifo go; sh -c 'exec 9<go; {target}' & exec 8>go
        "$0" --backend={backend} -Y --always-show-pid -e kill -o log -p $!"""
    result = processes.run([*INSIDE, "sh", "-c", script, spoor.executable])
    assert re.match(r"\d+<sh> +kill\(1<\w+>, 0\) += 0", Path("log").read_text()), result.stderr
