"""The judge graph, which a submission enters when its measurement leaves something undecided.

START -> judge -> tally -> END
                    |       ^
                    +-> panel      one branch per contested criterion, if the panel is on

`judge` has one branch per criterion, juror and order. Each is the graph in `deliberation`.
"""

import asyncio
import operator
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict, cast

from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send

from sgieval.endpoints import Endpoint
from sgieval.errors import Outage
from sgieval.judge.deliberation import deliberate
from sgieval.judge.docket import Docket, Question, questions_of
from sgieval.judge.juror import Juror
from sgieval.judge.jury import Ballot, tally
from sgieval.judge.panel import rehear
from sgieval.judge.spending import Budget
from sgieval.rubrics.rubric import Inquiry, Ruling
from sgieval.schemas import TraceStep
from sgieval.tools.slots import Slots
from sgieval.tools.toolbox import Toolbox

_ENTERING_TOGETHER, _TURNS_APART = 4, 24
"""Submissions enter in small groups, some turns of the event loop apart. A group goes through every step
together, so in a large one each call would hold its slot while all the others are worked on."""


class Hearing(TypedDict):
    docket: Docket
    ballots: Annotated[list[Ballot], operator.add]
    rulings: Annotated[dict[str, Ruling], operator.or_]
    flags: Annotated[list[str], operator.add]
    trace: Annotated[list[TraceStep], operator.add]


@dataclass(frozen=True)
class _Branch:
    docket: Docket
    question: Question
    juror: Juror


@dataclass(frozen=True)
class _Dispute:
    docket: Docket
    inquiry: Inquiry
    ruling: Ruling
    ballots: Sequence[Ballot]


class JudgeGraph:
    def __init__(self, endpoints: Sequence[Endpoint], tools: Toolbox) -> None:
        self._tools, self._slots = tools, Slots(tools.settings.concurrency)
        self._budget, self._door = Budget(tools.settings.max_cost), Slots(_ENTERING_TOGETHER)
        self.jurors = [Juror(endpoint, tools, self._slots, self._budget) for endpoint in endpoints]

        graph = StateGraph(Hearing)
        graph.add_node("judge", _judge, input_schema=_Branch)
        graph.add_node("tally", _tally, destinations=("panel", END))
        graph.add_node("panel", self._panel, input_schema=_Dispute)
        graph.add_conditional_edges(START, self._branches, ["judge"])
        graph.add_edge("judge", "tally")
        graph.add_edge("panel", END)
        self._graph = graph.compile()

    @property
    def halted(self) -> Outage | None:
        return self._budget.refusal or next(
            filter(None, (juror.breaker.halted for juror in self.jurors)), None
        )

    def under_test(self, endpoint: Endpoint) -> Juror:
        """A model that shares the jury's limits on calls and cost."""
        return Juror(endpoint, self._tools, self._slots, self._budget, "model")

    def lift_halts(self, older_than: float) -> None:
        for juror in self.jurors:
            juror.breaker.lift(older_than)

    async def hear(self, docket: Docket) -> tuple[dict[str, Ruling], list[str], list[TraceStep]]:
        """The ruling on each inquiry, the flags that they raise, and the trace."""
        async with self._door:
            for _ in range(_TURNS_APART):
                await asyncio.sleep(0)
        start = Hearing(docket=docket, ballots=[], rulings={}, flags=[], trace=[])
        branches = await self._branches(start)
        hearing: dict[str, Any]
        if (
            len(branches) == 1 and not docket.panel
        ):  # Nothing fans out, and the graph is a quarter of the work.
            hearing = {**start, **await _judge(branches[0].arg)}
            hearing |= (await _tally(cast(Hearing, hearing))).update or {}
        else:
            hearing = await self._graph.ainvoke(start)
        return hearing["rulings"], hearing["flags"] + _flags_of(hearing["rulings"]), hearing["trace"]

    async def _branches(self, state: Hearing) -> list[Send]:
        docket = state["docket"]
        return [
            Send("judge", _Branch(docket, question, juror))
            for questions in map(questions_of, docket.inquiries)
            for juror in self.jurors
            for question in questions
        ]

    async def _panel(self, state: _Dispute) -> dict[str, object]:
        heard = await rehear(state.inquiry, state.ruling, state.ballots, self.jurors, state.docket)
        return {
            "rulings": {state.inquiry.criterion: heard.ruling},
            "flags": heard.flags,
            "trace": heard.trace,
        }


async def _judge(state: _Branch) -> dict[str, object]:
    ballot = await deliberate(state.question, state.juror, state.docket)
    return {"ballots": [ballot], "trace": ballot.trace}


async def _tally(state: Hearing) -> Command[str]:
    docket, ballots = state["docket"], defaultdict(list)
    for ballot in state["ballots"]:
        ballots[ballot.criterion].append(ballot)
    rulings, flags, disputes = {}, [], []
    for inquiry in docket.inquiries:
        ruling, raised = tally(inquiry, ballots[inquiry.criterion])
        rulings[inquiry.criterion] = ruling
        flags += raised
        if docket.panel and ruling.criterion.contested:
            disputes.append(Send("panel", _Dispute(docket, inquiry, ruling, ballots[inquiry.criterion])))
    return Command(update={"rulings": rulings, "flags": flags}, goto=disputes)


def _flags_of(rulings: Mapping[str, Ruling]) -> list[str]:
    criteria = [ruling.criterion for ruling in rulings.values()]
    unverified = any(not item.verified for criterion in criteria for item in criterion.evidence)
    contested = any(criterion.contested for criterion in criteria)
    return ["unverified_evidence"] * unverified + ["contested"] * contested
