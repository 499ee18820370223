"""The store of accepted work. It is the only record: the task engine can be rebuilt from it.

A job is a list of rows, and a single submission is a job of one. Any method may raise StoreDown.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from sgieval.schemas import Status

FORMAT_VERSION = 1
STAGING_SECONDS = 3600
"""How long the rows of an upload that broke off are left."""

Lane = Literal["single", "batch"]
LANES: tuple[Lane, ...] = ("single", "batch")


@dataclass(frozen=True, kw_only=True)
class Job:
    id: str
    owner: str
    lane: Lane
    total: int
    accepted: float
    digest: str = ""
    """Of the request, to tell a repeat from another request with the same idempotency key."""
    cancelled: bool = False
    retries: int = 0
    statuses: Mapping[Status, int] = field(default_factory=dict)
    """Of the rows that have their Grade."""

    @property
    def done(self) -> int:
        return sum(self.statuses.values())

    @property
    def status(self) -> Literal["running", "finished", "cancelled"]:
        return "cancelled" if self.cancelled else "finished" if self.done == self.total else "running"


@dataclass(frozen=True, kw_only=True)
class Attempt:
    row: bytes
    accepted: float
    losses: int
    """Earlier attempts that never ended."""


@dataclass(frozen=True)
class Entry:
    """A row's Grade or, if its job was cancelled first, the row itself."""

    grade: bytes | None
    row: bytes | None


class JobStore(Protocol):
    async def check(self) -> None:
        """Raise unless the store answers, in a format that this release reads."""

    async def stage(self, job_id: str, start: int, rows: Sequence[bytes]) -> None:
        """Put rows by for a job that is yet to be admitted. It may raise StoreFull."""

    async def discard(self, job_id: str) -> None:
        """Drop the staged rows of a job that was not admitted."""

    async def admit(self, job: Job, key: str | None, room: int) -> Job | None:
        """Make the job durable, and return it. If its owner has used the key, return that job instead.

        None if its lane would then have more than `room` rows waiting.
        """

    async def find(self, job_id: str) -> Job | None: ...

    async def waiting(self, job_id: str, start: int, count: int) -> list[int]:
        """The numbers of the next rows that are still to be graded."""

    async def begin(self, job_id: str, number: int, most_losses: int) -> Attempt | None:
        """None if the row needs no grading. It counts as lost until it is finished or released.

        A row with more than `most_losses` is returned without being begun.
        """

    async def release(self, job_id: str, number: int) -> None:
        """Give up an attempt in good order."""

    async def finish(
        self, job_id: str, number: int, grade: bytes, status: Status, tally: Mapping[str, float]
    ) -> bool:
        """Keep the Grade and add to the counters, unless the row has a Grade or is cancelled."""

    async def read(self, job_id: str, start: int, count: int) -> list[Entry]:
        """Rows in order, up to the first that is waiting."""

    async def cancel(self, job_id: str) -> None: ...

    async def retry(self, job_id: str, room: int) -> bool:
        """Put the `error` rows, and any that were cancelled, back to wait. False if there is no room."""

    async def summary(self, job: Job) -> bytes | None: ...

    async def keep_summary(self, job: Job, summary: bytes) -> None:
        """Of a job that has ended. It stands until the job is retried."""

    async def unfinished(self, lane: Lane, count: int | None) -> list[str]:
        """The oldest jobs with rows waiting."""

    async def depths(self) -> dict[Lane, int]:
        """The rows that are waiting or under way."""

    async def count(self, tally: Mapping[str, float]) -> dict[str, float]:
        """Add to the counters, and return them all."""

    async def tidy(self) -> None:
        """Free the space of what has expired."""

    async def aclose(self) -> None: ...
