"""The panel, which hears a contested criterion again."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sgieval.errors import Outage
from sgieval.judge.deliberation import deliberate
from sgieval.judge.docket import Docket, Question, questions_of
from sgieval.judge.forms import winners
from sgieval.judge.juror import Juror
from sgieval.judge.jury import Ballot, over_orders
from sgieval.judge.stacking import scatter_and_stack
from sgieval.judge.verdicts import Verdict
from sgieval.rubrics.rubric import Inquiry, Ruling, prompt
from sgieval.rubrics.scales import Level, Levels, Matching, Preference, Rating, Scale, YesNo
from sgieval.schemas import Failure, TraceStep

_ROLES = ("critic", "rewriter", "selector")


@dataclass(frozen=True)
class Rehearing:
    ruling: Ruling
    trace: Sequence[TraceStep]
    flags: Sequence[str]


async def rehear(
    inquiry: Inquiry, ruling: Ruling, ballots: Sequence[Ballot], jurors: Sequence[Juror], docket: Docket
) -> Rehearing:
    """The jurors that voted sit on the panel. Their votes and their score stay in the criterion."""
    failed = {ballot.judge for ballot in ballots if isinstance(ballot.outcome, Failure)}
    seated = [juror for juror in jurors if juror.name not in failed]
    panels = [
        _Panel(
            question,
            [b for b in ballots if b.order == question.order and b.judge not in failed],
            seated,
            docket,
        )
        for question in questions_of(inquiry)
    ]
    chosen = await asyncio.gather(*(panel.decide() for panel in panels))
    outcome, jury = over_orders(chosen), ruling.criterion
    update: dict[str, object] = {"decided_by": "panel", "before_panel": jury.score}
    if isinstance(outcome, Failure):
        update |= {"score": None, "rationale": outcome.message, "error": outcome}
    else:
        evidence = dict.fromkeys([*(item for ballot in chosen for item in ballot.evidence), *jury.evidence])
        update |= {"score": outcome.score, "rationale": outcome.reason, "evidence": list(evidence)}
        ruling = replace(ruling, marks=outcome.marks, links=outcome.links)
    sat = [entry for panel in panels for entry in sorted(panel.sat.items())]
    return Rehearing(
        replace(ruling, criterion=jury.model_copy(update=update)),
        trace=[step for _, ballot in sat for step in ballot.trace],
        flags=["incomplete"] * any(isinstance(ballot.outcome, Failure) for _, ballot in sat),
    )


@dataclass
class _Panel:
    """For one question, and so for one order of a comparison."""

    question: Question
    votes: Sequence[Ballot]
    jurors: Sequence[Juror]
    docket: Docket
    sat: dict[tuple[int, int], Ballot] = field(default_factory=dict)
    """By round and seat, so that the trace does not depend on who answered first."""

    async def decide(self) -> Ballot:
        try:
            return await scatter_and_stack(self.votes, self)
        except Outage as outage:
            return replace(self.votes[0], outcome=Failure.of(outage))

    async def criticise(self, seat: int, draft: Ballot) -> Ballot:
        return await self._amend("critic", seat, [draft])

    async def rewrite(self, seat: int, drafts: Sequence[Ballot]) -> Ballot:
        return await self._amend("rewriter", seat, drafts)

    async def select(self, seat: int, drafts: Sequence[Ballot]) -> int:
        inquiry, count = self.question.inquiry, len(drafts)
        choice = Levels(tuple(Level(str(number + 1), number / count) for number in range(count)))
        instruction = f"{prompt(__package__, 'selector')}\n\n{inquiry.instruction}"
        asked = replace(inquiry, instruction=instruction, scale=choice, tools=())
        _, verdict = await self._sit("selector", seat, asked, drafts)
        return round(verdict.score * count)

    async def _amend(self, role: str, seat: int, drafts: Sequence[Ballot]) -> Ballot:
        inquiry = self.question.inquiry
        asked = replace(inquiry, instruction=f"{inquiry.instruction}\n\n{prompt(__package__, role)}")
        return (await self._sit(role, seat, asked, drafts))[0]

    async def _sit(
        self, role: str, seat: int, asked: Inquiry, drafts: Sequence[Ballot]
    ) -> tuple[Ballot, Verdict]:
        # An opinion may repeat what a response planted, so it is data too. It is no source of evidence.
        scale, order = self.question.inquiry.scale, self.question.order
        opinions = {f"opinion_{number}": _opinion(draft, scale) for number, draft in enumerate(drafts, 1)}
        found = list(dict.fromkeys(source for draft in drafts for source in draft.found))
        question = Question(
            inquiry=replace(asked, exhibits={**asked.exhibits, **opinions}),
            order=order,
            sources=[*self.question.sources, *found],
        )
        ballot = await deliberate(question, self.jurors[seat], self.docket)
        step = TraceStep(
            criterion=ballot.criterion,
            judge=ballot.judge,
            order=order,
            tool="panel",
            arguments={"role": role},
            result=_opinion(ballot, asked.scale),
        )
        ballot = replace(ballot, trace=[*ballot.trace, step], found=[*found, *ballot.found])
        self.sat[_ROLES.index(role), seat] = ballot
        if isinstance(outcome := ballot.outcome, Failure):
            raise outcome.outage()
        return ballot, outcome


def _opinion(ballot: Ballot, scale: Scale) -> str:
    """With no name, so that no member defers to a model or favours its own."""
    if isinstance(verdict := ballot.outcome, Failure):
        return verdict.message
    match scale:
        case YesNo():
            decision = "that the criterion is met" if verdict.score else "that the criterion is not met"
        case Rating(low, high):
            decision = f"on {low + verdict.score * (high - low):.3g}, from {low} to {high}"
        case Levels(levels):
            decision = "on " + next(level.label for level in levels if level.score == verdict.score)
        case Preference():
            decision = "on " + next(name for name, score in winners(scale).items() if score == verdict.score)
        case Matching():
            decision = "on these matches: " + "; ".join(
                f"{item} with {', '.join(str(option + 1) for option in options) or 'none'}"
                for item, options in enumerate(verdict.links, 1)
            )
        case _:
            decision = f"that {sum(verdict.marks)} of {len(verdict.marks)} items are met"
    # The source is not named: in a comparison, it would tell which candidate is the response.
    quotes = [
        f"It quotes{'' if item.verified else ' words that are not in the material'}: {item.quote}"
        for item in ballot.evidence
    ]
    return "\n".join([f"It decides {decision}.", f"Its reason: {verdict.reason}", *quotes])
