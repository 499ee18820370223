"""Accepting work and handing out its results, apart from how HTTP words them."""

import asyncio
import logging
import secrets
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from sgieval.api import logs
from sgieval.api.chores import Chores
from sgieval.api.engine import Engine, open_engine
from sgieval.api.metrics import tally_grade
from sgieval.api.queued import Queued
from sgieval.errors import StoreDown, StoreFull
from sgieval.judge.pipeline import Pipeline
from sgieval.rubrics.registry import is_built_in
from sgieval.schemas import Grade
from sgieval.settings import Settings
from sgieval.storage.choice import open_jobs
from sgieval.storage.jobs import Job, JobStore, Lane

_BRIEF_BYTES = 1024
"""A built-in rubric measures this much in about the time that handing it to a thread would take."""
_ROWS_PER_READ = 100
_CANCELLED = "The batch was cancelled before this row was graded."

_log = logging.getLogger(__name__)


class QueueFull(Exception):
    pass


class KeyReused(Exception):
    """The idempotency key came with another request before."""


@dataclass(frozen=True, kw_only=True)
class Order:
    owner: str
    key: str | None
    lane: Lane
    digest: Callable[[], str]
    """Of the request, once all its rows are read."""


class Service:
    def __init__(self, settings: Settings, pipeline: Pipeline, store: JobStore, engine: Engine) -> None:
        self.settings, self.pipeline, self.store, self.engine = settings, pipeline, store, engine
        self.tally: Counter[str] = Counter()
        """What is yet to be added to the store's counters."""
        self.is_draining = self.is_closing = False
        self._workers_differ = False

    async def take(self, order: Order, row: object, size: int) -> Grade | Job:
        """A single submission: its Grade at once, or else the job that has it or will."""
        started = time.perf_counter()
        if (grade := await self._settle(row, size)) is None:
            return await self.submit(order, _one_row(row))
        return await self._record(order, row, grade, time.perf_counter() - started) or grade

    async def _settle(self, row: object, size: int) -> Grade | None:
        """The Grade, if rules give it here as a worker would."""
        if self._workers_differ:
            return None
        if size <= _BRIEF_BYTES and isinstance(row, dict) and is_built_in(row.get("rubric")):
            return self.pipeline.settle(row)
        return await asyncio.to_thread(self.pipeline.settle, row)

    async def submit(self, order: Order, pieces: AsyncIterator[list[bytes]]) -> Job:
        """Once this returns, the job will be finished."""
        job = await self._store(order, pieces, self.settings.max_queue)
        if job.status == "running":
            await self._dispatch(job)
        return job

    async def _record(self, order: Order, row: object, grade: Grade, seconds: float) -> Job | None:
        """Count a settled Grade. With an idempotency key it is also stored, as a job that has ended."""
        tally = tally_grade(grade, "rules", seconds)
        if order.key is not None and grade.status != "invalid":
            with suppress(StoreDown):  # To grade it again would cost nothing and give the same.
                job = await self._store(order, _one_row(row), sys.maxsize)
                await self.store.finish(job.id, 0, grade.model_dump_json().encode(), grade.status, tally)
                return job
        self.tally.update(tally)
        return None

    async def wait(self, job_id: str, seconds: float) -> bytes | None:
        """A single submission's Grade, if it comes in time."""
        started = time.monotonic()
        while True:
            is_last = self.is_closing or time.monotonic() - started >= seconds
            with suppress(StoreDown):
                if entries := await self.store.read(job_id, 0, 1):
                    return entries[0].grade
            if is_last:
                return None
            waited = time.monotonic() - started
            await asyncio.sleep(min(max(0.01, waited / 20), 0.5, seconds - waited))

    async def results(self, job: Job, start: int = 0) -> AsyncIterator[list[bytes]]:
        """Grades in the order of the rows, up to the first that is waiting."""
        while entries := await self.store.read(job.id, start, _ROWS_PER_READ):
            yield [entry.grade or await asyncio.to_thread(_cancelled, entry.row or b"") for entry in entries]
            start += len(entries)

    async def retry(self, job: Job) -> None:
        if not await self.store.retry(job.id, self.settings.max_queue):
            raise QueueFull
        await self._dispatch(job)

    async def counters(self) -> dict[str, float]:
        tally, self.tally = self.tally, Counter()
        try:
            return await self.store.count(tally)
        except StoreDown:
            self.tally.update(tally)
            raise

    async def upkeep(self) -> None:
        identity = self.pipeline.identity
        await self.store.check()
        if self.tally:
            await self.counters()
        differ = any(not name.endswith(identity) for name in await self.engine.workers())
        if differ and not self._workers_differ:
            _log.warning(
                "A worker has other judges, search or rubrics. Until that ends, all is left to workers"
            )
        self._workers_differ = differ

    async def _store(self, order: Order, pieces: AsyncIterator[list[bytes]], room: int) -> Job:
        job_id, total, job, full = secrets.token_hex(16), 0, None, None
        try:
            async for rows in pieces:
                try:
                    if not full:
                        await self.store.stage(job_id, total, rows)
                except StoreFull as error:  # The repeat of an accepted request needs no room, so read on.
                    full, room = error, 0
                total += len(rows)
            new = Job(
                id=job_id,
                owner=order.owner,
                lane=order.lane,
                total=total,
                accepted=time.time(),
                digest=order.digest(),
            )
            job = await self.store.admit(new, order.key, room)
        finally:
            if total and (job is None or job.id != job_id):
                with suppress(StoreDown):  # They expire.
                    await self.store.discard(job_id)
        if job is None:
            raise full or QueueFull
        if (job.lane, job.digest) != (new.lane, new.digest):
            raise KeyReused
        logs.mention(job.id)
        return job

    async def _dispatch(self, job: Job) -> None:
        with suppress(StoreDown):  # It is stored, so a worker will find it.
            await self.engine.dispatch(job.lane, [job.id])


async def _one_row(row: object) -> AsyncIterator[list[bytes]]:
    yield [await asyncio.to_thread(Queued(row).pack)]


def _cancelled(row: bytes) -> bytes:
    return Queued.unpack(row).failed("cancelled", _CANCELLED, retryable=True).model_dump_json().encode()


@asynccontextmanager
async def open_service(settings: Settings) -> AsyncIterator[Service]:
    """It opens while Redis is down, too."""
    pipeline, store, chores = Pipeline(settings), open_jobs(settings), Chores()
    async with open_engine(settings) as engine:
        service = Service(settings, pipeline, store, engine)
        try:
            with suppress(StoreDown):
                await service.upkeep()
            chores.every(1, service.upkeep)
            yield service
        finally:
            chores.stop()
            with suppress(StoreDown):
                await service.counters()
            await store.aclose()
