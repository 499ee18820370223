"""Figures of a whole set of grades, which a rubric computes for the summary."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import Any, Self

from sgieval.schemas import Grade

_shared = lru_cache(maxsize=4096)(json.loads)
"""The rows of a set repeat a few mappings, and one copy of each saves most of its memory."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Outcome:
    """What is kept of a Grade until its set is complete. The score is null where the Grade's is."""

    id: str | None
    score: float | None
    metrics: Mapping[str, float | None]
    official: Mapping[str, Any]
    metadata: Mapping[str, Any]

    @classmethod
    def of(cls, grade: Grade) -> Self:
        return cls(
            id=grade.id,
            score=grade.score,
            metrics=_shared(json.dumps(grade.metrics)),
            official=_shared(json.dumps(grade.official)),
            metadata=_shared(json.dumps(grade.metadata)),
        )


@dataclass(frozen=True, kw_only=True)
class Figure:
    name: str
    value: int | float | None
    """Null where the set does not give it. The note then says why."""
    unit: str = ""
    interval: tuple[float, float] | None = None
    """Its 95% interval."""
    subset: str = ""
    """The rows that it is of, if not all."""
    note: str = ""
    official: bool = False
    """It is the benchmark's own, and takes the place of the plain mean of that name."""


@dataclass(frozen=True, kw_only=True)
class Column:
    """A task of a leaderboard."""

    rubric: str
    title: str
    official: str
    """The official metric whose mean is shown."""
    scale: float = 100
    """What brings that metric to 0-100."""
    rows: int
    """Of the published set."""
    can_crash: bool = False
    """A null in a complete Grade means that the official scorer crashes, and not that a judge is missing."""


@dataclass(frozen=True, kw_only=True)
class Leaderboard:
    """Several rubrics, whose means are rounded to two decimals and then averaged."""

    name: str
    total: str
    columns: tuple[Column, ...]


def percent(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None


def accuracy(outcomes: Sequence[Outcome]) -> Figure:
    """Over questions, so that one with several samples counts once."""
    questions: dict[object, list[float]] = defaultdict(list)
    for number, outcome in enumerate(outcomes):
        if outcome.score is not None:
            questions[outcome.id or number].append(outcome.score)
    scored = sum(map(len, questions.values()))
    note = f"of the {scored:,} that have a score" if scored < len(outcomes) else ""
    mean = percent(sum(map(fmean, questions.values())), len(questions))
    return Figure(name="accuracy", value=mean, unit="%", note=note)
