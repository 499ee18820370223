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
from sgieval.api.tasks import Tasks
from sgieval.batch.grader import BatchGrader
from sgieval.settings import Settings
from sgieval.storage.jobs import LANES, JobStore, Lane

_RECOVERY_SECONDS = 5
_JOBS_PER_RECOVERY = 200
"""The oldest. A job that the engine has lost is among them by the time its turn would have come."""
_HANDING_BACK_SECONDS = 4

_log = logging.getLogger(__name__)


@dataclass
class _Shift:
    """One pydocket worker."""

    name: str
    started: float = field(default_factory=time.monotonic)
    over: asyncio.Event = field(default_factory=asyncio.Event)


class Worker:
    def __init__(self, settings: Settings, grader: BatchGrader, store: JobStore, engine: Engine) -> None:
        self._settings, self._store, self._engine = settings, store, engine
        self._identity, self._tasks, self._chores = grader.identity, Tasks(grader, store, engine), Chores()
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
        self._chores.every(1, self._relieve_silent)
        self._chores.every(_RECOVERY_SECONDS, self._recover)
        self._chores.every(60, self._store.tidy)

    async def drain(self) -> None:
        """Take no more rows. Finish those under way, or hand them back once the time is up."""
        self._chores.stop()
        for shift in self._shifts.values():
            shift.over.set()
        if self._minders and (await asyncio.wait(self._minders, timeout=self._settings.drain_seconds))[1]:
            _log.info("Handing back the rows that are still under way")
            for run in self._runs:
                run.cancel()
            await asyncio.wait(self._minders, timeout=_HANDING_BACK_SECONDS)

    def _begin_shift(self, lane: Lane) -> None:
        name = f"{socket.gethostname()}#{os.getpid()}#{uuid.uuid4().hex[:6]}#{self._identity}"
        self._shifts[lane] = shift = _Shift(name)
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

    async def _relieve_silent(self) -> None:
        """After a fault of Redis, pydocket takes nothing until its slowest row is done."""
        for lane, shift in list(self._shifts.items()):
            is_heard = shift.name in await self._engine.workers(lane)
            if not is_heard and time.monotonic() - shift.started > SILENT_SECONDS:
                shift.over.set()
                self._begin_shift(lane)

    async def _recover(self) -> None:
        """The engine lacks a job after a restart in memory, or if the API died just after storing it."""
        for lane in LANES:
            count = _JOBS_PER_RECOVERY if self._has_recovered else None
            await self._engine.dispatch(lane, await self._store.unfinished(lane, count))
        self._has_recovered = True
