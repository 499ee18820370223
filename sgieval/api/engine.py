"""Delivery of rows to workers, by pydocket: on Redis streams, or in memory for the embedded worker.

Single submissions and batches have a queue each, so that neither waits for the other. A batch is one `feed`
task, which queues a few rows and then goes to the back itself. So batches take turns, whatever their sizes.
A task names only a row, and adding one that is queued or running does nothing.
"""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime, timedelta

from docket import Docket
from redis import RedisError

from sgieval.settings import Settings
from sgieval.storage.jobs import LANES, Lane
from sgieval.storage.redis_link import PREFIX, TIMEOUT_SECONDS, down

GRADE, FEED = "grade", "feed"
SILENT_SECONDS = 10
"""A worker that takes work says so every 2 s."""

_CONNECTIONS = "max_connections=100000"
"""pydocket's pool fails when it is full, where ours waits. The workers' slots are the real limit."""


class Engine:
    def __init__(self, dockets: dict[Lane, Docket]) -> None:
        self.dockets = dockets
        for docket in dockets.values():
            docket.register(_elsewhere, [GRADE, FEED])

    async def dispatch(self, lane: Lane, job_ids: Sequence[str]) -> None:
        docket, task = self.dockets[lane], GRADE if lane == "single" else FEED
        async with _reaching():
            await docket.add_many([docket.call(task, key=job_id)(job_id, 0) for job_id in job_ids])

    async def feed(self, job_id: str, numbers: Sequence[int]) -> None:
        docket = self.dockets["batch"]
        async with _reaching():
            await docket.add_many([docket.call(GRADE, key=f"{job_id}:{n}")(job_id, n) for n in numbers])
            await docket.replace(FEED, datetime.now(UTC), job_id)(job_id, numbers[-1] + 1)

    async def workers(self, lane: Lane = "single") -> list[str]:
        """The names of those that are taking work."""
        docket = self.dockets[lane]
        async with _reaching(), docket.redis() as redis:
            names = await redis.zrangebyscore(docket.workers_set, time.time() - SILENT_SECONDS, "+inf")
        return [name.decode() for name in names]


async def _elsewhere(job_id: str, number: int) -> None:
    """pydocket adds only tasks that it knows. A worker registers the real ones over this."""


@asynccontextmanager
async def open_engine(settings: Settings) -> AsyncIterator[Engine]:
    url = f"memory://{uuid.uuid4().hex}"
    if settings.redis_url:
        url = settings.redis_url.get_secret_value()
        url += ("&" if "?" in url else "?") + _CONNECTIONS
    dockets = {lane: Docket(f"{PREFIX}:{lane}", url, execution_ttl=timedelta(0)) for lane in LANES}
    async with AsyncExitStack() as stack:
        for docket in dockets.values():
            await stack.enter_async_context(docket)
        yield Engine(dockets)


@asynccontextmanager
async def _reaching() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            yield
    except (RedisError, TimeoutError) as error:
        raise down(error) from error
