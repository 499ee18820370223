"""What a worker does with a delivery. Each may come twice, and the store keeps only the first Grade."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from sgieval.api import logs
from sgieval.api.engine import Engine
from sgieval.api.metrics import tally_grade
from sgieval.api.quarantine import GIVEN_UP, TRUSTED, Quarantine
from sgieval.api.queued import Queued
from sgieval.api.setbacks import Setbacks
from sgieval.errors import StoreDown
from sgieval.schemas import Grade
from sgieval.storage.jobs import Attempt, JobStore, Lane
from sgieval.tools.slots import in_background

T = TypeVar("T")

_ROWS_PER_TURN = 64
_RETRY_SECONDS = 0.5
_RELEASE_SECONDS = 2

_log = logging.getLogger(__name__)


class Tasks:
    def __init__(self, setbacks: Setbacks, store: JobStore, engine: Engine) -> None:
        self._setbacks, self._store, self._engine = setbacks, store, engine
        self._quarantine = Quarantine()
        self._running: dict[tuple[Lane, str, int], asyncio.Task[None]] = {}

    async def feed(self, job_id: str, start: int) -> None:
        if numbers := await _persist(lambda: self._store.waiting(job_id, start, _ROWS_PER_TURN)):
            await _persist(lambda: self._engine.feed(job_id, numbers))

    async def grade_single(self, job_id: str, number: int) -> None:
        await self._take("single", job_id, number)

    async def grade_row(self, job_id: str, number: int) -> None:
        await self._take("batch", job_id, number)

    async def stop_cancelled(self) -> None:
        for job_id in {job_id for lane, job_id, _ in self._running if lane == "batch"}:
            job = await self._store.find(job_id)
            if job is None or job.cancelled:
                for (_, running_id, _), task in self._running.items():
                    if running_id == job_id:
                        task.cancel()

    async def _take(self, lane: Lane, job_id: str, number: int) -> None:
        key = lane, job_id, number
        if key in self._running:  # Its lease ran out while Redis was down.
            await asyncio.wait([self._running[key]])
            return
        task = self._running[key] = asyncio.create_task(self._see_through(lane, job_id, number))
        try:
            await asyncio.wait([task])
        finally:
            del self._running[key]
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    async def _see_through(self, lane: Lane, job_id: str, number: int) -> None:
        logs.subject.set({"job_id": job_id} if lane == "single" else {"job_id": job_id, "row": number})
        in_background.set(lane == "batch")
        losses = TRUSTED
        while losses := await self._try(lane, job_id, number, losses):
            _log.warning("Lost with its worker %d times, so it is kept apart", losses)

    async def _try(self, lane: Lane, job_id: str, number: int, losses: int) -> int:
        """0 when the row is dealt with. If it has been lost more often than `losses`, how often."""
        async with self._quarantine.place(losses):
            attempt = await _persist(lambda: self._store.begin(job_id, number, losses))
            if attempt is None:
                return 0
            if losses < attempt.losses < GIVEN_UP:
                return attempt.losses
            try:
                await self._conclude(lane, job_id, number, attempt)
            except asyncio.CancelledError:
                with suppress(StoreDown, TimeoutError):
                    await asyncio.wait_for(self._store.release(job_id, number), _RELEASE_SECONDS)
                raise
        return 0

    async def _conclude(self, lane: Lane, job_id: str, number: int, attempt: Attempt) -> None:
        async def finish(grade: Grade) -> None:
            tally = tally_grade(grade, lane, time.time() - attempt.accepted)
            text = grade.model_dump_json().encode()
            if await _persist(lambda: self._store.finish(job_id, number, text, grade.status, tally)):
                logs.graded(grade)

        queued = Queued(None)
        try:
            queued = Queued.unpack(attempt.row)
            if attempt.losses >= GIVEN_UP:
                message = f"Its worker died {attempt.losses} times while grading it, the last with it alone."
                await finish(queued.failed("worker_died", message, retryable=False))
            elif grade := await self._setbacks.grade(queued, attempt.accepted, in_batch=lane == "batch"):
                await finish(grade)
            else:
                await _persist(lambda: self._store.release(job_id, number))
        except Exception as error:
            _log.exception("A Grade could not be made or stored")
            message = f"sgieval failed on this submission with {type(error).__name__}. See the worker's log."
            await finish(queued.failed("internal", message, retryable=False))


async def _persist(step: Callable[[], Awaitable[T]]) -> T:
    """A Grade that has been paid for is held until the store is back."""
    while True:
        with suppress(StoreDown):
            return await step()
        await asyncio.sleep(_RETRY_SECONDS)
