"""Times commands side by side."""

import statistics
from collections.abc import Mapping, Sequence

import workloads


def compare(commands: Mapping[str, Sequence[str]], repetitions: int) -> dict[str, float]:
    """Return the median seconds of each."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    # Interleaved, so that a slow spell of the machine falls on every command alike.
    for _ in range(repetitions):
        for name, command in commands.items():
            workloads.remove_outputs()
            times[name].append(workloads.timed_run(command))
    return medians_of(times)


def medians_of(samples: Mapping[str, Sequence[float]], unit: str = "s") -> dict[str, float]:
    for name, values in samples.items():
        print(f"  {name:16}{statistics.median(values):9.3f} {unit}  "
              f"({min(values):.3f} to {max(values):.3f})")
    return {name: statistics.median(values) for name, values in samples.items()}
