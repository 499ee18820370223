"""One judge's work on one question, as a graph.

START -> ask -> check_evidence -> END
         | ^         |
         v |         +-> ask, once, if a quotation is not found
        tools
"""

import asyncio
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, NotRequired, TypedDict

from langgraph.graph import END, START, StateGraph

from sgieval.errors import Outage
from sgieval.judge.conversation import Exchange, Request
from sgieval.judge.docket import Allowance, Docket, Question
from sgieval.judge.evidence import Source, check_quotes
from sgieval.judge.forms import reply_schema
from sgieval.judge.juror import Juror, Turn
from sgieval.judge.jury import Ballot
from sgieval.judge.prompts import write_brief
from sgieval.judge.verdicts import Verdict
from sgieval.rubrics.images import Image
from sgieval.rubrics.rubric import prompt
from sgieval.schemas import Evidence, Failure, TraceStep
from sgieval.tools.agent.desk import Desk
from sgieval.tools.clock import Clock
from sgieval.tools.memo import digest

_OPEN_SHARE = 0.75
"""Of the time budget. The rest is kept for the verdict."""
_TOKENS_PER_STEP = 3000
"""What a call and a full part of its result add to the prompt."""
_MAX_LISTED_FILES = 200


@dataclass(frozen=True, kw_only=True)
class _Sitting:
    question: Question
    juror: Juror
    docket: Docket
    desk: Desk
    clock: Clock

    def step(self, tool: str, arguments: dict[str, Any] | str, result: str) -> TraceStep:
        return TraceStep(
            criterion=self.question.inquiry.criterion,
            judge=self.juror.name,
            order=self.question.order,
            tool=tool,
            arguments={"unreadable": arguments} if isinstance(arguments, str) else arguments,
            result=result,
        )

    def failure(self, error: Outage | TimeoutError) -> Failure:
        if isinstance(error, Outage):
            return Failure.of(error)
        message = f"The judge {self.juror.name} gave no verdict within its budget of {self.clock.limit:g} s."
        return Failure(code="judge_budget", message=message, retryable=True)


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
    settled: NotRequired[bool]


async def deliberate(question: Question, juror: Juror, docket: Docket) -> Ballot:
    inquiry, allowance, clock = question.inquiry, docket.allowance, Clock()
    desk = Desk(
        docket.bench,
        inquiry.tools,
        files=docket.files,
        material=[source.text for source in question.sources],
        case=digest((inquiry.exhibits, allowance)) if inquiry.tools else "",
        seconds_left=lambda: allowance.seconds * _OPEN_SHARE - clock.seconds,
    )
    if desk.definitions:
        clock.limit = allowance.seconds
    if inquiry.reads_files:
        listed = [f"{name} ({len(data):,} bytes)" for name, data in docket.files.items()][:_MAX_LISTED_FILES]
        inquiry = replace(inquiry, exhibits={"attachments": "\n".join(listed), **inquiry.exhibits})
    request = Request(
        brief=write_brief(inquiry, tool_steps=allowance.steps * bool(desk.definitions)),
        schema=reply_schema(inquiry.scale),
        max_tokens=docket.bench.tools.settings.judge_max_tokens,
        tools=desk.definitions,
    )
    sitting = _Sitting(question=question, juror=juror, docket=docket, desk=desk, clock=clock)
    state = await _GRAPH.ainvoke(
        _State(sitting=sitting, request=request, tokens=0, trace=[], found=[]),
        {"recursion_limit": 2 * allowance.steps + 8},
    )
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


async def _ask(state: _State) -> dict[str, object]:
    sitting, request = state["sitting"], state["request"]
    allowance = sitting.docket.allowance
    spent = _spent(state, allowance) if request.takes_calls else None
    request = replace(request, closed=request.closed or bool(spent))
    try:
        async with sitting.clock.running():
            turn = await sitting.juror.take_turn(
                request, sitting.question.inquiry.scale, sitting.docket.account, allowance, spent
            )
    except (Outage, TimeoutError) as error:
        return {"failure": sitting.failure(error)}
    if turn.was_forced:
        sitting.docket.bench.flags.add("budget_reached")
    return {"request": request, "turn": turn, "tokens": turn.tokens}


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


async def _use_tools(state: _State) -> dict[str, object]:
    sitting, request, turn = state["sitting"], state["request"], state["turn"]
    room = sitting.docket.allowance.steps - _steps(request)
    calls, results = turn.calls[:room], []
    trace: list[TraceStep] = []
    for call in calls:
        try:
            async with sitting.clock.running():
                results.append(await sitting.desk.call(call.name, call.arguments))
        except (Outage, TimeoutError) as error:
            failure = sitting.failure(error)
            return {
                "failure": failure,
                "trace": [*trace, sitting.step(call.name, call.arguments, failure.message)],
            }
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
    return {
        "request": replace(request, exchanges=[*request.exchanges, exchange]),
        "trace": trace,
        "found": [Source(result.source, result.text) for result in results if result.source],
    }


async def _check_evidence(state: _State) -> dict[str, object]:
    sitting, request, turn = state["sitting"], state["request"], state["turn"]
    quotes = turn.verdict.quotes if turn.verdict else ()
    sources = [*sitting.question.sources, *reversed(state["found"])]
    evidence = await asyncio.to_thread(check_quotes, quotes, sources) if quotes else []
    missing = {number: item.quote for number, item in enumerate(evidence, 1) if not item.verified}
    checked = {"verdict": turn.verdict, "evidence": evidence}
    if not missing or "verdict" in state:
        return {**checked, "settled": True}
    # They are named by number, since their words could be the response's, and this is an instruction.
    complaint = prompt(__package__, "misquoted").format(numbers=" and ".join(map(str, missing)))
    step = sitting.step("check_evidence", {"quotes": [*missing.values()]}, "Not found, and sent back.")
    request = replace(request, closed=True, corrections=[(turn.text, complaint)])
    return {**checked, "request": request, "trace": [step]}


async def _after_asking(state: _State) -> str:
    return END if "failure" in state else "tools" if state["turn"].calls else "check_evidence"


async def _ask_again(state: _State) -> str:
    return END if "failure" in state or "settled" in state else "ask"


_builder = StateGraph(_State)
_builder.add_node("ask", _ask)
_builder.add_node("tools", _use_tools)
_builder.add_node("check_evidence", _check_evidence)
_builder.add_edge(START, "ask")
_builder.add_conditional_edges("ask", _after_asking, ["tools", "check_evidence", END])
_builder.add_conditional_edges("tools", _ask_again, ["ask", END])
_builder.add_conditional_edges("check_evidence", _ask_again, ["ask", END])
_GRAPH = _builder.compile()
