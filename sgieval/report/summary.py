"""The figures of a run, gathered one grade at a time."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from sgieval.errors import InvalidSubmission, Outage
from sgieval.report.scores import Scores
from sgieval.report.statistics import pass_at
from sgieval.rubrics.figures import Figure, Outcome
from sgieval.rubrics.registry import find_rubric
from sgieval.rubrics.rubric import Rubric
from sgieval.rubrics.written.rubric import is_written
from sgieval.schemas import Grade, Usage

_MAX_PROBLEMS = 5


@dataclass(frozen=True, kw_only=True)
class OwnFigures:
    """What a rubric makes of a whole set."""

    figures: Sequence[Figure] = ()
    refusal: str = ""


def _checked(figure: Figure) -> Figure:
    if not all(map(math.isfinite, [figure.value or 0, *(figure.interval or ())])):
        return replace(figure, value=None, interval=None)
    return figure


@dataclass
class Figures(Scores):
    """For one rubric and model."""

    flags: Counter[str] = field(default_factory=Counter)
    _official: dict[str, tuple[int, float]] = field(default_factory=dict)
    juried: int = 0
    """Criteria on which at least two jurors voted."""
    _agreement: float = 0
    rubric: Rubric[Any, Any] | None = None
    """Unless it is a written one, or this machine lacks it."""
    _outcomes: list[Outcome] = field(default_factory=list)

    def add(self, grade: Grade) -> None:
        if is_written(grade.rubric_version):  # It only has the name of a registered rubric.
            self.rubric = None
        if self.rubric and self.rubric.figures:
            self._outcomes.append(Outcome.of(grade))
        self.are_samples = self.rubric is None or self.rubric.repeats_are_samples
        super().add(grade)
        self.flags.update(grade.flags)
        for criterion in grade.criteria:
            if criterion.agreement is not None:
                self.juried += 1
                self._agreement += criterion.agreement
        for name, value in grade.official.items():
            if value is None or isinstance(value, int | float):
                count, total = self._official.get(name, (0, 0))
                self._official[name] = (count, total) if value is None else (count + 1, total + value)

    @property
    def agreement(self) -> float | None:
        return self._agreement / self.juried if self.juried else None

    @cached_property
    def own(self) -> OwnFigures:
        """To be read once all grades are added."""
        if not (self.rubric and self.rubric.figures):
            return OwnFigures()
        try:
            return OwnFigures(figures=[_checked(figure) for figure in self.rubric.figures(self._outcomes)])
        except Exception as error:  # A fault in another package must not cost the rest of the summary.
            return OwnFigures(refusal=str(error) if type(error) is ValueError else f"they failed: {error!r}")

    @property
    def official(self) -> dict[str, tuple[float | None, int]]:
        """Each official metric's mean, and how many rows have it."""
        return {
            name: (total / count if count else None, count) for name, (count, total) in self._official.items()
        }

    @property
    def pass_at_k(self) -> dict[int, tuple[float, int]]:
        """For each k, the rate and how many questions have k samples. Empty unless some have several."""
        most = max((count for count, _ in self.questions.values()), default=0)
        if not self.is_binary or most < 2 or not self.are_samples:
            return {}
        rates = {}
        for k in sorted({most, *(k for k in (1, 2, 5, 10, 100) if k < most)}):
            enough = [(count, round(total)) for count, total in self.questions.values() if count >= k]
            rates[k] = pass_at(k, enough), len(enough)
        return rates


@dataclass
class Summary:
    groups: dict[tuple[str, str], Figures] = field(default_factory=dict)
    """By rubric and model."""
    usage: Usage = field(default_factory=Usage)
    """Of this run alone."""
    kept: int = 0
    notes: set[str] = field(default_factory=set)
    problems: Counter[str] = field(default_factory=Counter)
    """The first few messages of failure, with how often each came."""
    unlisted_problems: int = 0

    def add(self, grade: Grade, *, kept: bool = False) -> None:
        group = grade.rubric or "", model_of(grade)
        if group not in self.groups:
            self.groups[group] = Figures(rubric=_registered(group[0]))
        self.groups[group].add(grade)
        self.notes.update(grade.provenance.notes)
        self.kept += kept
        if grade.usage.model_calls and not kept:
            self.usage += grade.usage
        if failure := grade.error or next((each.error for each in grade.criteria if each.error), None):
            if failure.message in self.problems or len(self.problems) < _MAX_PROBLEMS:
                self.problems[failure.message] += 1
            else:
                self.unlisted_problems += 1

    def count(self, *statuses: str) -> int:
        """The rows that have one of these statuses; with none named, all rows."""
        return sum(
            count
            for figures in self.groups.values()
            for status, count in figures.statuses.items()
            if not statuses or status in statuses
        )

    @property
    def has_refusal(self) -> bool:
        return any(figures.own.refusal for figures in self.groups.values())


def model_of(grade: Grade) -> str:
    return str(grade.metadata.get("model") or "")


def _registered(name: str) -> Rubric[Any, Any] | None:
    try:
        return find_rubric(name)
    except (InvalidSubmission, Outage):
        return None
