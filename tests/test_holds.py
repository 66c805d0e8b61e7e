"""A thread waits for its probes only while spoor is making progress, and nobody else notices."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.leftovers import helpers_of
from support.live import INTERRUPTIBLE, has_stopped, stopped
from support.locations import IN_GUEST
from support.uprobes import built, events_so_far, has_begun, interrupt, values

# Of CPU time, which a busy machine does not stretch. Emulation does.
LONGEST_SPIN_MS = 1000 if IN_GUEST else 100
MANY_SITES = "-euprobe:libc:inet*"


def library():
    return built("plugin.c", "-shared", "-fPIC", name="libplugin.so")


def start_loader(start, spoor, *arguments, wrapper=()):
    loader = start(*wrapper, built("held.c"), "load", library(), stdin=subprocess.PIPE)
    processes.read_line(loader.stdout)
    tracer = start(*INTERRUPTIBLE, spoor.executable, "--json", "-o", "log", "-f", "-p", loader.pid,
                   "-euprobe:libplugin:work number", *arguments)
    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    return loader, tracer


def begin_loading(loader):
    print(file=loader.stdin, flush=True)


def spin_of(loader):
    return int(processes.read_line(loader.stdout))


@pytest.mark.host_only
def test_a_debugger_can_attach_to_each_new_child(spoor):
    trace = spoor.trace("-f", "-euprobe:libc:str*", built("held.c"), "debug")

    assert trace.stdout == "0 failed\n"


@pytest.mark.parametrize("others", [[], pytest.param([MANY_SITES], marks=pytest.mark.host_only)],
                         ids=["few sites", "many sites"])
def test_nobody_waits_for_a_stopped_spoor_and_it_says_so(spoor, start, others):
    loader, tracer = start_loader(start, spoor, *others)

    with stopped(tracer):
        begin_loading(loader)
        assert spin_of(loader) < LONGEST_SPIN_MS
    assert "probes may have missed hits" in interrupt(tracer)


def children_of(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


@pytest.mark.host_only
@pytest.mark.parametrize("ending", [signal.SIGSTOP, signal.SIGKILL], ids=lambda ending: ending.name)
def test_a_paused_thread_goes_on_whatever_becomes_of_spoors_processes(spoor, start, ending):
    """Taking 16 probes out of an overwritten file is slow, and pauses the thread."""
    def write_library(step):
        Path("many.c").write_text("".join(f"int f{n}(int x) {{ return x + {step}; }}\n"
                                          for n in range(16)))
        subprocess.run(["gcc", "-O2", "-shared", "many.c", "-o", f"{step}.so"], check=True)
        return Path(f"{step}.so").read_bytes()

    def paused_child():
        return [child for child in children_of(loader.pid) if processes.state_of(child) == "t"]

    Path("libmany.so").write_bytes(write_library(1))
    second = write_library(2)
    loader = start(built("held.c"), "load", "./libmany.so", stdin=subprocess.PIPE)
    processes.read_line(loader.stdout)
    tracer = start(spoor.executable, "-o", "log", "-f", "-p", loader.pid,
                   "-euprobe:./libmany.so:f?", "-euprobe:./libmany.so:f1?")
    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    Path("libmany.so").write_bytes(second)
    begin_loading(loader)
    processes.wait_until(paused_child, "the child is paused")

    family = [tracer.pid, *helpers_of(tracer.pid)]
    pausers = processes.run(["pgrep", "-P", tracer.pid, "pauser"]).stdout.split()
    for pid in [tracer.pid, *map(int, pausers)]:
        os.kill(pid, ending)
    assert spin_of(loader) < LONGEST_SPIN_MS
    assert ending == signal.SIGKILL or has_stopped(family[0])


def test_a_real_time_thread_on_spoors_only_cpu_gets_its_probes(spoor, start):
    one_cpu = ["taskset", "-c", "0"]
    loader = start(*one_cpu, "chrt", "-f", "50", built("held.c"), "load", library(),
                   stdin=subprocess.PIPE)
    processes.read_line(loader.stdout)
    tracer = start(*one_cpu, *INTERRUPTIBLE, spoor.executable, "--json", "-o", "log", "-f", "-p",
                   loader.pid, "-euprobe:libplugin:work number")
    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    begin_loading(loader)

    assert spin_of(loader) < 2 * LONGEST_SPIN_MS
    said = interrupt(tracer)
    assert values(events_so_far()) == [[0]] or "ran on for a moment" in said
