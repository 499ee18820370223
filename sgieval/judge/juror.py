"""One judge model: from a request to a verdict or calls, through the cache and its provider's faults."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential_jitter,
)

from sgieval.endpoints import Endpoint
from sgieval.errors import Outage
from sgieval.judge.conversation import Call, Request
from sgieval.judge.dialect import Dialect
from sgieval.judge.docket import Allowance
from sgieval.judge.faults import Fault, diagnose
from sgieval.judge.models import ChatModel, Reply
from sgieval.judge.prompts import estimate_tokens
from sgieval.judge.spending import Account, Budget, cost_of
from sgieval.judge.verdicts import Unreadable
from sgieval.schemas import Usage
from sgieval.tools import clock
from sgieval.tools.breaker import Breaker
from sgieval.tools.pace import Pace
from sgieval.tools.slots import Slots
from sgieval.tools.toolbox import Toolbox

MAX_ASKS = 3
TOKEN_GROWTH = 4
"""A reply that is cut off is asked for again with this many times the tokens."""
FAILURES_TO_HALT = 5

_BACKOFF = wait_exponential_jitter(multiplier=0.5, max=30, jitter=0.5)


@dataclass(frozen=True, kw_only=True)
class Turn:
    """What was wanted, or else calls."""

    text: str
    value: Any
    cut_off: bool
    calls: Sequence[Call]
    native: Mapping[str, Any]
    tokens: int
    """What it took when it was first asked for, so that a replay meets its budget at the same step."""
    was_forced: bool
    """A budget had closed the tools."""


class _Faulted(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Juror:
    def __init__(
        self,
        endpoint: Endpoint,
        tools: Toolbox,
        slots: Slots,
        budget: Budget,
        role: Literal["judge", "model"] = "judge",
    ) -> None:
        """A model under test has the role "model", by which its failures then go."""
        self.name, self._role, settings = endpoint.name, role, tools.settings
        self._endpoint, self._settings = endpoint, settings
        self._memo, self._slots, self._budget = tools.memo, slots, budget
        self.breaker = Breaker(FAILURES_TO_HALT)
        self._pace = Pace(tools.paces, endpoint.identity[:3], self.breaker.check)
        self._model = ChatModel(endpoint, settings.judge_timeout, role)
        self._dialect = Dialect()

    @property
    def title(self) -> str:
        return f"The {self._role} {self.name}"

    def coded(self, code: str) -> str:
        return code.replace("judge", self._role)

    async def take_turn(
        self, request: Request, account: Account, allowance: Allowance, spent: str | None
    ) -> Turn:
        """`spent` names the budget that has just closed the tools, if one has."""

        async def ask() -> dict[str, Any]:
            notes = {f"{self.name}: its tools were closed at the budget of {spent}"} if spent else set()
            try:
                reply = await self._ask(request, account, notes, spent)
            finally:
                account.notes.update(notes)
            tokens = reply.input_tokens + reply.output_tokens
            entry = {"text": reply.text, "notes": sorted(notes), "tokens": tokens, "forced": bool(spent)}
            calls = {"calls": [asdict(call) for call in reply.calls], "native": reply.native}
            return entry | (calls if reply.calls else {"cut_off": reply.cut_off})

        def read(entry: dict[str, Any]) -> Turn:
            calls = [Call(**call) for call in entry.get("calls", ())]
            if calls and not request.takes_calls:
                raise Unreadable("the tools are closed")
            value = None if calls else request.read(entry["text"], request.data)
            account.notes.update(entry["notes"])
            return Turn(
                text=entry["text"],
                value=value,
                cut_off=entry.get("cut_off", False),
                calls=calls,
                native=entry.get("native", {}),
                tokens=entry.get("tokens", 0),
                was_forced=entry.get("forced", False),
            )

        key: tuple[object, ...] = (self._endpoint.identity, request.brief, request.schema)
        if request.schema is None:
            key += (request.max_tokens,)
        if request.tools:
            # Not whether they are closed: a replay takes no time, and must still end where the run did.
            key += (request.tools, request.exchanges, allowance)
        return await self._memo.recall((*key, *request.corrections), ask, read)

    async def _ask(self, request: Request, account: Account, notes: set[str], spent: str | None) -> Reply:
        for _ in range(MAX_ASKS):
            reply = await self._call(request, account, notes)
            if reply.broken_by and not request.schema:  # Free text has no form that would show it.
                message = f"{self.title} was stopped by its provider: {reply.broken_by}."
                raise Outage(self.coded("judge_declined"), message, retryable=True, raw_reply=reply.text)
            # Repair could complete a cut-off "score": 1 that was going to be 10.
            if reply.cut_off and request.schema and not _is_whole_json(reply.text):
                code, problem = (
                    "judge_out_of_tokens",
                    f"it used all {request.max_tokens} tokens without a {request.wanted}",
                )
                request = replace(request, max_tokens=request.max_tokens * TOKEN_GROWTH)
                notes.add(f"{self.name}: the token limit was raised after a reply was cut off")
                continue
            if reply.calls and request.takes_calls:
                return reply
            try:
                request.read(reply.text, request.data)
            except Unreadable as error:
                code, problem = "judge_unreadable", "it calls a tool" if reply.calls else str(error)
                wanted = "Call a tool, or send" if request.takes_calls else "Send"
                correction = (
                    f"That reply cannot be used: {problem}. {wanted} only the JSON object that was described."
                )
                request = replace(request, corrections=[*request.corrections, (reply.text, correction)])
            else:
                return replace(reply, calls=())
        when = f" after its budget of {spent}" if spent else ""
        message = f"{self.title} gave no usable {request.wanted} in {MAX_ASKS} replies{when}: {problem}."
        raw_reply = self._endpoint.redact(reply.text)
        raise Outage(
            self.coded("judge_budget" if spent else code), message, retryable=True, raw_reply=raw_reply
        )

    async def _call(self, request: Request, account: Account, notes: set[str]) -> Reply:
        worst_case = self._cost(request.estimated_tokens, request.max_tokens)
        # The slot is kept while waiting to retry, so that a rate limit slows the whole run.
        async with clock.queue_for(self._slots), clock.queue_for(self._budget.allowance(worst_case or 0)):
            account.check(self._settings.submission_tokens)
            reply, dialect = await self._call_adapting(request)
            if not reply.input_tokens:
                sent, returned = request.estimated_tokens, estimate_tokens(reply.text)
                reply = replace(reply, input_tokens=sent, output_tokens=returned)
                notes.add(f"{self.name}: it reports no usage, so its tokens are estimated")
            cost = self._cost(reply.input_tokens, reply.output_tokens)
            self._budget.charge(cost or 0)
        account.usage += Usage(
            model_calls=1,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cost_usd=cost or 0,
        )
        unpriced = ["its price is unknown and counted as 0; set SGIEVAL_PRICES"] * (cost is None)
        notes.update(f"{self.name}: {note}" for note in dialect.changes() + unpriced)
        return reply

    async def _call_adapting(self, request: Request) -> tuple[Reply, Dialect]:
        dialect = self._dialect
        while True:
            retrying = AsyncRetrying(
                retry=retry_if_exception(
                    lambda error: isinstance(error, _Faulted) and error.fault.remedy == "wait"
                ),
                stop=stop_after_attempt(self._settings.judge_retries + 1),
                wait=_wait,
                sleep=clock.wait,
                reraise=True,
            )
            try:
                reply: Reply = await retrying(self._call_once, request, dialect)
            except _Faulted as faulted:
                fault = faulted.fault
                simpler = fault.remedy == "adapt" and dialect.after_refusal(
                    fault.message, self._endpoint.provider, request
                )
                if not simpler:
                    raise self._given_up(fault) from None
                dialect = simpler
            else:
                # Only a change that helped is kept, so that one bad request does not alter the rest.
                self._dialect = dialect
                self.breaker.succeeded()
                return reply, dialect

    async def _call_once(self, request: Request, dialect: Dialect) -> Reply:
        await self._pace.turn(60 / self._settings.judge_rpm if self._settings.judge_rpm else 0)
        try:
            # The client's own timeout restarts with every byte, so a dripping server would never end.
            async with asyncio.timeout(self._settings.judge_timeout):
                return await self._model.reply(request, dialect)
        except Exception as error:
            fault = diagnose(error, self._endpoint.redact)
        if fault.code == "judge_rate_limited" and fault.wait:
            await self._pace.hold(fault.wait)
        raise _Faulted(fault)

    def _given_up(self, fault: Fault) -> Outage:
        retryable = fault.remedy == "wait" or fault.code == "judge_quota"
        outage = Outage(self.coded(fault.code), f"{self.title} {fault.message}", retryable=retryable)
        if fault.remedy == "halt":
            self.breaker.halt(outage)
        elif fault.remedy == "wait":
            self.breaker.failed(outage)
        return outage

    def _cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return cost_of(self._endpoint, self._settings.prices, input_tokens, output_tokens)


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.fault.wait if isinstance(error, _Faulted) else None
    return _BACKOFF(state) if asked is None else asked


def _is_whole_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False
