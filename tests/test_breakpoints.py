"""Breakpoints never reach code that a program has copied, or a file that it reads as data."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.leftovers import Holdings
from support.live import INTERRUPTIBLE, stopped
from support.uprobes import built, events_so_far, has_begun, hits, interrupt

host_only = pytest.mark.host_only

MOVES = ["mremap", "mprotect", "writable", "memfd", "memfd-shared"]
MOVED = "runs a copy of that code"


def copier():
    return built("copier.c")


def probes_in_copier():
    return [f"-euprobe:{copier()}:{place}" for place in ("mix", "mix%return", "serve")]


def untraced(way):
    result = processes.run([copier(), way])
    assert result.returncode == 0
    return result.stdout


def attach(start, spoor, process, *arguments):
    tracer = start(*INTERRUPTIBLE, spoor.executable, "--json", "-o", "log", "-p", process.pid,
                   *arguments)
    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    return tracer


def order(process, text="\n"):
    process.stdin.write(text)
    process.stdin.flush()
    return processes.read_line(process.stdout)


def waiting_copier(start, way):
    process = start(copier(), way, "wait", stdin=subprocess.PIPE)
    assert processes.read_line(process.stdout) == "started\n"
    return process


def functions_of_access(events):
    call, = [e for e in events if e["kind"] == "syscall" and e["args"].get("pathname") == "request"]
    return [frame["symbol"] for frame in call["stack"][1:4]]


@pytest.mark.parametrize("way", [*MOVES, "one-function", "jit"])
def test_a_program_that_copies_probed_code_lives(spoor, way):
    trace = spoor.trace("--json", "-k", "-eaccess", *probes_in_copier(), copier(), way)

    assert trace.stdout == untraced(way)
    assert (f"cannot fire in process {trace.events[0]['pid']}, which {MOVED}" in trace.stderr) == (
        way in MOVES)
    assert functions_of_access(trace.events) == ["serve", "dispatch", "main"]


@host_only
@pytest.mark.parametrize("way", MOVES)
def test_moved_text_keeps_its_names_under_ptrace(spoor, way):
    trace = spoor.trace("--backend=ptrace", "--json", "-k", "-eaccess", copier(), way)

    assert functions_of_access(trace.events) == ["serve", "dispatch", "main"]


@host_only
@pytest.mark.parametrize("way", ["mremap", "memfd"])
def test_says_at_once_that_a_running_program_has_moved_its_text(spoor, start, way):
    process = waiting_copier(start, way)
    assert order(process) == "copied\n"
    tracer = attach(start, spoor, process, "-k", "-eaccess", *probes_in_copier())

    assert MOVED in processes.read_line(tracer.stderr)
    assert order(process) == untraced(way)
    processes.finish(tracer)
    assert functions_of_access(events_so_far()) == ["serve", "dispatch", "main"]


def test_copies_are_restored_while_spoor_is_stopped(spoor, start):
    process = waiting_copier(start, "mprotect")
    tracer = attach(start, spoor, process, *probes_in_copier())

    with stopped(tracer):
        assert order(process) == "copied\n"
    os.killpg(tracer.pid, signal.SIGKILL)
    processes.finish(tracer)
    assert order(process) == untraced("mprotect")


@pytest.mark.parametrize("runs_it", ["while traced", "afterwards"])
def test_a_copy_in_code_that_was_writable_before_spoor_came(spoor, start, runs_it):
    process = waiting_copier(start, "jit")
    tracer = attach(start, spoor, process, *probes_in_copier())
    holdings = Holdings(tracer.pid)

    assert order(process) == "copied\n"
    if runs_it == "afterwards":
        interrupt(tracer)
        holdings.assert_gone()
    assert order(process) == untraced("jit")


@host_only
def test_node_with_large_pages(spoor):
    node = Path(processes.run(["node", "-p", "process.execPath"]).stdout.strip())
    names = processes.run(["ldd", node]).stdout
    place = "libuv:uv_run" if "libuv" in names else f"{node}:uv_run"
    # Some of its instructions look like breakpoints in the C library's functions.
    trace = spoor.trace("-f", "-e", f"uprobe:{place}", "-e", "uprobe:libc:str*",
                        node, "--use-largepages=on", "-p", "6 * 7")

    assert trace.stdout == "42\n"
    assert trace.matching("uv_run") or MOVED in trace.stderr


def data_reader():
    return built("data_reader.c")


@pytest.mark.parametrize("others", [[], pytest.param(["-euprobe:libc:inet*"], marks=host_only)],
                         ids=["few sites", "many sites"])
def test_a_probed_file_that_is_mapped_as_data_reads_as_it_is(spoor, start, others):
    tracer = start(spoor.executable, "-f", "-o", "log", *probes_in_copier(), *others, data_reader(),
                   copier(), stdin=subprocess.PIPE)

    assert [order(tracer, letter) for letter in "mafuwr"] == ["0\n"] * 6
    processes.close_input(tracer)
    assert processes.finish(tracer).stderr == ""


def test_data_that_was_mapped_before_the_probe_or_while_spoor_is_stopped(spoor, start):
    process = start(data_reader(), copier(), stdin=subprocess.PIPE)
    assert order(process, "m") == "0\n"
    tracer = attach(start, spoor, process, *probes_in_copier())

    assert order(process, " ") == "0\n"
    with stopped(tracer):
        assert [order(process, letter) for letter in "um"] == ["0\n"] * 2
    assert "breakpoints" not in interrupt(tracer)


@host_only
def test_a_program_that_maps_itself_as_data_keeps_its_probes(spoor):
    Path("orders").write_text("mu")
    with open("orders") as orders:
        trace = spoor.trace("--json", "-euprobe:libc:fflush", data_reader(),
                            "/lib/x86_64-linux-gnu/libc.so.6", stdin=orders)

    assert trace.stdout == "0\n0\n"
    assert len(hits(trace.events)) == 2


@host_only
def test_git_stores_a_probed_file_as_it_is(spoor):
    static = built("copier.c", "-static", name="static_copier")
    hashing = ["git", "hash-object", static]

    assert spoor.trace("-f", f"-euprobe:{static}:mix", *hashing).stdout == processes.run(
        hashing).stdout
