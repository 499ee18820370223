"""A summary as JSON."""

from collections.abc import Mapping
from typing import get_args

from pydantic import BaseModel, Field

from sgieval.report.leaderboard import Board, boards
from sgieval.report.scores import Mean
from sgieval.report.summary import Summary
from sgieval.rubrics.figures import Figure
from sgieval.schemas import Status, Usage


class Group(Mean):
    """The rows of one rubric and model."""

    rubric: str
    model: str
    statuses: dict[str, int]
    pass_at_k: dict[str, float]
    official: dict[str, float | None] = Field(description="The plain mean of each official metric.")
    flags: dict[str, int]
    figures: list[Figure] = Field(default=[], description="What the rubric makes of the whole set.")
    refusal: str | None = Field(default=None, description="Why it gives no figures.")


class SummaryRecord(BaseModel):
    statuses: dict[str, int]
    groups: list[Group] | None = Field(default=None, description="Null while rows are being graded.")
    leaderboards: list[Board] = []
    usage: Usage | None = Field(default=None, description="Null while rows are being graded.")


def counts_only(statuses: Mapping[Status, int]) -> SummaryRecord:
    return SummaryRecord(statuses={status: statuses.get(status, 0) for status in get_args(Status)})


def to_record(summary: Summary) -> SummaryRecord:
    groups = [
        Group(
            rubric=rubric,
            model=model,
            statuses={status: figures.statuses[status] for status in get_args(Status)},
            scored=figures.scored,
            mean=figures.mean,
            interval=figures.interval,
            bounds=figures.bounds,
            pass_at_k={str(k): rate for k, (rate, _) in figures.pass_at_k.items()},
            official={name: mean for name, (mean, _) in figures.official.items()},
            flags=figures.flags,
            figures=list(figures.own.figures),
            refusal=figures.own.refusal or None,
        )
        for (rubric, model), figures in sorted(summary.groups.items())
    ]
    statuses = {status: summary.count(status) for status in get_args(Status)}
    return SummaryRecord(
        statuses=statuses, groups=groups, leaderboards=list(boards(summary)), usage=summary.usage
    )
