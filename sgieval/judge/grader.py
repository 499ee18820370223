"""`Grader`, the one door through which every submission is graded."""

import asyncio
import logging
import os
import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from sgieval.endpoints import Endpoint, read_endpoints
from sgieval.errors import InvalidSubmission, Outage
from sgieval.judge import grades, loop
from sgieval.judge.docket import Allowance, Docket
from sgieval.judge.grading import Grading, Row
from sgieval.judge.jury import unheard
from sgieval.judge.prompts import MAX_EXHIBIT_CHARS, is_clipped
from sgieval.judge.spending import Account, check_prices
from sgieval.rubrics.catalog import Catalog
from sgieval.rubrics.intake import to_submission
from sgieval.rubrics.rubric import Case, Measurement, Rubric, Ruling, Trial
from sgieval.rubrics.source.running import attached_files
from sgieval.rubrics.tool_params import SearchParams
from sgieval.rubrics.validation import to_case
from sgieval.schemas import Failure, Grade, Provenance, Submission, TraceStep, Usage
from sgieval.settings import Settings, load_settings
from sgieval.tools.clock import Clock
from sgieval.tools.once import once_in_thread
from sgieval.tools.search.works import Scope
from sgieval.tools.toolbox import Toolbox, Workbench

if TYPE_CHECKING:
    from sgieval.judge.graph import JudgeGraph


