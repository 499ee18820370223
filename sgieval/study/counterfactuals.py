"""A pipeline that also says what each juror alone, and the jury without its panel, would have given."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

from sgieval.judge.jury import JuryRuling, tally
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
    heard = [
        (inquiry, ruling)
        for inquiry in measurement.inquiries
        if inquiry.counts and isinstance(ruling := rulings[inquiry.criterion], JuryRuling)
    ]

    def decided_by(judges: Container[str]) -> Assessment:
        again = {
            inquiry.criterion: tally(inquiry, [each for each in ruling.ballots if each.judge in judges])[0]
            for inquiry, ruling in heard
        }
        return measurement.combine({**rulings, **again})

    voted = Counter(judge for _, ruling in heard for judge in votes_by_juror(ruling.criterion))
    has_sat = any(ruling.criterion.decided_by == "panel" for _, ruling in heard)
    return Counterfactuals(
        by_juror={judge: decided_by([judge]) for judge, count in voted.items() if count == len(heard)},
        before_panel=decided_by(voted) if has_sat else None,
    )


def votes_by_juror(criterion: Criterion) -> dict[str, list[float]]:
    """One vote each, or one an order. A juror that failed in either is left out."""
    failed, votes = {vote.judge for vote in criterion.votes if vote.score is None}, defaultdict(list)
    for vote in criterion.votes:
        if vote.score is not None and vote.judge not in failed:
            votes[vote.judge].append(vote.score)
    return votes
