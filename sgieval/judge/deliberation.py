"""One judge's work on one question, as a graph.

START -> ask -> check_evidence -> END
         | ^         |
         v |         +-> ask, once, if a quotation is not found
        tools
"""

import asyncio
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, NotRequired, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

from sgieval.errors import Outage
from sgieval.judge.conversation import Exchange, Request
from sgieval.judge.docket import Allowance, Docket, Question
from sgieval.judge.evidence import Source, check_quotes
from sgieval.judge.forms import reply_schema
from sgieval.judge.juror import Juror, Turn
from sgieval.judge.jury import Ballot
from sgieval.judge.prompts import write_brief
from sgieval.judge.verdicts import Verdict, read_verdict
from sgieval.rubrics.images import Image
from sgieval.rubrics.rubric import prompt
from sgieval.schemas import Evidence, Failure, TraceStep
from sgieval.tools.agent.desk import Desk
from sgieval.tools.agent.tool import Kit
from sgieval.tools.clock import Clock
from sgieval.tools.memo import digest

_OPEN_SHARE = 0.75
"""Of the time budget. The rest is kept for the verdict."""
_TOKENS_PER_STEP = 3000
"""What a call and a full part of its result add to the prompt."""
_MAX_LISTED_FILES = 200
_BRIEF_CHARS = 5000
"""Searched in less time than it takes to hand them to a thread."""


@dataclass(frozen=True, kw_only=True)
class _Sitting:
    subject: str
    """What the trace files its steps under."""
    juror: Juror
    docket: Docket
    desk: Desk
    clock: Clock
    question: Question | None = None
    """If it is a verdict that is wanted, whose quotations are then checked."""

    def step(self, tool: str, arguments: dict[str, Any] | str, result: str) -> TraceStep:
        return TraceStep(
            criterion=self.subject,
            judge=self.juror.name,
            order=self.question.order if self.question else None,
            tool=tool,
            arguments={"unreadable": arguments} if isinstance(arguments, str) else arguments,
            result=result,
        )

    def failure(self, error: Outage | TimeoutError, request: Request) -> Failure:
        if isinstance(error, Outage):
            return Failure.of(error)
        message = f"{self.juror.title} gave no {request.wanted} within its budget of {self.clock.limit:g} s."
        return Failure(code=self.juror.coded("judge_budget"), message=message, retryable=True)


class _State(TypedDict):
    sitting: _Sitting
    request: Request
    tokens: Annotated[int, operator.add]
    trace: Annotated[list[TraceStep], operator.add]
    found: Annotated[list[Source], operator.add]
    turn: NotRequired[Turn]
    failure: NotRequired[Failure]
    verdict: NotRequired[Verdict]
    evidence: NotRequired[Sequence[Evidence]]


async def deliberate(question: Question, juror: Juror, docket: Docket) -> Ballot:
    inquiry, material = question.inquiry, [source.text for source in question.sources]
    sitting = replace(
        _seat(inquiry.criterion, juror, docket, inquiry.tools, inquiry.exhibits, material), question=question
    )
    if inquiry.reads_files:
        inquiry = replace(inquiry, exhibits={"attachments": list_files(docket.files), **inquiry.exhibits})
    request = Request(
        brief=write_brief(inquiry, tool_steps=docket.allowance.steps * bool(sitting.desk.definitions)),
        schema=reply_schema(inquiry.scale),
        read=lambda reply, data: read_verdict(reply, question.inquiry.scale, data),
        max_tokens=docket.bench.tools.settings.judge_max_tokens,
    )
    state = await _sit(sitting, request)
    if "verdict" in state and "failure" in state:
        # A verdict that was given stands, with its marks, even if the judge then cannot be asked about it.
        docket.account.notes.add(f"{juror.name}: it could not be asked again about a quotation")
    return Ballot(
        criterion=inquiry.criterion,
        judge=juror.name,
        order=question.order,
        outcome=state.get("verdict") or state["failure"],
        evidence=state.get("evidence", ()),
        trace=state["trace"],
        found=state["found"],
    )


async def consult(
    subject: str, request: Request, kits: Sequence[Kit], juror: Juror, docket: Docket
) -> tuple[Turn | Failure, list[TraceStep]]:
    """The same work with tools and budgets, for something other than a verdict."""
    material = request.brief.material
    state = await _sit(
        _seat(subject, juror, docket, kits, (request.brief.system, material), [material]), request
    )
    return state.get("failure") or state["turn"], state["trace"]


def list_files(files: Mapping[str, bytes]) -> str:
    return "\n".join([f"{name} ({len(data):,} bytes)" for name, data in files.items()][:_MAX_LISTED_FILES])


def _seat(
    subject: str, juror: Juror, docket: Docket, kits: Sequence[Kit], case: object, material: Sequence[str]
) -> _Sitting:
    allowance, clock = docket.allowance, Clock()
    desk = Desk(
        docket.bench,
        kits,
        files=docket.files,
        material=material,
        case=digest((case, allowance)) if kits else "",
        seconds_left=lambda: allowance.seconds * _OPEN_SHARE - clock.seconds,
    )
    if desk.definitions:
        clock.limit = allowance.seconds
    return _Sitting(subject=subject, juror=juror, docket=docket, desk=desk, clock=clock)


