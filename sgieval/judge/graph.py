"""The judge graph, which a submission enters when its measurement leaves something undecided.

START -> judge (one branch per criterion and juror) -> check_evidence -> combine -> END
"""

import asyncio
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, NotRequired, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from sgieval.errors import Outage
from sgieval.judge.endpoints import Endpoint
from sgieval.judge.evidence import check_quotes
from sgieval.judge.juror import Juror
from sgieval.judge.jury import Ballot, tally
from sgieval.judge.spending import Account, Budget
from sgieval.judge.verdicts import Verdict
from sgieval.rubrics.rubric import Inquiry, Ruling
from sgieval.schemas import Failure
from sgieval.settings import Settings
from sgieval.storage.replies import ReplyCache


class Hearing(TypedDict):
    inquiries: dict[str, Inquiry]
    account: Account
    ballots: Annotated[list[Ballot], operator.add]
    checked: NotRequired[list[Ballot]]
    rulings: NotRequired[dict[str, Ruling]]
    flags: NotRequired[list[str]]


class Branch(TypedDict):
    inquiry: Inquiry
    juror: Juror
    account: Account


class JudgeGraph:
    def __init__(self, endpoints: Sequence[Endpoint], settings: Settings, cache: ReplyCache | None) -> None:
        slots = asyncio.Semaphore(settings.concurrency)
        self._budget = Budget(settings.max_cost)
        self._jurors = [Juror(endpoint, settings, cache, slots, self._budget) for endpoint in endpoints]

        graph = StateGraph(Hearing)
        graph.add_node("judge", _judge, input_schema=Branch)
        graph.add_node("check_evidence", _check_evidence)
        graph.add_node("combine", _combine)
        graph.add_conditional_edges(START, self._branches, ["judge"])
        graph.add_edge("judge", "check_evidence")
        graph.add_edge("check_evidence", "combine")
        graph.add_edge("combine", END)
        self._graph = graph.compile()

    @property
    def halted(self) -> Outage | None:
        return self._budget.refusal or next(filter(None, (juror.halted for juror in self._jurors)), None)

    async def hear(
        self, inquiries: Sequence[Inquiry], account: Account
    ) -> tuple[dict[str, Ruling], list[str]]:
        """The ruling on each inquiry, and the flags that they raise."""
        by_name = {inquiry.criterion: inquiry for inquiry in inquiries}
        hearing = await self._graph.ainvoke(Hearing(inquiries=by_name, account=account, ballots=[]))
        return hearing["rulings"], hearing["flags"]

    async def _branches(self, state: Hearing) -> list[Send]:
        return [
            Send("judge", Branch(inquiry=inquiry, juror=juror, account=state["account"]))
            for inquiry in state["inquiries"].values()
            for juror in self._jurors
        ]


async def _judge(state: Branch) -> dict[str, list[Ballot]]:
    outcome: Verdict | Failure
    try:
        outcome = await state["juror"].verdict(state["inquiry"], state["account"])
    except Outage as outage:
        outcome = Failure.of(outage)
    return {
        "ballots": [Ballot(criterion=state["inquiry"].criterion, judge=state["juror"].name, outcome=outcome)]
    }


async def _check_evidence(state: Hearing) -> dict[str, list[Ballot]]:
    checked = []
    for ballot in state["ballots"]:
        quotes = ballot.outcome.quotes if isinstance(ballot.outcome, Verdict) else ()
        checked.append(
            replace(ballot, evidence=check_quotes(quotes, state["inquiries"][ballot.criterion].exhibits))
        )
    return {"checked": checked}


async def _combine(state: Hearing) -> dict[str, object]:
    rulings, flags = {}, []
    for name, inquiry in state["inquiries"].items():
        rulings[name], raised = tally(
            inquiry, [ballot for ballot in state["checked"] if ballot.criterion == name]
        )
        flags += raised
    return {"rulings": rulings, "flags": flags}
