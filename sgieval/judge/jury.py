"""From the jurors' ballots to one ruling."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from sgieval.judge.verdicts import Verdict
from sgieval.rubrics.rubric import Inquiry, Ruling
from sgieval.rubrics.scales import Checklist, YesNo
from sgieval.schemas import Criterion, Evidence, Failure, Vote

CONTESTED_GAP = 0.3
"""Ratings further apart than this lie in different bands of a ten-point scale."""


@dataclass(frozen=True, kw_only=True)
class Ballot:
    criterion: str
    judge: str
    outcome: Verdict | Failure
    evidence: Sequence[Evidence] = ()


def tally(inquiry: Inquiry, ballots: Sequence[Ballot]) -> tuple[Ruling, list[str]]:
    """The ruling, and its flags. A juror that failed is no vote against, but most jurors must have voted."""
    verdicts = [ballot.outcome for ballot in ballots if isinstance(ballot.outcome, Verdict)]
    failures = [ballot.outcome for ballot in ballots if isinstance(ballot.outcome, Failure)]
    evidence = list(dict.fromkeys(item for ballot in ballots for item in ballot.evidence))
    flags = ["incomplete"] * bool(failures) + ["unverified_evidence"] * any(not e.verified for e in evidence)
    score, error = None, None
    marks: Sequence[bool] = ()
    if len(verdicts) > len(failures):
        score, marks = _decide(inquiry, verdicts)
        rationale = min(verdicts, key=lambda verdict: abs(verdict.score - (score or 0))).reason
        flags += ["contested"] * _is_contested(inquiry, verdicts)
    else:
        error, rationale = failures[0], failures[0].message
    criterion = Criterion(
        name=inquiry.criterion,
        score=score,
        decided_by="judge",
        rationale=rationale,
        evidence=evidence,
        votes=[_vote(ballot) for ballot in ballots],
        error=error,
    )
    return Ruling(criterion=criterion, marks=marks), flags


def unheard(inquiry: Inquiry) -> Ruling:
    """The ruling when no judge is configured."""
    rationale = "This needs a judge (set SGIEVAL_JUDGES)" + (
        f", because {inquiry.why}" if inquiry.why else ""
    )
    return Ruling(
        criterion=Criterion(name=inquiry.criterion, score=None, decided_by="judge", rationale=rationale)
    )


def _decide(inquiry: Inquiry, verdicts: Sequence[Verdict]) -> tuple[float, Sequence[bool]]:
    mean = fmean(verdict.score for verdict in verdicts)
    match inquiry.scale:
        case YesNo():
            return 0.5 if mean == 0.5 else float(mean > 0.5), ()
        case Checklist(length) if length:
            # An item on which the jury is split has not been shown to be wrong.
            marks = [fmean(item) >= 0.5 for item in zip(*(v.marks for v in verdicts), strict=True)]
            return fmean(marks), marks
    return mean, verdicts[0].marks


def _is_contested(inquiry: Inquiry, verdicts: Sequence[Verdict]) -> bool:
    if isinstance(inquiry.scale, Checklist) and inquiry.scale.length:
        return len({tuple(verdict.marks) for verdict in verdicts}) > 1
    scores = [verdict.score for verdict in verdicts]
    return round(max(scores) - min(scores), 9) > CONTESTED_GAP


def _vote(ballot: Ballot) -> Vote:
    if isinstance(ballot.outcome, Failure):
        return Vote(judge=ballot.judge, score=None, rationale=ballot.outcome.message)
    return Vote(judge=ballot.judge, score=ballot.outcome.score, rationale=ballot.outcome.reason)
