"""What a report holds. This is its JSON form, and scores in it are from 0 to 1."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from sgieval.report.leaderboard import Board
from sgieval.report.scores import Estimate
from sgieval.rubrics.figures import Figure
from sgieval.schemas import Status, Usage


class Entry(BaseModel):
    """One model on one rubric."""

    model: str
    score: Estimate
    headline: float | None = Field(description="The mean of the task's chief official metric.")
    headline_rows: int
    official: dict[str, float | None] = Field(description="Each mean, on the benchmark's own scale.")
    figures: list[Figure]
    lines: list[tuple[str, str]] = Field(exclude=True, description="As `sgieval grade` shows them.")


class Difference(BaseModel):
    """Over the questions that both have a score for."""

    first: str
    second: str
    questions: int
    gap: float = Field(description="The first model's mean less the second's.")
    interval: tuple[float, float] | None
    within_noise: bool
    has_rule_only: bool = Field(description="One of the two has partial scores.")


class Ranking(BaseModel):
    rubric: str
    headline: str | None = Field(description="The name of the chief official metric.")
    entries: list[Entry] = Field(description="The best first.")
    differences: list[Difference]
    standing: str | None = Field(description="Who leads, in words.")

    @property
    def reach(self) -> float:
        """How far from 0 a plot of the gaps must go."""
        return max(0.01, *(abs(end) for each in self.differences for end in each.interval or [each.gap]))


class Chart(BaseModel):
    by: Literal["task", "discipline", "criterion"]
    rubric: str | None = Field(description="Null if each bar is of its own rubric.")
    bars: dict[str, dict[str, Estimate]] = Field(description="By label, and then by model.")

    @property
    def title(self) -> str:
        return f"By {self.by}" + f": {self.rubric}" * bool(self.rubric)


class Cost(BaseModel):
    model: str
    purpose: str
    usage: Usage


class Row(BaseModel):
    id: str
    model: str
    rubric: str
    discipline: str
    status: Status
    decided_by: str
    score: float | None
    flags: list[str]
    why: str
    details: dict[str, Any] | None = Field(default=None, exclude=True, description="For the HTML form.")


class Report(BaseModel):
    format: Literal[1] = 1
    title: str
    version: str = Field(description="Of sgieval.")
    total: int
    judges: list[str]
    models: list[str]
    findings: list[str] = Field(default=[], description="A judge's, with their numbers checked.")
    warnings: list[str] = []
    rankings: list[Ranking]
    leaderboards: list[Board]
    charts: list[Chart]
    costs: list[Cost]
    failures: dict[str, int]
    notes: list[str]
    rows: list[Row]
