"""The store of jobs that several machines share. The layout and the operations are in redis_jobs.lua."""

import json
import time
from collections.abc import Awaitable, Mapping, Sequence
from hashlib import sha256
from importlib.resources import files
from typing import Any, cast, get_args

from redis import RedisError

from sgieval.errors import LaterFormat, StoreFull
from sgieval.schemas import Status
from sgieval.storage.jobs import FORMAT_VERSION, LANES, STAGING_SECONDS, Attempt, Entry, Job, Lane
from sgieval.storage.redis_link import PREFIX, connect, down

_FULL_SHARE = 0.8
"""The rest is for the Grades of what has been accepted."""


class RedisJobs:
    def __init__(self, url: str, keep_seconds: float) -> None:
        self._redis = connect(url)
        self._script = self._redis.register_script(files(__package__).joinpath("redis_jobs.lua").read_text())
        self._keep = int(keep_seconds * 1000) + 1

    async def check(self) -> None:
        found = int(await _ask(self._redis.get(f"{PREFIX}:format")) or 0)
        if not found:
            await _ask(self._redis.set(f"{PREFIX}:format", FORMAT_VERSION, nx=True))
        if found > FORMAT_VERSION:
            raise LaterFormat(
                f"The jobs in Redis have format {found}, and this sgieval reads up to {FORMAT_VERSION}. "
                "Upgrade sgieval, or name another database in SGIEVAL_REDIS_URL."
            )

    async def check_room(self) -> None:
        steps = self._redis.pipeline(transaction=False)
        steps.info("memory")
        (memory,) = await _ask(steps.execute(raise_on_error=False))
        # A hosted Redis may keep this to itself.
        if isinstance(memory, dict) and 0 < _FULL_SHARE * memory.get("maxmemory", 0) < memory["used_memory"]:
            raise StoreFull(
                f"Redis is over {_FULL_SHARE:.0%} full, so it takes no new jobs. Raise its maxmemory, "
                "or lower SGIEVAL_KEEP_DAYS"
            )

    async def stage(self, job_id: str, start: int, rows: Sequence[bytes]) -> None:
        await self.check_room()
        job, steps = f"{PREFIX}:job:{job_id}", self._redis.pipeline()
        steps.hset(f"{job}:rows", mapping={str(number): row for number, row in enumerate(rows, start)})
        steps.zadd(f"{job}:waiting", {str(number): number for number in range(start, start + len(rows))})
        for part in ("rows", "waiting"):
            steps.expire(f"{job}:{part}", STAGING_SECONDS)
        await _ask(steps.execute())

    async def discard(self, job_id: str) -> None:
        await self._run("discard", job_id)

    async def admit(self, job: Job, key: str | None, room: int) -> Job | None:
        name = "" if key is None else f"{PREFIX}:key:{job.owner}:{sha256(key.encode()).hexdigest()}"
        fields = ("owner", job.owner, "digest", job.digest, "accepted", job.accepted)
        return _job(_paired(await self._run("admit", job.id, name, room, job.lane, job.total, *fields)))

    async def find(self, job_id: str) -> Job | None:
        return _job(await _ask(self._redis.hgetall(f"{PREFIX}:job:{job_id}")))

    async def waiting(self, job_id: str, start: int, count: int) -> list[int]:
        return [int(number) for number in await self._run("waiting", job_id, start, count)]

    async def begin(self, job_id: str, number: int, most_losses: int) -> Attempt | None:
        found = await self._run("begin", job_id, number, most_losses)
        return Attempt(row=found[0], accepted=float(found[1]), losses=found[2]) if found else None

    async def release(self, job_id: str, number: int) -> None:
        await self._run("release", job_id, number)

    async def finish(
        self, job_id: str, number: int, grade: bytes, status: Status, tally: Mapping[str, float]
    ) -> bool:
        return bool(await self._run("finish", job_id, number, grade, status, json.dumps(tally)))

    async def read(self, job_id: str, start: int, count: int) -> list[Entry]:
        return [
            Entry(grade or None, row or None) for grade, row in await self._run("read", job_id, start, count)
        ]

    async def cancel(self, job_id: str) -> None:
        await self._run("cancel", job_id)

    async def retry(self, job_id: str, room: int) -> bool:
        return bool(await self._run("retry", job_id, room, time.time()))

    async def summary(self, job: Job) -> bytes | None:
        return await self._run("summary", job.id, job.retries) or None

    async def keep_summary(self, job: Job, summary: bytes) -> None:
        await self._run("keep_summary", job.id, job.retries, summary)

    async def unfinished(self, lane: Lane, count: int | None) -> list[str]:
        oldest = await _ask(self._redis.zrange(f"{PREFIX}:unfinished:{lane}", 0, (count or 0) - 1))
        return [job_id.decode() for job_id in oldest]

    async def depths(self) -> dict[Lane, int]:
        found = await _ask(self._redis.hmget(f"{PREFIX}:depths", LANES))
        return {lane: int(depth or 0) for lane, depth in zip(LANES, found, strict=True)}

    async def count(self, tally: Mapping[str, float]) -> dict[str, float]:
        counters = _paired(await self._run("count", "", json.dumps(tally)))
        return {name.decode(): float(value) for name, value in counters.items()}

    async def tidy(self) -> None:
        """Redis drops expired keys by itself."""

    async def aclose(self) -> None:
        await self._redis.aclose()

    async def _run(self, operation: str, job_id: str, *values: str | bytes | float) -> Any:
        return await _ask(self._script(args=[operation, PREFIX, job_id, self._keep, *values]))


async def _ask(request: Awaitable[Any]) -> Any:
    try:
        return await request
    except RedisError as error:
        raise down(error) from error


def _paired(flat: Sequence[bytes] | None) -> dict[bytes, bytes]:
    return dict(zip(flat[::2], flat[1::2], strict=True)) if flat else {}


def _job(stored: Mapping[bytes, bytes]) -> Job | None:
    if not stored:
        return None
    fields = {name.decode(): value.decode() for name, value in stored.items()}
    return Job(
        id=fields["id"],
        owner=fields["owner"],
        lane=cast(Lane, fields["lane"]),
        total=int(fields["total"]),
        accepted=float(fields["accepted"]),
        digest=fields["digest"],
        cancelled=fields["cancelled"] == "1",
        retries=int(fields["retries"]),
        statuses={status: count for status in get_args(Status) if (count := int(fields.get(status, 0)))},
    )
