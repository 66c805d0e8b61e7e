"""Runs the mix, plays the episodes on it, and gathers the faults."""

import bisect
import contextlib
import shutil
import subprocess
import time
from pathlib import Path
from signal import SIGINT, SIGKILL

from soak import family
from soak.episodes import Episode, episodes, targets_of
from soak.mix import Run
from soak.pauses import PauseWatch
from soak.remains import remains
from support.leftovers import Holdings
from support.live import INTERRUPTIBLE
from support.locations import SPOOR
from support.processes import TIMEOUT, started, wait_until
from support.uprobes import definitions_left_by

LONGEST_PAUSE_MS = 100
GOOD_STATUSES = (0, -SIGINT, 128 + SIGINT, -SIGKILL)


def lasting(find_faults):
    """Return the faults that do not go away in time."""
    with contextlib.suppress(TimeoutError):
        wait_until(lambda: not find_faults(), "all is well")
        return []
    return find_faults()


class Soak:
    def __init__(self, start, folder: Path, watch: PauseWatch, jobs):
        self.folder, self.watch, self.jobs = folder, watch, jobs
        self.faults, self.traced_bytes = [], 0
        self.played = 0
        self.phases = [(0, "before the first episode")]  # each with its start
        self.holdings = []
        self.runs, self.pids = [], {}
        for job in jobs:
            job.learn_result(folder / f"untraced-{job.name}")
        for job in jobs:
            run = Run(job, folder / job.name)
            wrapper = start(*run.command, cwd=run.folder)
            self.runs.append(run)
            self.pids[job.name] = job.server or wait_until(
                lambda: family.children_of(wrapper.pid), f"{job.name} starts")[0]
        wait_until(lambda: all(run.read("output") for run in self.runs), "the mix is running")

    def note(self, faults):
        for fault in faults:
            self.faults.append(fault)
            print(f"FAULT: {fault}", flush=True)

    def begin_phase(self, name):
        self.phases.append((time.monotonic_ns(), f"in episode {self.played}, {name}"))

    def phase_of(self, pause):
        return self.phases[bisect.bisect(self.phases, ((pause.start + pause.end) // 2,)) - 1][1]

    def play_for(self, seconds, seed):
        end = time.monotonic() + seconds
        for episode in episodes(seed, self.jobs):
            if self.played >= len(targets_of(self.jobs)) and time.monotonic() > end:
                break
            self.played += 1
            print(f"{self.played}. {episode}", flush=True)
            self.begin_phase("while spoor starts")
            self.note(self.play(episode, self.folder / "episode"))
            if any(run.has_ended() for run in self.runs):
                break

    def play(self, episode: Episode, folder: Path):
        run = Run(episode.jobs[0], folder)
        target = ([f"-p{self.pids[job.name]}" for job in episode.jobs] if episode.attaches
                  else ["--", *run.command])
        trace = folder / "trace"
        with open(folder / "said", "w") as said, started(
                [*INTERRUPTIBLE, SPOOR, *episode.options, "-o", trace, *target],
                cwd=folder, stdout=said, stderr=said) as spoor:
            self.watch.tracers.add(spoor.pid)
            has_begun = trace.exists if episode.attaches else run.has_begun
            if not episode.while_starting:
                wait_until(lambda: has_begun() or spoor.poll() is not None, "tracing begins")
                self.begin_phase("while spoor traces")
            self.send_signals(spoor, episode)
            if not episode.attaches:
                yield from lasting(lambda: [] if run.read("output") else self.still_running(spoor))
                run.stop()
            try:
                if spoor.wait(TIMEOUT) not in GOOD_STATUSES:
                    yield f"spoor ended with {spoor.returncode}: {run.read('said')[-1000:]}"
            except subprocess.TimeoutExpired:
                yield f"spoor did not end: {run.read('said')[-1000:]}"
                spoor.kill()
            yield from lasting(lambda: self.still_running(spoor))
        if run.has_begun():
            yield from run.faults()
        yield from lasting(remains)
        self.traced_bytes += trace.stat().st_size if trace.exists() else 0
        shutil.rmtree(folder)
        family.reap_orphans()
        self.holdings = [held for held in self.holdings if self.left_by(held)]

    def send_signals(self, spoor, episode):
        for delay, number in episode.signals:
            time.sleep(delay)
            if number in (SIGINT, SIGKILL) and spoor.poll() is None:
                with contextlib.suppress(OSError):
                    self.holdings.append(Holdings(spoor.pid))
            spoor.send_signal(number)
            self.begin_phase(f"after {number.name}")

    @staticmethod
    def still_running(spoor):
        """Its command is in its session. The janitor, which takes its time, is checked later."""
        # While it ends, its children change parents, and a search can miss them.
        if spoor.poll() is None:
            return ["spoor is still running"]
        return [f"{family.name_of(pid)} is still running" for pid in family.descendants()
                if family.session_of(pid) == spoor.pid and family.state_of(f"/proc/{pid}") != "Z"
                and "janitor" not in family.name_of(pid)]

    @staticmethod
    def left_by(held):
        return [f"spoor {held.pid} has left {item}"
                for item in held.left() or definitions_left_by(held.pid)]

    def finish(self):
        for run in self.runs:
            run.stop()
        self.note(lasting(lambda: [f"{run.job.name} does not end"
                                   for run in self.runs if not run.has_ended()]))
        self.note(fault for run in self.runs for fault in run.faults())
        self.note(lasting(lambda: [text for held in self.holdings for text in self.left_by(held)]))
        pauses = self.watch.pauses()
        self.note(f"{pause.who} {pause.how} for {pause.length // 10**6} ms {self.phase_of(pause)}"
                  for pause in pauses if pause.length > LONGEST_PAUSE_MS * 10**6)
        rounds = sum(len(run.read("output").splitlines()) for run in self.runs)
        longest, standstill = (max((pause.length for pause in found), default=0) // 10**6
                               for found in (pauses, self.watch.standstills()))
        print(f"{self.played} episodes, {rounds} rounds, {self.traced_bytes} bytes of traces, "
              f"longest pause {longest} ms, longest standstill of the machine {standstill} ms, "
              f"{len(self.faults)} faults")
