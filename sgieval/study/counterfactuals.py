"""A pipeline that also says what each juror alone, and the jury without its panel, would have given."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from sgieval.judge.pipeline import Measured, Pipeline
from sgieval.rubrics.rubric import Assessment, Measurement, Ruling
from sgieval.schemas import Criterion, Grade, TraceStep
from sgieval.settings import load_settings


@dataclass(frozen=True, kw_only=True)
class Counterfactuals:
    by_juror: Mapping[str, Assessment] = field(default_factory=dict)
    before_panel: Assessment | None = None


class CounterfactualPipeline(Pipeline):
    """The rubric combines those scores itself, so weights and required criteria hold. No call is added."""

    def __init__(self, *, max_cost: float | None) -> None:
        super().__init__(load_settings(max_cost=max_cost))
        self._found: dict[str | None, Counterfactuals] = {}

    def counterfactuals(self, grade: Grade) -> Counterfactuals:
        return self._found.get(grade.provenance.fingerprint, Counterfactuals())

    def conclude(
        self,
        measured: Measured,
        measurement: Measurement,
        rulings: Mapping[str, Ruling] | None = None,
        trace: Sequence[TraceStep] = (),
    ) -> Grade:
        grade = super().conclude(measured, measurement, rulings, trace)
        if rulings and grade.status == "graded":
            self._found[grade.provenance.fingerprint] = _recombined(measurement, rulings)
        return grade


def _recombined(measurement: Measurement, rulings: Mapping[str, Ruling]) -> Counterfactuals:
    counting = {name: ruling.criterion for name, ruling in rulings.items() if ruling.criterion.counts}

    def with_scores(scores: Mapping[str, float]) -> Assessment:
        changed = {
            name: replace(rulings[name], criterion=counting[name].model_copy(update={"score": score}))
            for name, score in scores.items()
        }
        return measurement.combine({**rulings, **changed})

    votes: dict[str, dict[str, float]] = defaultdict(dict)
    for name, criterion in counting.items():
        for judge, scores in votes_by_juror(criterion).items():
            votes[judge][name] = fmean(scores)
    before = {name: each.before_panel for name, each in counting.items() if each.before_panel is not None}
    return Counterfactuals(
        by_juror={judge: with_scores(own) for judge, own in votes.items() if len(own) == len(counting)},
        before_panel=with_scores(before) if before else None,
    )


def votes_by_juror(criterion: Criterion) -> dict[str, list[float]]:
    """One vote each, or one an order. A juror that failed in either is left out."""
    failed, votes = {vote.judge for vote in criterion.votes if vote.score is None}, defaultdict(list)
    for vote in criterion.votes:
        if vote.score is not None and vote.judge not in failed:
            votes[vote.judge].append(vote.score)
    return votes
