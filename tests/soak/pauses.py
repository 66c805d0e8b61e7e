"""Measures how long threads are held, in a way that a busy machine does not lengthen.

Any thread is watched for stops, and for spinning in the kernel (programs/spins.c). A sleep may be
the program's own, so that is seen only by programs/steps.c, which times itself. Not counted is the
time in which the thread or spoor waited for a CPU, or in which untraced programs stood still too.
"""

import bisect
import contextlib
import os
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from soak import family
from soak.mix import PROGRAMS
from support import processes
from support.programs import compiled

POLL_SECONDS = 0.025


@dataclass
class Pause:
    """Times are in nanoseconds."""
    who: str
    how: str
    start: int
    end: int
    length: int


def overlap(intervals, start, end):
    """The intervals are sorted, and may overlap each other."""
    total = 0
    for low, high in intervals:
        low, high = max(low, start), min(high, end)
        if high > low:
            total, start = total + high - low, high
    return total


class PauseWatch:
    def __init__(self, start, folder: Path):
        self.tracers = set()
        self._names = {}
        self._stops = {}  # by thread, and by how often it had run before
        self._tracer_waits = {}  # by thread
        self._tracer_wait_total = 0
        self._tracer_wait_totals = [(0, 0)]  # by time
        self._spins, self._steps = folder / "spins", folder / "slow-steps"
        self._steps.touch()
        os.environ["SLOW_STEPS"] = str(self._steps)
        steps = compiled(PROGRAMS / "steps.c")
        self._own = {start("taskset", "-c", cpu, steps, "control").pid
                     for cpu in sorted(os.sched_getaffinity(0))[:4]}
        with open(self._spins, "w") as log:
            sampler = start(compiled(PROGRAMS / "spins.c"), os.getpid(), stdout=log, stderr=None)
        self._own |= {sampler.pid, os.getpid()}
        processes.wait_until(lambda: self._spins.read_text() or sampler.poll(), "sampling begins")
        assert sampler.poll() is None

    @contextlib.contextmanager
    def polling(self):
        def poll_until_done():
            while not done.wait(POLL_SECONDS):
                self._poll()

        done, thread = threading.Event(), threading.Thread(target=poll_until_done)
        thread.start()
        try:
            yield
            assert thread.is_alive(), "the thread that watches for stops has died"
        finally:
            done.set()
            thread.join()

    def _poll(self):
        for pid in set(family.descendants()) - self._own:
            self._names[pid] = family.name_of(pid)
            is_tracer = pid in self.tracers or family.is_spoor(pid)
            for thread in family.threads_of(pid):
                if is_tracer:
                    self._note_wait(thread)
                elif family.state_of(thread) in ("t", "T"):
                    self._note_stop(pid, thread)
        self._tracer_wait_totals.append((time.monotonic_ns(), self._tracer_wait_total))

    def _note_wait(self, thread):
        if counts := family.read(f"{thread}/schedstat").split():
            waited, before = int(counts[1]), self._tracer_waits.get(thread, 0)
            # If it has shrunk, the id is a new thread's.
            self._tracer_wait_total += waited - before if waited >= before else waited
            self._tracer_waits[thread] = waited

    def _note_stop(self, pid, thread):
        counts, now = family.read(f"{thread}/schedstat"), time.monotonic_ns()
        if counts and family.state_of(thread) in ("t", "T"):
            pause = self._stops.setdefault((thread, counts),
                                           Pause(self._names[pid], "was stopped", now, now, 0))
            # Had it run since, even for a moment, the counts would differ.
            if family.read(f"{thread}/schedstat") == counts:
                pause.end, pause.length = now, now - pause.start

    def _tracer_wait(self, pause):
        """The kernel adds a wait to the count when it ends, so this looks a little beyond."""
        totals = self._tracer_wait_totals
        before = bisect.bisect(totals, (pause.start,)) - 1
        after = min(bisect.bisect(totals, (pause.end,)) + 1, len(totals) - 1)
        return totals[after][1] - totals[before][1]

    def _name(self, pid):
        return self._names.get(int(pid), f"process {pid}")

    def _timed_steps(self):
        return [Pause(self._name(pid), f"was in {name}", *map(int, times))
                for name, pid, *times in map(str.split, self._steps.read_text().splitlines())]

    def standstills(self) -> list[Pause]:
        return [step for step in self._timed_steps() if step.how == "was in control"]

    def pauses(self) -> list[Pause]:
        """The longest first."""
        lines = map(str.split, self._spins.read_text().split("\n")[1:-1])
        spins = {(tid, times[0]): Pause(self._name(pid), "spun in the kernel", *map(int, times))
                 for pid, tid, *times in lines if int(pid) not in self._own | self.tracers}
        still = sorted((pause.start, pause.end) for pause in self.standstills())
        waits = [Pause(p.who, p.how, p.start, p.end, p.length - overlap(still, p.start, p.end))
                 for p in (*self._stops.values(), *self._timed_steps())]
        found = [*spins.values(), *waits]
        for pause in found:
            pause.length -= self._tracer_wait(pause)
        return sorted((pause for pause in found if pause.length > 0), key=lambda p: -p.length)
