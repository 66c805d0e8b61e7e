"""An episode is one run of spoor: on what, with which options, and the signals that it gets."""

import itertools
import random
from dataclasses import dataclass
from signal import SIGCONT, SIGINT, SIGKILL, SIGSTOP

from soak.mix import Job

OUTPUTS = [["-f"], ["record"], ["-f", "-k"], ["record", "-g"], ["-f", "--json", "-y"]]
EVENTS = [
    ["all", "marks"],
    ["%file", "uprobe:libc:malloc $arg1"],
    ["uprobe:libc:str*"],
    ["%process", "uprobe:libc:malloc%return $retval", "uprobe:libc:free"],
]
SIGNALS = [[SIGINT], [SIGKILL], [SIGSTOP, SIGCONT, SIGINT], [SIGSTOP, SIGKILL],
           [SIGSTOP, SIGCONT, SIGKILL]]
STOP_SECONDS = 0.4  # well over the longest pause that is allowed


@dataclass
class Episode:
    jobs: list[Job]
    attaches: bool  # or else spoor starts the one job
    options: list[str]
    while_starting: bool  # or else the first delay counts from when tracing has begun
    signals: list[tuple[float, int]]  # each after its delay

    def __str__(self):
        signals = ", ".join(f"{number.name} after {delay:.2f} s" for delay, number in self.signals)
        return (f"{'attach to' if self.attaches else 'start'} "
                f"{' '.join(job.name for job in self.jobs)}: {' '.join(self.options)}: "
                f"{'while starting, ' * self.while_starting}{signals}")


def dealt(rng, cards):
    """In random order, but each comes once before any comes again, so a short run has them all."""
    while True:
        yield from rng.sample(cards, len(cards))


def targets_of(jobs):
    """Each job that spoor can start, and as many Nones for attaching."""
    startable = [job for job in jobs if not job.server]
    return [*startable, *[None] * len(startable)]


def episodes(seed: int, jobs: list[Job]):
    rng = random.Random(seed)
    attached = dealt(rng, jobs)
    for started, output, events, signals, early in zip(*(dealt(rng, cards) for cards in (
            targets_of(jobs), OUTPUTS, EVENTS, SIGNALS, [True, False, False, False]))):
        chosen = [started] if started else list(
            {job.name: job for job in itertools.islice(attached, 4)}.values())
        events = dict.fromkeys([*events, *(probe for job in chosen for probe in job.probes)])
        delays = [rng.uniform(0, 0.15) if early else rng.uniform(0.05, 0.6),
                  *(STOP_SECONDS if last == SIGSTOP else rng.uniform(0, 0.2) for last in signals)]
        yield Episode(chosen, not started, [*output, *(f"-e{event}" for event in events)], early,
                      list(zip(delays, signals)))
