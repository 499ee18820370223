"""From the jurors' ballots to one ruling."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean, mode

from sgieval.judge.docket import FIRST, SECOND
from sgieval.judge.evidence import Source
from sgieval.judge.verdicts import Verdict
from sgieval.rubrics.rubric import Inquiry, Ruling
from sgieval.rubrics.scales import Checklist, Levels, Matching, Preference, Scale, YesNo
from sgieval.schemas import Criterion, Evidence, Failure, TraceStep, Vote

CONTESTED_GAP = 0.3
"""Ratings further apart than this lie in different bands of a ten-point scale."""


@dataclass(frozen=True, kw_only=True)
class Ballot:
    criterion: str
    judge: str
    order: str | None
    outcome: Verdict | Failure
    """As the judge gave it. In a comparison, its score is candidate A's."""
    evidence: Sequence[Evidence] = ()
    trace: Sequence[TraceStep] = ()
    found: Sequence[Source] = ()
    """What its tools returned."""


@dataclass(frozen=True, kw_only=True)
class JuryRuling(Ruling):
    """It keeps the ballots, also once a panel has overruled them."""

    ballots: Sequence[Ballot]


def tally(inquiry: Inquiry, ballots: Sequence[Ballot]) -> tuple[Ruling, list[str]]:
    """The ruling, and its flags. A juror that failed is no vote against, but most jurors must have voted."""
    by_juror: dict[str, list[Ballot]] = defaultdict(list)
    for ballot in ballots:
        by_juror[ballot.judge].append(ballot)
    outcomes = [over_orders(own) for own in by_juror.values()]
    verdicts = [outcome for outcome in outcomes if isinstance(outcome, Verdict)]
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    criterion = Criterion(
        name=inquiry.criterion,
        score=None,
        decided_by="judge",
        rationale=failures[0].message if failures else "",
        evidence=list(dict.fromkeys(item for ballot in ballots for item in ballot.evidence)),
        votes=[_vote(ballot) for ballot in ballots],
        counts=inquiry.counts,
    )
    flags = ["incomplete"] * bool(failures) + ["order_flip"] * any(map(_flips, by_juror.values()))
    if len(verdicts) <= len(failures):
        return JuryRuling(
            criterion=criterion.model_copy(update={"error": failures[0]}), ballots=ballots
        ), flags
    score, marks = _decide(inquiry.scale, verdicts)
    decided = {
        "score": score,
        "rationale": min(verdicts, key=lambda verdict: abs(verdict.score - score)).reason,
        "agreement": _agreement(inquiry.scale, verdicts),
        "contested": _is_contested(inquiry.scale, verdicts),
    }
    criterion = criterion.model_copy(update=decided)
    return JuryRuling(criterion=criterion, marks=marks, links=_links(verdicts, marks), ballots=ballots), flags


def over_orders(ballots: Sequence[Ballot]) -> Verdict | Failure:
    """One judge's verdict on the response. Half of a comparison is biased, so it counts as a failure."""
    outcomes = [_for_the_response(ballot) for ballot in ballots]
    verdicts = [outcome for outcome in outcomes if isinstance(outcome, Verdict)]
    if len(verdicts) < len(outcomes):
        return next(outcome for outcome in outcomes if isinstance(outcome, Failure))
    if _flips(ballots):
        return Verdict(score=0.5, reason="The judge's choice changed with the order, so it counts as a tie.")
    return replace(verdicts[0], score=fmean(verdict.score for verdict in verdicts))


def unheard(inquiry: Inquiry) -> Ruling:
    """The ruling when no judge is configured."""
    rationale = "This needs a judge (set SGIEVAL_JUDGES)" + (
        f", because {inquiry.why}" if inquiry.why else ""
    )
    return Ruling(
        criterion=Criterion(
            name=inquiry.criterion, score=None, decided_by="judge", rationale=rationale, counts=inquiry.counts
        )
    )


def _for_the_response(ballot: Ballot) -> Verdict | Failure:
    verdict = ballot.outcome
    if isinstance(verdict, Failure) or ballot.order is None:
        return verdict
    reason = f"(The response is candidate {'A' if ballot.order == FIRST else 'B'}.) {verdict.reason}"
    return replace(
        verdict, score=1 - verdict.score if ballot.order == SECOND else verdict.score, reason=reason
    )


def _flips(ballots: Sequence[Ballot]) -> bool:
    return {_vote(ballot).score for ballot in ballots} == {0, 1}


def _decide(scale: Scale, verdicts: Sequence[Verdict]) -> tuple[float, Sequence[bool]]:
    mean = fmean(verdict.score for verdict in verdicts)
    match scale:
        case YesNo():
            return 0.5 if mean == 0.5 else float(mean > 0.5), ()
        case _ if _is_by_item(scale):
            # An item on which the jury is split has not been shown to be wrong.
            marks = [fmean(item) >= 0.5 for item in zip(*(v.marks for v in verdicts), strict=True)]
            return fmean(marks), marks
    return mean, verdicts[0].marks


def _is_by_item(scale: Scale) -> bool:
    return isinstance(scale, Matching) or (isinstance(scale, Checklist) and bool(scale.length))


def _links(verdicts: Sequence[Verdict], marks: Sequence[bool]) -> list[Sequence[int]]:
    """For each item that is matched, the options that most jurors gave for it."""
    if not verdicts[0].links:
        return []
    by_item = zip(*(verdict.links for verdict in verdicts), strict=True)
    return [mode(filter(None, given)) if mark else () for given, mark in zip(by_item, marks, strict=True)]


def _gaps(scale: Scale, verdicts: Sequence[Verdict]) -> list[float]:
    """How far apart each pair of jurors is, from 0 to 1."""
    return [
        fmean(a != b for a, b in zip(one.marks, other.marks, strict=True))
        if _is_by_item(scale)
        else round(abs(one.score - other.score), 9)
        for one, other in combinations(verdicts, 2)
    ]


def _agreement(scale: Scale, verdicts: Sequence[Verdict]) -> float | None:
    return 1 - fmean(gaps) if (gaps := _gaps(scale, verdicts)) else None


def _is_contested(scale: Scale, verdicts: Sequence[Verdict]) -> bool:
    is_discrete = isinstance(scale, Levels | Preference) or _is_by_item(scale)
    return max(_gaps(scale, verdicts), default=0) > (0 if is_discrete else CONTESTED_GAP)


def _vote(ballot: Ballot) -> Vote:
    outcome = _for_the_response(ballot)
    if isinstance(outcome, Failure):
        return Vote(judge=ballot.judge, order=ballot.order, score=None, rationale=outcome.message)
    return Vote(judge=ballot.judge, order=ballot.order, score=outcome.score, rationale=outcome.reason)
