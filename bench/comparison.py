"""Times commands side by side, and holds their ratios against targets."""

import operator
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import workloads


@dataclass(frozen=True)
class Target:
    """A bound on the time of one variant divided by the time of another."""

    numerator: str
    denominator: str
    relation: str
    bound: float

    def describe(self, medians: dict[str, float]) -> str:
        ratio = medians[self.numerator] / medians[self.denominator]
        holds = {"at most": operator.le, "at least": operator.ge}[self.relation](ratio, self.bound)
        return (f"{self.numerator} / {self.denominator} = {ratio:.2f}; "
                f"target {self.relation} {self.bound:g}: {'met' if holds else 'MISSED'}")


def compare(commands: Mapping[str, Sequence[str]], targets: Sequence[Target],
            repetitions: int) -> None:
    times: dict[str, list[float]] = {name: [] for name in commands}
    # Interleaved, so that a slow spell of the machine falls on every command alike.
    for _ in range(repetitions):
        for name, command in commands.items():
            times[name].append(workloads.timed_run(command))
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    for name, median in medians.items():
        print(f"  {name:16}{median:8.3f} s  ({min(times[name]):.3f} to {max(times[name]):.3f})")
    for target in targets:
        print(" ", target.describe(medians))
