"""`Grader`, the one door through which every submission is graded."""

import asyncio
import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from sgieval.errors import InvalidSubmission, Outage, SetupError
from sgieval.judge import grades, loop
from sgieval.judge.endpoints import read_endpoints
from sgieval.judge.jury import unheard
from sgieval.judge.prompts import MAX_EXHIBIT_CHARS, is_clipped
from sgieval.judge.spending import Account, cost_of
from sgieval.rubrics.intake import to_case, to_submission
from sgieval.rubrics.registry import find_rubric
from sgieval.rubrics.rubric import Measurement, Rubric, Ruling, Trial
from sgieval.schemas import Failure, Grade, Provenance, Submission, Usage
from sgieval.settings import load_settings
from sgieval.storage.replies import ReplyCache
from sgieval.tools.sandbox.choice import open_sandbox
from sgieval.tools.sandbox.pool import Sandbox

if TYPE_CHECKING:
    from sgieval.judge.graph import JudgeGraph

T = TypeVar("T")
Row = Submission | Mapping[str, Any]

_ROWS_PER_SLOT = 8
"""Rows under way for each judge slot, so that rule-decided rows between judged ones leave none idle."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Measured:
    submission: Submission
    rubric: Rubric[Any, Any]
    measurement: Measurement
    seconds: float
    sandbox: str | None = None


@dataclass(frozen=True)
class _Unrun:
    """A submission whose code has yet to run."""

    submission: Submission
    rubric: Rubric[Any, Any]
    trial: Trial


class Grader:
    """Grades in this process. One Grader may be shared by threads and event loops.

    A malformed submission or a failed judge gives a Grade with that status; neither raises.

    Args:
        judges: `provider:model` names, in place of SGIEVAL_JUDGES. An empty list means rules only.
        max_cost: US dollars that this Grader may spend, in place of SGIEVAL_MAX_COST.

    Raises:
        ValueError: A setting is wrong. The message names it.
    """

    def __init__(self, *, judges: Sequence[str] | str | None = None, max_cost: float | None = None) -> None:
        self._settings = settings = load_settings(judges=judges, max_cost=max_cost)
        self._endpoints = read_endpoints(settings.judges)
        for endpoint in self._endpoints:
            if settings.max_cost is not None and cost_of(endpoint, settings.prices, 1, 1) is None:
                raise SetupError(
                    f"A cost limit needs the price of {endpoint.name}. Give dollars per million input and "
                    f"output tokens: SGIEVAL_PRICES='{{\"{endpoint.model}\": [0.5, 1.5]}}'"
                )
        self._open_cache()  # A cache that cannot be used is reported now, not in every grade.
        self._graphs: dict[int, asyncio.Task[JudgeGraph]] = {}
        self._sandboxes: dict[int, asyncio.Task[Sandbox]] = {}
        self._window = max(settings.concurrency, settings.sandbox_slots) * _ROWS_PER_SLOT

    def grade(self, submission: Row) -> Grade:
        """Grade one Submission, or a dict in its form or in a benchmark's."""
        measured = self._measure(submission)
        if isinstance(measured, Grade):
            return measured
        return _result(loop.submit(self._finish(measured)))

    def grade_many(self, submissions: Iterable[Row]) -> list[Grade]:
        """Grade concurrently. The grades are in the order of the submissions."""
        return _result(loop.submit(self._grade_many(list(submissions))))

    async def agrade(self, submission: Row) -> Grade:
        """As `grade`, without holding up the caller's event loop."""
        return await asyncio.wrap_future(loop.submit(self._grade(submission)))

    async def agrade_many(self, submissions: Iterable[Row]) -> list[Grade]:
        """As `grade_many`, without holding up the caller's event loop."""
        return await asyncio.wrap_future(loop.submit(self._grade_many(list(submissions))))

    def _fingerprint(self, submission: Submission) -> str:
        judges = [endpoint.identity for endpoint in self._endpoints]
        return grades.fingerprint(submission, find_rubric(submission.rubric), judges)

    async def _grade_many(self, rows: list[Row]) -> list[Grade]:
        waiting = deque(enumerate(rows))
        done: dict[int, Grade] = {}

        async def work() -> None:
            while waiting:
                index, row = waiting.popleft()
                done[index] = await self._grade(row)

        await asyncio.gather(*(work() for _ in range(min(len(rows), self._window))))
        return [done[index] for index in range(len(rows))]

    async def _grade(self, row: object) -> Grade:
        measured = await asyncio.to_thread(self._measure, row)
        return measured if isinstance(measured, Grade) else await self._finish(measured)

    def _measure(self, row: object) -> Grade | _Measured | _Unrun:
        """The Grade, unless there is code to run or something to put to a judge."""
        measured = self._measure_or_fail(row)
        return self._settle(measured) if isinstance(measured, _Measured) else measured

    def _measure_or_fail(self, row: object) -> Grade | _Measured | _Unrun:
        started = time.perf_counter()
        try:
            submission = to_submission(row)
            rubric = find_rubric(submission.rubric)
            step = rubric.measure(to_case(submission, rubric, has_judge=bool(self._endpoints)))
        except Exception as error:
            return _failed(row, error)
        if isinstance(step, Measurement):
            return _Measured(submission, rubric, step, time.perf_counter() - started)
        return _Unrun(submission, rubric, step)

    def _settle(self, measured: _Measured) -> Grade | _Measured:
        needs_judge = measured.measurement.inquiries and self._endpoints
        return measured if needs_judge else self._conclude(measured, None, [], Account())

    async def _finish(self, unfinished: _Measured | _Unrun) -> Grade:
        measured = await self._run(unfinished) if isinstance(unfinished, _Unrun) else unfinished
        return measured if isinstance(measured, Grade) else await self._judge(measured)

    async def _run(self, unrun: _Unrun) -> Grade | _Measured:
        try:
            sandbox = await _once(self._sandboxes, lambda: open_sandbox(self._settings))
            async with sandbox.session() as session:
                started = time.perf_counter()
                measurement = await unrun.trial(session)
                seconds = time.perf_counter() - started
        except Exception as error:
            return _failed(unrun.submission, error)
        return self._settle(_Measured(unrun.submission, unrun.rubric, measurement, seconds, sandbox.name))

    async def _judge(self, measured: _Measured) -> Grade:
        started, account, inquiries = time.perf_counter(), Account(), measured.measurement.inquiries
        try:
            graph = await _once(self._graphs, self._build_graph)
            rulings, flags = await graph.hear(inquiries, account)
        except Exception as error:
            return _failed(measured.submission, error)
        if any(map(is_clipped, inquiries)):
            account.notes.add(
                f"The judge saw only the ends of a text of over {MAX_EXHIBIT_CHARS:,} characters"
            )
        account.usage += Usage(seconds=time.perf_counter() - started)
        return self._conclude(measured, rulings, flags, account)

    def _conclude(
        self, measured: _Measured, rulings: Mapping[str, Ruling] | None, flags: list[str], account: Account
    ) -> Grade:
        submission, measurement = measured.submission, measured.measurement
        account.usage = account.usage.model_copy(
            update={"seconds": round(account.usage.seconds + measured.seconds, 4)}
        )
        try:
            provenance = Provenance(
                version=grades.VERSION,
                judges=[endpoint.name for endpoint in self._endpoints] if rulings else [],
                sandbox=measured.sandbox,
                fingerprint=self._fingerprint(submission),
                problem=grades.problem_of(submission),
                notes=sorted(account.notes),
            )
            rulings = rulings or {inquiry.criterion: unheard(inquiry) for inquiry in measurement.inquiries}
            return grades.assemble(
                submission,
                measured.rubric,
                measurement,
                rulings,
                flags=flags,
                account=account,
                provenance=provenance,
            )
        except Exception as error:
            return _failed(submission, error)

    def _build_graph(self) -> "JudgeGraph":
        # LangGraph and the providers' clients take seconds to import, and many runs never need them.
        from sgieval.judge.graph import JudgeGraph

        return JudgeGraph(self._endpoints, self._settings, self._open_cache())

    def _open_cache(self) -> ReplyCache | None:
        return ReplyCache(self._settings.home) if self._endpoints and self._settings.cache else None


async def _once(built: dict[int, asyncio.Task[T]], build: Callable[[], T]) -> T:
    """Build on first need, off the loop, and anew in a forked child, which cannot share connections."""
    if os.getpid() not in built:
        built[os.getpid()] = asyncio.create_task(asyncio.to_thread(build))
    return await asyncio.shield(built[os.getpid()])


def _failed(row: object, error: Exception) -> Grade:
    if not isinstance(error, InvalidSubmission | Outage):
        _log.error("A submission could not be graded", exc_info=error)
        error = Outage("internal", f"sgieval failed on this submission: {error!r:.300}", retryable=False)
    return grades.failed(row, Failure.of(error))


def _result(future: Future[T]) -> T:
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C, judge calls must not go on being paid for.
