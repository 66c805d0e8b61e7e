"""Holds figures against their targets, and collects them for the table that ends a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# Each column takes the variant whose name starts with this.
PEERS = {"Untraced": "untraced", "strace": "strace", "perf": "perf", "bpftrace": "bpftrace",
         "LTTng": "tracef"}
HEADINGS = ["Work", "spoor", *PEERS, "Result", "Target"]
rows: list[list[str]] = []


@dataclass(frozen=True)
class Target:
    """A bound on spoor's time: "at most" so many times another's, or "at least" so much faster."""

    relation: str
    bound: float
    other: str

    def result(self, own: float, medians: Mapping[str, float]) -> str:
        if self.relation == "at most":
            ratio = own / medians[self.other]
            return marked(f"{ratio:.2f}x {self.other}", ratio <= self.bound)
        ratio = medians[self.other] / own
        return marked(f"{ratio:.1f}x better than {self.other}", ratio >= self.bound)


def marked(text: str, is_met: bool) -> str:
    return text if is_met else f"**{text}**"


def add(work: str, cells: Sequence[str], result: str, target: str) -> None:
    rows.append([work, *cells, *[""] * (1 + len(PEERS) - len(cells)), result, target])
    print(f"  => {work}: {result or cells[0]}" + (f"; target {target}" if target else ""))


def add_figure(work: str, figure: str, target: str = "", is_met: bool = True) -> None:
    add(work, [marked(figure, is_met)], "", target)


def figures(medians: Mapping[str, float], unit: str, subject: str = "spoor") -> list[str]:
    def figure(value: float) -> str:
        return f"{value:.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"

    return [figure(medians[subject]),
            *(next((figure(medians[name]) for name in medians if name.startswith(start)), "")
              for start in PEERS.values())]


def judge(work: str, medians: Mapping[str, float], targets: Sequence[Target], unit: str = "s",
          subject: str = "spoor", reach: float | None = None) -> None:
    """Add a row. `reach` is a harder bound for the first target."""
    targets = [target for target in targets if target.other in medians]
    bounds = [f"{target.bound:g}x" for target in targets]
    if reach and targets:
        is_reached = medians[subject] / medians[targets[0].other] <= reach
        bounds[0] += ", reach " + marked(f"{reach:g}x", is_reached)
    add(work, figures(medians, unit, subject),
        "; ".join(target.result(medians[subject], medians) for target in targets),
        "; ".join(bounds))


def markdown() -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (HEADINGS, ["---"] * len(HEADINGS), *rows))
