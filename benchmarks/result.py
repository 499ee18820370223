"""One line of the table: a figure of ours over a baseline from the same run."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Result:
    work: str
    unit: str
    ours: float
    baseline: float
    against: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def ratio(self):
        return self.ours / self.baseline

    @property
    def is_met(self):
        return (self.at_least or 0) <= self.ratio <= (self.at_most or self.ratio)

    def __str__(self):
        target = (
            f"≥ {self.at_least:g}" if self.at_least else f"≤ {self.at_most:g}" if self.at_most else "none"
        )
        ours, baseline = (f"{_rounded(value)} {self.unit}" for value in (self.ours, self.baseline))
        cells = self.work, ours, f"{self.against}: {baseline}", f"{self.ratio:.2f}", target
        return f"| {' | '.join(cells)}{'' if self.is_met else ', **missed**'} |"


def _rounded(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
