"""The way of every submission: validate, measure, run any tool, hear any judge, and combine."""

import asyncio
import logging
import os
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sgieval.endpoints import Endpoint, read_endpoints
from sgieval.errors import InvalidSubmission, Outage
from sgieval.judge import grades, loop
from sgieval.judge.docket import Allowance, Docket
from sgieval.judge.jury import unheard
from sgieval.judge.prompts import MAX_EXHIBIT_CHARS, is_clipped
from sgieval.judge.spending import Account, check_prices
from sgieval.rubrics.catalog import Catalog
from sgieval.rubrics.rows.intake import to_submission
from sgieval.rubrics.rubric import Case, Measurement, Rubric, Ruling, Trial
from sgieval.rubrics.source.running import attached_files
from sgieval.rubrics.tool_params import SearchParams, scope_of
from sgieval.rubrics.validation import to_case
from sgieval.schemas import Grade, Provenance, Submission, TraceStep, Usage
from sgieval.settings import Settings
from sgieval.tools.clock import Clock
from sgieval.tools.memo import digest
from sgieval.tools.once import once_in_thread
from sgieval.tools.toolbox import Toolbox, Workbench
from sgieval.version import VERSION

if TYPE_CHECKING:
    from sgieval.judge.graph import JudgeGraph


_ROWS_PER_SLOT = 8
"""Rows under way for each judge slot, so that rule-decided rows between judged ones leave none idle."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Measured:
    """A submission on its way to a Grade."""

    case: Case[Any, Any]
    rubric: Rubric[Any, Any]
    step: Measurement | Trial
    bench: Workbench
    seconds: float
    account: Account = field(default_factory=Account)


class _Process:
    """What a pipeline cannot share with a forked child: connections, workers and limits."""

    def __init__(self, settings: Settings, endpoints: Sequence[Endpoint]) -> None:
        self.tools = tools = Toolbox(settings)

        def build() -> "JudgeGraph":
            # LangGraph and the providers' clients take seconds to import, and many runs never need them.
            from sgieval.judge.graph import JudgeGraph

            return JudgeGraph(endpoints, tools)

        self.graph = once_in_thread(build)


class Pipeline:
    """It may be shared by threads. Its coroutines run on the loop in `loop`."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.endpoints = settings, read_endpoints(settings.judges)
        check_prices(self.endpoints, settings)
        self.catalog = Catalog(settings.rubrics)
        self.window = max(settings.concurrency, settings.sandbox_slots) * _ROWS_PER_SLOT
        # A cache or a search provider that cannot be used is reported now, not in every grade.
        self._processes = {os.getpid(): _Process(settings, self.endpoints)}

    async def grade(self, row: object) -> Grade:
        measured = await asyncio.to_thread(self.measure, row)
        return measured if isinstance(measured, Grade) else await self.finish(measured)

    def start(self, row: object) -> Grade | Future[Grade]:
        """Measure in the caller's thread, and leave any running and judging under way."""
        measured = self.measure(row)
        return measured if isinstance(measured, Grade) else loop.submit(self.finish(measured))

    def settle(self, row: object) -> Grade | None:
        """The Grade, if it takes no tool and no judge."""
        measured = self.measure(row)
        return measured if isinstance(measured, Grade) else None

    def measure(self, row: object) -> Grade | Measured:
        """The Grade, unless there is a tool to use or something to put to a judge."""
        measured = self.begin(row)
        if isinstance(measured, Grade) or not isinstance(step := measured.step, Measurement):
            return measured
        return measured if step.inquiries and self.endpoints else self.conclude(measured, step)

    def begin(self, row: object) -> Grade | Measured:
        started = time.perf_counter()
        try:
            submission = to_submission(row)
            rubric = self.catalog.find(submission.rubric)
            case = to_case(
                submission, rubric, has_judge=bool(self.endpoints), can_search=bool(self.settings.search)
            )
            step = rubric.measure(case)
            bench = Workbench(self.tools, scope_of(case.params))
        except Exception as error:
            return _failed(row, error)
        return Measured(
            case=case, rubric=rubric, step=step, bench=bench, seconds=time.perf_counter() - started
        )

    async def finish(self, measured: Measured) -> Grade:
        measurement, clock = measured.step, Clock(self.settings.submission_seconds)
        try:
            if not isinstance(measurement, Measurement):
                measurement = await _run_trial(measurement, measured.bench, clock)
            measured = replace(measured, seconds=measured.seconds + clock.seconds)
            if measurement.inquiries and self.endpoints:
                return await self._judge(measured, measurement)
        except Exception as error:
            return _failed(measured.case.submission, error)
        return self.conclude(measured, measurement)

    async def _judge(self, measured: Measured, measurement: Measurement) -> Grade:
        started, case, inquiries = time.perf_counter(), measured.case, measurement.inquiries
        reads_files = any(inquiry.reads_files for inquiry in inquiries)
        docket = Docket(
            inquiries=inquiries,
            files=await asyncio.to_thread(attached_files, case.submission, set()) if reads_files else {},
            allowance=Allowance.of(self.settings, case.params),
            panel=case.params.panel,
            account=measured.account,
            bench=measured.bench,
        )
        rulings, flags, trace = await (await self.graph()).hear(docket)
        measured.bench.flags.update(flags)
        if any(map(is_clipped, inquiries)):
            measured.account.notes.add(
                f"The judge saw only the ends of a text of over {MAX_EXHIBIT_CHARS:,} characters"
            )
        measured = replace(measured, seconds=measured.seconds + time.perf_counter() - started)
        return self.conclude(measured, measurement, rulings, trace)

    def conclude(
        self,
        measured: Measured,
        measurement: Measurement,
        rulings: Mapping[str, Ruling] | None = None,
        trace: Sequence[TraceStep] = (),
    ) -> Grade:
        submission, bench, account = measured.case.submission, measured.bench, measured.account
        try:
            provenance = Provenance(
                version=VERSION,
                judges=[endpoint.name for endpoint in self.endpoints] if rulings else [],
                sandbox=bench.sandbox,
                embeddings=bench.embedding_model,
                fingerprint=self._fingerprint(submission, measured.rubric),
                problem=grades.problem_of(submission),
                notes=sorted(account.notes | bench.notes),
            )
            return grades.assemble(
                submission,
                measured.rubric,
                measurement,
                rulings or {inquiry.criterion: unheard(inquiry) for inquiry in measurement.inquiries},
                flags=sorted(bench.flags),
                trace=trace,
                usage=account.usage + Usage(seconds=round(measured.seconds, 4)),
                provenance=provenance,
            )
        except Exception as error:
            return _failed(submission, error)

    def fingerprint(self, row: object) -> str | None:
        """That which the row's Grade would have."""
        try:
            submission = to_submission(row)
            return self._fingerprint(submission, self.catalog.find(submission.rubric))
        except (InvalidSubmission, Outage):
            return None

    def _fingerprint(self, submission: Submission, rubric: Rubric[Any, Any]) -> str:
        settings: list[object] = [endpoint.identity for endpoint in self.endpoints]
        if issubclass(rubric.params, SearchParams):
            settings.append(self.tools.identity)
        return grades.fingerprint(submission, rubric, settings)

    @cached_property
    def identity(self) -> str:
        """What decides whether rules settle a submission, and how."""
        rubrics = [(name, self.catalog.find(name).version) for name in self.catalog.names()]
        judges = [endpoint.identity for endpoint in self.endpoints]
        return digest([judges, bool(self.settings.search), rubrics])[:12]

    @property
    def tools(self) -> Toolbox:
        return self._process.tools

    async def graph(self) -> "JudgeGraph":
        return await self._process.graph.get()

    def halted(self) -> Outage | None:
        """Why a judge is no longer being called, if one is not."""
        building = self._process.graph.task
        if building is None or not building.done():
            return None
        if error := building.exception():
            return error if isinstance(error, Outage) else None
        return building.result().halted

    def lift_halts(self, *, older_than: float) -> None:
        """Try again the judges that halted at least so many seconds ago."""
        building = self._process.graph.task
        if building and building.done() and not building.exception():
            building.result().lift_halts(older_than)

    @property
    def _process(self) -> _Process:
        if os.getpid() not in self._processes:
            self._processes.setdefault(os.getpid(), _Process(self.settings, self.endpoints))
        return self._processes[os.getpid()]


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
    return grades.failed(row, error)