async def _sit(sitting: _Sitting, request: Request) -> dict[str, Any]:
    request = replace(request, tools=sitting.desk.definitions)
    state: dict[str, Any] = await _GRAPH.ainvoke(
        _State(sitting=sitting, request=request, tokens=0, trace=[], found=[]),
        {"recursion_limit": 2 * sitting.docket.allowance.steps + 8},
    )
    return state


async def _ask(state: _State) -> Command[str]:
    sitting, request = state["sitting"], state["request"]
    allowance = sitting.docket.allowance
    spent = _spent(state, allowance) if request.takes_calls else None
    request = replace(request, closed=request.closed or bool(spent))
    try:
        async with sitting.clock.running():
            turn = await sitting.juror.take_turn(request, sitting.docket.account, allowance, spent)
    except (Outage, TimeoutError) as error:
        return Command(update={"failure": sitting.failure(error, request)})
    if turn.was_forced:
        sitting.docket.bench.flags.add("budget_reached")
    update = {"request": request, "turn": turn, "tokens": turn.tokens}
    return Command(update=update, goto="tools" if turn.calls else "check_evidence")


def _spent(state: _State, allowance: Allowance) -> str | None:
    """The budget that has no room for one more step and then a verdict."""
    request = state["request"]
    # The provider's own count of the last turn corrects an estimate that is too low.
    size = max(request.estimated_tokens, state["turn"].tokens if "turn" in state else 0)
    if _steps(request) >= allowance.steps:
        return f"{allowance.steps} steps"
    if state["tokens"] + 2 * size + _TOKENS_PER_STEP > allowance.tokens:
        return f"{allowance.tokens:,} tokens"
    if state["sitting"].clock.seconds >= allowance.seconds * _OPEN_SHARE:
        return f"{allowance.seconds:g} s"
    return None


def _steps(request: Request) -> int:
    return sum(len(exchange.calls) for exchange in request.exchanges)


async def _use_tools(state: _State) -> Command[str]:
    sitting, request, turn = state["sitting"], state["request"], state["turn"]
    room = sitting.docket.allowance.steps - _steps(request)
    calls, results = turn.calls[:room], []
    trace: list[TraceStep] = []
    for call in calls:
        try:
            async with sitting.clock.running():
                results.append(await sitting.desk.call(call.name, call.arguments))
        except (Outage, TimeoutError) as error:
            failure = sitting.failure(error, request)
            trace.append(sitting.step(call.name, call.arguments, failure.message))
            return Command(update={"failure": failure, "trace": trace})
        trace.append(sitting.step(call.name, call.arguments, results[-1].text))
    trace += [
        sitting.step(call.name, call.arguments, "Not run: no steps were left.") for call in turn.calls[room:]
    ]
    exchange = Exchange(
        text=turn.text,
        calls=calls,
        results=[result.text for result in results],
        pictures=[Image("image/png", result.picture) for result in results if result.picture],
        native=turn.native,
    )
    update = {
        "request": replace(request, exchanges=[*request.exchanges, exchange]),
        "trace": trace,
        "found": [Source(result.source, result.text) for result in results if result.source],
    }
    return Command(update=update, goto="ask")


async def _check_evidence(state: _State) -> Command[str]:
    sitting, request, turn = state["sitting"], state["request"], state["turn"]
    if sitting.question is None:
        return Command()
    quotes = turn.value.quotes
    sources = [*sitting.question.sources, *reversed(state["found"])]
    is_brief = sum(len(source.text) for source in sources) * bool(quotes) < _BRIEF_CHARS
    evidence = (
        check_quotes(quotes, sources) if is_brief else await asyncio.to_thread(check_quotes, quotes, sources)
    )
    missing = {number: item.quote for number, item in enumerate(evidence, 1) if not item.verified}
    checked = {"verdict": turn.value, "evidence": evidence}
    if not missing or "verdict" in state:
        return Command(update=checked)
    # They are named by number, since their words could be the response's, and this is an instruction.
    complaint = prompt(__package__, "misquoted").format(numbers=" and ".join(map(str, missing)))
    step = sitting.step("check_evidence", {"quotes": [*missing.values()]}, "Not found, and sent back.")
    request = replace(request, closed=True, corrections=[(turn.text, complaint)])
    return Command(update={**checked, "request": request, "trace": [step]}, goto="ask")


# Each node names the next, since a conditional edge costs as much as a node does.
_builder = StateGraph(_State)
_builder.add_node("ask", _ask, destinations=("tools", "check_evidence", END))
_builder.add_node("tools", _use_tools, destinations=("ask", END))
_builder.add_node("check_evidence", _check_evidence, destinations=("ask", END))
_builder.add_edge(START, "ask")
_GRAPH = _builder.compile()
