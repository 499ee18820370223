"""A worker's life: taking deliveries, finding what the engine has lost, and draining."""

import asyncio
import logging
import os
import socket
import time
import uuid
from dataclasses import dataclass, field
from datetime import timedelta

import docket

from sgieval.api.chores import Chores
from sgieval.api.engine import FEED, GRADE, SILENT_SECONDS, Engine
from sgieval.api.setbacks import Setbacks
from sgieval.api.tasks import Tasks
from sgieval.judge.pipeline import Pipeline
from sgieval.settings import Settings
from sgieval.storage.jobs import LANES, JobStore, Lane

_RECOVERY_SECONDS = 5
_JOBS_PER_RECOVERY = 200
"""The oldest. A job that the engine has lost is among them by the time its turn would have come."""
_HANDING_BACK_SECONDS = 4
_UNFIT = "#unfit"
"""In a name, so that no worker leaves its rows to one that could only fail them."""

_log = logging.getLogger(__name__)


@dataclass
class _Shift:
    """One pydocket worker."""

    name: str
    is_unfit: bool
    started: float = field(default_factory=time.monotonic)
    over: asyncio.Event = field(default_factory=asyncio.Event)


class Worker:
    def __init__(self, settings: Settings, pipeline: Pipeline, store: JobStore, engine: Engine) -> None:
        self._settings, self._store, self._engine = settings, store, engine
        self._name = f"{socket.gethostname()}#{os.getpid()}#{uuid.uuid4().hex[:6]}"
        self._identity = pipeline.identity
        self._setbacks = Setbacks(pipeline, settings)
        self._tasks, self._chores = Tasks(self._setbacks, store, engine), Chores()
        self._shifts: dict[Lane, _Shift] = {}
        self._runs: set[asyncio.Task[None]] = set()
        self._minders: set[asyncio.Task[None]] = set()
        # Enough to keep the judges busy between calls. More would only keep rows from an idle worker.
        self._slots = max(settings.concurrency, settings.sandbox_slots) * 5 // 4 + 2
        self._has_recovered = bool(settings.redis_url)
        engine.dockets["single"].register(self._tasks.grade_single, [GRADE])
        engine.dockets["batch"].register(self._tasks.grade_row, [GRADE])
        engine.dockets["batch"].register(self._tasks.feed, [FEED])

    def start(self) -> None:
        for lane in LANES:
            self._begin_shift(lane)
        self._chores.every(1, self._tasks.stop_cancelled)
        self._chores.every(1, self._review_shifts)
        self._chores.every(_RECOVERY_SECONDS, self._recover)
        self._chores.every(60, self._store.tidy)

    async def drain(self, grace: asyncio.Task[None]) -> None:
        """Take no more rows. Finish those under way, or hand them back once `grace` has ended."""
        self._chores.stop()
        for shift in self._shifts.values():
            shift.over.set()
        while self._minders and not grace.done():
            await asyncio.wait([*self._minders, grace], return_when=asyncio.FIRST_COMPLETED)
        if self._minders:
            _log.info("Handing back the rows that are still under way")
            for run in self._runs:
                run.cancel()
            await asyncio.wait(self._minders, timeout=_HANDING_BACK_SECONDS)

    def _begin_shift(self, lane: Lane) -> None:
        is_unfit = self._setbacks.is_unfit
        name = f"{self._name}#{uuid.uuid4().hex[:6]}{_UNFIT * is_unfit}#{self._identity}"
        self._shifts[lane] = shift = _Shift(name, is_unfit)
        self._minders.add(minder := asyncio.create_task(self._mind(lane, shift)))
        minder.add_done_callback(self._minders.discard)

    async def _mind(self, lane: Lane, shift: _Shift) -> None:
        async with docket.Worker(
            self._engine.dockets[lane],
            name=shift.name,
            concurrency=self._slots,
            redelivery_timeout=timedelta(seconds=self._settings.redelivery_seconds),
            reconnection_delay=timedelta(seconds=1),
            scheduling_resolution=timedelta(seconds=5),
            schedule_automatic_tasks=False,
        ) as worker:
            self._runs.add(run := asyncio.create_task(worker.run_forever()))
            run.add_done_callback(self._runs.discard)
            await asyncio.sleep(0)  # It must have started in order to be told to stop.
            await shift.over.wait()

    async def _review_shifts(self) -> None:
        """An unfit worker rests while a fit one is there. Otherwise it works, so that every row ends."""
        heard = {lane: await self._engine.workers(lane) for lane in LANES}
        others = [name for name in heard["batch"] if not name.startswith(self._name)]
        self._setbacks.has_fit_company = any(_UNFIT not in name for name in others)
        is_unfit = self._setbacks.is_unfit
        is_resting = is_unfit and self._setbacks.has_fit_company
        for lane, shift in list(self._shifts.items()):
            # After a fault of Redis, pydocket falls silent and takes nothing until its slowest row is done.
            is_silent = shift.name not in heard[lane] and time.monotonic() - shift.started > SILENT_SECONDS
            if is_resting or is_silent or shift.is_unfit != is_unfit:
                shift.over.set()
            if shift.over.is_set() and not is_resting:
                self._begin_shift(lane)

    async def _recover(self) -> None:
        """The engine lacks a job after a restart in memory, or if the API died just after storing it."""
        for lane in LANES:
            job_ids = await self._store.unfinished(lane, _JOBS_PER_RECOVERY if self._has_recovered else None)
            for start in range(0, len(job_ids), _JOBS_PER_RECOVERY):
                await self._engine.dispatch(lane, job_ids[start : start + _JOBS_PER_RECOVERY])
                await asyncio.sleep(0.1)  # In memory nothing above yields, and requests must be answered.
        self._has_recovered = True
