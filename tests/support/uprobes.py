"""Builds the programs in tests/uprobes, reads hits, and steers programs/probed.c."""

import os
import signal
import subprocess
from pathlib import Path

from support import processes
from support.json_lines import parse_events
from support.live import INTERRUPTIBLE, text_so_far
from support.locations import TESTS
from support.programs import built_once, program


def lost_race_with_relatives(said):
    """Before Linux 6.12, forks that outrun spoor may cost hits, and spoor says so."""
    return os.uname().release.startswith("6.1.") and "had learnt of its relatives" in said


def built(source, *flags, compiler="gcc", name=None):
    """Compile with -g -O2 and these flags, once."""
    path = TESTS / "uprobes" / source
    return built_once(name or path.stem, [compiler, "-g", "-O2", path, *flags], [path])


def hits(events, name=""):
    return [e for e in events if e["kind"] == "probe" and e["name"].endswith(name)]


def values(events, name=""):
    return [list(hit["args"].values()) for hit in hits(events, name)]


def events_so_far():
    text = text_so_far()
    return parse_events(text[:text.rfind("\n") + 1].encode())


def definitions_left_by(pid):
    """Return what a run of spoor still has in tracefs, which is mounted out of everyone's sight."""
    script = "T=/sys/kernel/tracing; [ -e $T/events ] || mount -t tracefs - $T; cat $T/uprobe_ev*"
    listing = processes.run(["unshare", "--mount", "sh", "-ec", script])
    assert listing.returncode == 0, listing.stderr
    return [line for line in listing.stdout.splitlines() if f":spoor_{pid}_" in line]


class Probed:
    ARMED = "1 1"
    UNTOUCHED = "0 0"

    def __init__(self, start, executable=None):
        self.process = start(executable or program("probed"), stdin=subprocess.PIPE)
        self.pid = self.process.pid
        assert self.state() == self.UNTOUCHED

    def order(self, orders):
        self.process.stdin.write(orders)
        self.process.stdin.flush()

    def state(self):
        """Whether tick() has a breakpoint, and the count of the semaphore."""
        self.order("s")
        return processes.read_line(self.process.stdout).strip()

    def wait_for(self, state):
        processes.wait_until(lambda: self.state() == state, f"its state is {state}")


def start_tracer(start, spoor, *arguments, path=None):
    """Trace tick() and its USDT probe into the file log."""
    path = path or program("probed")
    return start(*INTERRUPTIBLE, spoor.executable, "--json", "-o", "log", *arguments,
                 "-e", f"uprobe:{path}:tick", "-e", "sdt_probed:tick arg1")


def interrupt(tracer):
    """Return what it said."""
    tracer.send_signal(signal.SIGINT)
    return processes.finish(tracer).stderr


def has_begun(tracer):
    assert tracer.poll() is None, tracer.stderr.read()
    return Path("log").exists()
