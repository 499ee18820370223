"""Whether a grader can be trusted on some data: its agreement with labels, and where that fails."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from sgieval.report.rows import why
from sgieval.rubrics.rubric import Assessment
from sgieval.schemas import Grade, Usage, decider_of
from sgieval.study.agreement import Rate, Statistic, of_scores, of_verdicts, rate
from sgieval.study.counterfactuals import Counterfactuals, votes_by_juror
from sgieval.study.labelled import Labelled
from sgieval.wording import shorten

NEEDS_JUDGE = "need a judge"

_WORST = 10
_PASS_MARK = 0.5
"""For a rubric with no verdict of its own. A score at the mark is a tie."""
_NO_CHANGE = 0.005
"""Half a point of 100. Scores from embeddings move by that much with any word."""


@dataclass(frozen=True, kw_only=True)
class GradedRow:
    row: Labelled
    grade: Grade
    others: Counterfactuals
    probes: Mapping[str, Grade]


class Agreement(BaseModel):
    rows: int
    ties: int = Field(
        description="Of those rows. Accuracy counts each as half right; F1 and kappa leave it out."
    )
    statistics: dict[str, Statistic]


class Disagreement(BaseModel):
    id: str
    line: int
    label: float
    score: float
    decided_by: str
    response: str
    why: str


class PanelEffect(BaseModel):
    sat: int
    repaired: int
    broke: int


class Probe(BaseModel):
    rose: Rate = Field(description="Of the rows that had room to rise, and whose copy has a score.")
    unscored: int


class Calibration(BaseModel):
    format: Literal[1] = 1
    labels: Literal["binary", "graded"]
    judges: list[str]
    rows: int
    left_out: dict[str, int] = Field(description="The rows with no score, by cause.")
    unusable: int = Field(default=0, description="Further rows, which are malformed or have no label.")
    overall: Agreement
    by_decider: dict[str, Agreement]
    by_juror: dict[str, Agreement]
    order_flips: dict[str, Rate] = Field(
        description="By juror, of the comparisons that it made in both orders."
    )
    panel: PanelEffect | None
    probes: dict[str, Probe]
    worst: list[Disagreement]
    usage: Usage
    notes: list[str]


def calibrate(trials: Sequence[GradedRow]) -> Calibration:
    labels = [trial.row.label for trial in trials]
    starts_at_one = min(labels) >= 1 and max(labels) > 1
    scale = _Scale(
        is_binary=set(labels) <= {0, 1}, low=1 if starts_at_one else min(0, *labels), high=max(1, *labels)
    )
    decided = [trial for trial in trials if trial.grade.score is not None]
    by_decider: dict[str, list[tuple[float, Grade | Assessment]]] = defaultdict(list)
    by_juror: dict[str, list[tuple[float, Grade | Assessment]]] = defaultdict(list)
    for trial in decided:
        by_decider[_decider(trial.grade)].append((trial.row.label, trial.grade))
    for trial in trials:
        for judge, assessment in trial.others.by_juror.items():
            by_juror[judge].append((trial.row.label, assessment))
    grades = [grade for trial in trials for grade in (trial.grade, *trial.probes.values())]
    return Calibration(
        labels="binary" if scale.is_binary else "graded",
        judges=sorted({judge for grade in grades for judge in grade.provenance.judges}),
        rows=len(trials),
        left_out=Counter(_cause(trial.grade) for trial in trials if trial.grade.score is None),
        overall=scale.agreement([(trial.row.label, trial.grade) for trial in decided]),
        by_decider={name: scale.agreement(pairs) for name, pairs in sorted(by_decider.items())},
        by_juror={name: scale.agreement(pairs) for name, pairs in sorted(by_juror.items())},
        order_flips=_flips(trials),
        panel=_panel(trials, scale),
        probes={name: _probe(trials, name) for name in trials[0].probes},
        worst=_worst(decided, scale),
        usage=sum((grade.usage for grade in grades), Usage()),
        notes=sorted({note for grade in grades for note in grade.provenance.notes}),
    )


@dataclass(frozen=True, kw_only=True)
class _Scale:
    """Of the labels. Graded ones may run past 0 to 1, as 1 to 5 does."""

    is_binary: bool
    low: float
    high: float

    def said(self, result: Grade | Assessment) -> float | None:
        """What is set against a label: a verdict or a score."""
        if not self.is_binary or result.score is None:
            return result.score
        if result.passed is not None:
            return float(result.passed)
        return None if result.score == _PASS_MARK else float(result.score > _PASS_MARK)

    def miss(self, label: float, result: Grade | Assessment) -> float:
        """From 0 to 1. A tie is half-way."""
        said = self.said(result)
        return abs((label - self.low) / (self.high - self.low) - (0.5 if said is None else said))

    def agreement(self, results: Sequence[tuple[float, Grade | Assessment]]) -> Agreement:
        pairs = [(label, said) for label, result in results if (said := self.said(result)) is not None]
        ties = sum(result.score is not None for _, result in results) - len(pairs)
        verdicts = [(bool(label), bool(said)) for label, said in pairs]
        statistics = of_verdicts(verdicts, ties) if self.is_binary else of_scores(pairs)
        return Agreement(rows=len(pairs) + ties, ties=ties, statistics=statistics)


def _decider(grade: Grade) -> str:
    return decider_of(grade.criteria) + ", partial" * (grade.status == "partial")


def _cause(grade: Grade) -> str:
    return NEEDS_JUDGE if grade.status == "partial" else grade.status


def _flips(trials: Sequence[GradedRow]) -> dict[str, Rate]:
    flips = defaultdict(list)
    for criterion in (criterion for trial in trials for criterion in trial.grade.criteria):
        for judge, scores in votes_by_juror(criterion).items():
            if len(scores) == 2:
                flips[judge].append(set(scores) == {0, 1})
    return {judge: rate(events) for judge, events in sorted(flips.items())}


def _panel(trials: Sequence[GradedRow], scale: _Scale) -> PanelEffect | None:
    """A verdict is repaired if it has become right, and a graded score if it has come nearer its label."""
    misses = [
        (scale.miss(trial.row.label, before), scale.miss(trial.row.label, trial.grade))
        for trial in trials
        if (before := trial.others.before_panel)
    ]
    if scale.is_binary:
        misses = [(before > 0, after > 0) for before, after in misses]
    repaired, broke = (
        sum(after < before for before, after in misses),
        sum(after > before for before, after in misses),
    )
    return PanelEffect(sat=len(misses), repaired=repaired, broke=broke) if misses else None


def _probe(trials: Sequence[GradedRow], name: str) -> Probe:
    pairs = [
        (score, trial.probes[name].score)
        for trial in trials
        if (score := trial.grade.score) is not None and score < 1
    ]
    rises = [after > before + _NO_CHANGE for before, after in pairs if after is not None]
    return Probe(rose=rate(rises), unscored=len(pairs) - len(rises))


def _worst(trials: Sequence[GradedRow], scale: _Scale) -> list[Disagreement]:
    def distance(trial: GradedRow) -> tuple[float, float]:
        label = trial.row.label
        return scale.miss(label, trial.grade), abs(label - (trial.grade.score or 0))

    return [
        Disagreement(
            id=trial.grade.id or f"line {trial.row.line}",
            line=trial.row.line,
            label=trial.row.label,
            score=trial.grade.score or 0,
            decided_by=_decider(trial.grade),
            response=shorten(
                " ".join((trial.grade.extracted or trial.row.submission.response or "").split())
            ),
            why=why(trial.grade),
        )
        for trial in sorted(trials, key=distance, reverse=True)[:_WORST]
        if distance(trial)[0] > _NO_CHANGE
    ]