_ROWS_PER_SLOT = 8
"""Rows under way for each judge slot, so that rule-decided rows between judged ones leave none idle."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Progress:
    """A submission on its way to a Grade."""

    case: Case[Any, Any]
    rubric: Rubric[Any, Any]
    step: Measurement | Trial
    bench: Workbench
    seconds: float
    account: Account = field(default_factory=Account)


class _Process:
    """What a Grader cannot share with a forked child: connections, workers and limits."""

    def __init__(self, settings: Settings, endpoints: Sequence[Endpoint]) -> None:
        self.tools = tools = Toolbox(settings)

        def build() -> "JudgeGraph":
            # LangGraph and the providers' clients take seconds to import, and many runs never need them.
            from sgieval.judge.graph import JudgeGraph

            return JudgeGraph(endpoints, tools)

        self.graph = once_in_thread(build)


class Grader(Grading):
    """Grades in this process. One Grader may be shared by threads and event loops.

    A malformed submission or a failed judge gives a Grade with that status; neither raises.

    Args:
        judges: `provider:model` names, in place of SGIEVAL_JUDGES. An empty list means rules only.
        max_cost: US dollars that this Grader may spend, in place of SGIEVAL_MAX_COST.

    Raises:
        ValueError: A setting is wrong. The message names it.
    """

    def __init__(self, *, judges: Sequence[str] | str | None = None, max_cost: float | None = None) -> None:
        self._configure(load_settings(judges=judges, max_cost=max_cost))

    def _configure(self, settings: Settings) -> None:
        self._settings, self._endpoints = settings, read_endpoints(settings.judges)
        check_prices(self._endpoints, settings)
        self._catalog = Catalog(settings.rubrics)
        # A cache or a search provider that cannot be used is reported now, not in every grade.
        self._processes = {os.getpid(): _Process(settings, self._endpoints)}
        self._window = max(settings.concurrency, settings.sandbox_slots) * _ROWS_PER_SLOT

    def grade(self, submission: Row) -> Grade:
        """Grade one Submission, or a dict in its form or in a benchmark's."""
        measured = self._measure(submission)
        if isinstance(measured, Grade):
            return measured
        return loop.run(self._finish(measured))

    @property
    def _process(self) -> _Process:
        if os.getpid() not in self._processes:
            self._processes.setdefault(os.getpid(), _Process(self._settings, self._endpoints))
        return self._processes[os.getpid()]

    def _fingerprint(self, submission: Submission, rubric: Rubric[Any, Any]) -> str:
        settings: list[object] = [endpoint.identity for endpoint in self._endpoints]
        if issubclass(rubric.params, SearchParams):
            settings.append(self._process.tools.identity)
        return grades.fingerprint(submission, rubric, settings)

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

    def _measure(self, row: object) -> Grade | Progress:
        """The Grade, unless there is a tool to use or something to put to a judge."""
        progress = self._begin(row)
        return progress if isinstance(progress, Grade) else self._settle(progress)

    def _begin(self, row: object) -> Grade | Progress:
        started = time.perf_counter()
        try:
            submission = to_submission(row)
            rubric = self._catalog.find(submission.rubric)
            case = to_case(
                submission, rubric, has_judge=bool(self._endpoints), can_search=bool(self._settings.search)
            )
            step = rubric.measure(case)
            bench = Workbench(
                self._process.tools, case.params.scope if isinstance(case.params, SearchParams) else Scope()
            )
        except Exception as error:
            return _failed(row, error)
        return Progress(
            case=case, rubric=rubric, step=step, bench=bench, seconds=time.perf_counter() - started
        )

    def _settle(self, progress: Progress) -> Grade | Progress:
        step = progress.step
        if not isinstance(step, Measurement) or (step.inquiries and self._endpoints):
            return progress
        return self._conclude(progress, step)

    async def _finish(self, progress: Progress) -> Grade:
        measurement, clock = progress.step, Clock(self._settings.submission_seconds)
        try:
            if not isinstance(measurement, Measurement):
                measurement = await _run_trial(measurement, progress.bench, clock)
            progress = replace(progress, seconds=progress.seconds + clock.seconds)
            if measurement.inquiries and self._endpoints:
                return await self._judge(progress, measurement)
        except Exception as error:
            return _failed(progress.case.submission, error)
        return self._conclude(progress, measurement)

    async def _judge(self, progress: Progress, measurement: Measurement) -> Grade:
        started, case, inquiries = time.perf_counter(), progress.case, measurement.inquiries
        reads_files = any(inquiry.reads_files for inquiry in inquiries)
        docket = Docket(
            inquiries=inquiries,
            files=await asyncio.to_thread(attached_files, case.submission, set()) if reads_files else {},
            allowance=Allowance.of(self._settings, case.params),
            panel=case.params.panel,
            account=progress.account,
            bench=progress.bench,
        )
        rulings, flags, trace = await (await self._process.graph.get()).hear(docket)
        progress.bench.flags.update(flags)
        if any(map(is_clipped, inquiries)):
            progress.account.notes.add(
                f"The judge saw only the ends of a text of over {MAX_EXHIBIT_CHARS:,} characters"
            )
        progress = replace(progress, seconds=progress.seconds + time.perf_counter() - started)
        return self._conclude(progress, measurement, rulings, trace)

    def _conclude(
        self,
        progress: Progress,
        measurement: Measurement,
        rulings: Mapping[str, Ruling] | None = None,
        trace: Sequence[TraceStep] = (),
    ) -> Grade:
        submission, bench, account = progress.case.submission, progress.bench, progress.account
        try:
            provenance = Provenance(
                version=grades.VERSION,
                judges=[endpoint.name for endpoint in self._endpoints] if rulings else [],
                sandbox=bench.sandbox,
                embeddings=bench.embedding_model,
                fingerprint=self._fingerprint(submission, progress.rubric),
                problem=grades.problem_of(submission),
                notes=sorted(account.notes | bench.notes),
            )
            return grades.assemble(
                submission,
                progress.rubric,
                measurement,
                rulings or {inquiry.criterion: unheard(inquiry) for inquiry in measurement.inquiries},
                flags=sorted(bench.flags),
                trace=trace,
                usage=account.usage + Usage(seconds=round(progress.seconds, 4)),
                provenance=provenance,
            )
        except Exception as error:
            return _failed(submission, error)


async def _run_trial(trial: Trial, bench: Workbench, clock: Clock) -> Measurement:
    try:
        async with clock.running():
            return await trial.run(bench)
    except TimeoutError:
        if clock.seconds < (clock.limit or 0):
            raise
        message = f"The submission has used its {clock.limit:g} seconds (SGIEVAL_SUBMISSION_SECONDS)."
        raise Outage("submission_budget", message, retryable=False) from None


def _failed(row: object, error: Exception) -> Grade:
    if not isinstance(error, InvalidSubmission | Outage):
        _log.error("A submission could not be graded", exc_info=error)
        error = Outage("internal", f"sgieval failed on this submission: {error!r:.300}", retryable=False)
    return grades.failed(row, Failure.of(error))
