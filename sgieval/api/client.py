"""`Client`, which grades through a server as `Grader` does in this process."""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx2

from sgieval.api.connection import WAIT_SECONDS, Connection, said
from sgieval.batch.json_rows import too_large
from sgieval.errors import InvalidSubmission, Outage, SetupError
from sgieval.judge.grades import failed
from sgieval.judge.interface import Grading
from sgieval.limits import MAX_ROW_BYTES
from sgieval.rubrics.rows.intake import to_submission
from sgieval.schemas import Failure, Grade
from sgieval.settings import variable

Line = bytes | Grade
"""A submission as it is sent, or the Grade of one that need not be."""

BATCH_ROWS, BATCHES_AT_ONCE = 1000, 4
JSONL = {"Content-Type": "application/x-ndjson"}

_BATCH_BYTES = 16 * 2**20
_CANCEL_SECONDS = 4


class Client(Grading):
    """Grades through `sgieval serve`. One Client may be shared by threads and event loops.

    A malformed submission, a failed judge or a server that stays down gives a Grade with that status.

    Args:
        url: Where the server is.
        api_key: One of the server's keys, in place of SGIEVAL_API_KEY.
        retry_seconds: How long the server may be down before a Grade is an `error`.
        timeout: Seconds after which what a call still waits for is an `error`. By default it waits on.

    Raises:
        ValueError: From any method too, if something else answers at the address, or the key is refused.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        api_key: str | None = None,
        retry_seconds: float = 60,
        timeout: float | None = None,
    ) -> None:
        self._connection = Connection(url, api_key or variable("SGIEVAL_API_KEY"), retry_seconds)
        self._timeout = timeout

    async def _grade(self, row: object) -> Grade:
        line = to_line(row)
        if isinstance(line, Grade):
            return line
        try:
            async with self._in_time(self._deadline()):
                reply = await self._submit(
                    f"grade?exact=true&wait={WAIT_SECONDS}", line, {"Content-Type": "application/json"}
                )
                while reply.status_code == 202:
                    reply = await self._follow(f"grades/{self._field(reply, 'job_id')}?wait={WAIT_SECONDS}")
            if reply.status_code == 422:
                return Grade.model_validate(self._field(reply, "grade"))
            return self._read(reply, reply.content)
        except Outage as outage:
            return failed(row, outage)

    async def _grade_many(self, rows: Sequence[object]) -> list[Grade]:
        groups = await asyncio.to_thread(lambda: list(in_batches(map(to_line, rows))))
        slots, deadline = asyncio.Semaphore(BATCHES_AT_ONCE), self._deadline()

        async def grade(lines: list[Line]) -> list[Grade]:
            grades: list[Grade] = []
            async with slots:
                await self._grade_batch(lines, grades.append, deadline)
            return grades

        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(grade(lines)) for lines in groups]
        except ExceptionGroup as errors:  # Before Python 3.11.4, `except*` would wrap it again.
            raise errors.exceptions[0] from None
        return [grade for task in tasks for grade in task.result()]

    async def _grade_batch(
        self, lines: Sequence[Line], deliver: Callable[[Grade], None], deadline: float | None = None
    ) -> None:
        """Deliver a Grade for each line, in order."""
        results, outage = self._results([line for line in lines if isinstance(line, bytes)], deadline), None
        for line in lines:
            if isinstance(line, bytes) and not outage:
                try:
                    async with self._in_time(deadline and deadline + _CANCEL_SECONDS):
                        line = await anext(results)
                except Outage as error:
                    outage = error
            if isinstance(line, bytes):
                assert outage
                line = failed(json.loads(line), outage)
            deliver(line)

    async def _results(self, lines: Sequence[bytes], deadline: float | None) -> AsyncIterator[Grade]:
        if _has_passed(deadline):
            raise self._too_late()
        reply = await self._submit("batches?exact=true", b"\n".join(lines), JSONL)
        if reply.status_code == 413:  # The server, or a proxy, takes less at once.
            for half in (lines[: len(lines) // 2], lines[len(lines) // 2 :]):
                async for grade in self._results(half, deadline):
                    yield grade
            return
        path, received, pause = f"batches/{self._field(reply, 'batch_id')}", 0, 0.02
        try:
            while received < len(lines):
                await asyncio.sleep(pause)
                if is_late := _has_passed(deadline):  # Then the Grades behind a slow row can be read too.
                    await self._connection.send("POST", f"{path}/cancel")
                reply = await self._follow(f"{path}/results?start={received}")
                for text in reply.content.splitlines():
                    grade, received = self._read(reply, text), received + 1
                    if is_late and grade.error and grade.error.code == "cancelled":
                        grade = grade.model_copy(update={"error": Failure.of(self._too_late())})
                    yield grade
                pause = min(1.3 * pause, 1)
        except asyncio.CancelledError:  # Nobody wants the rest, so it must not go on being paid for.
            with suppress(Outage, SetupError, TimeoutError):
                await asyncio.wait_for(self._connection.send("POST", f"{path}/cancel"), _CANCEL_SECONDS)
            raise

    async def _submit(self, path: str, body: bytes, headers: Mapping[str, str]) -> httpx2.Response:
        reply = await self._connection.send(
            "POST", path, body, {**headers, "Idempotency-Key": uuid.uuid4().hex}
        )
        if reply.status_code == 413 and b"\n" not in body:
            raise Outage(
                "server_refused", f"{self._connection.name} answered {said(reply)}.", retryable=False
            )
        return reply

    async def _follow(self, path: str) -> httpx2.Response:
        reply = await self._connection.send("GET", path)
        if reply.status_code == 404:
            raise Outage("job_lost", f"{self._connection.name} no longer has the job.", retryable=True)
        if not reply.is_success:
            raise self._stranger(reply)
        return reply

    def _deadline(self) -> float | None:
        return None if self._timeout is None else asyncio.get_running_loop().time() + self._timeout

    @asynccontextmanager
    async def _in_time(self, deadline: float | None) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout_at(deadline):
                yield
        except TimeoutError:
            raise self._too_late() from None

    def _too_late(self) -> Outage:
        return Outage(
            "timeout", f"{self._connection.name} gave no Grade in {self._timeout:g} s.", retryable=True
        )

    def _field(self, reply: httpx2.Response, name: str) -> Any:
        try:
            return reply.json()[name]
        except (ValueError, LookupError, TypeError):
            raise self._stranger(reply) from None

    def _read(self, reply: httpx2.Response, text: bytes) -> Grade:
        try:
            return Grade.model_validate_json(text)
        except ValueError:
            raise self._stranger(reply) from None

    def _stranger(self, reply: httpx2.Response) -> SetupError:
        return SetupError(
            f"{self._connection.name} does not answer as this sgieval's server does ({said(reply)}). "
            "Check the address."
        )


def _has_passed(deadline: float | None) -> bool:
    return deadline is not None and asyncio.get_running_loop().time() >= deadline


def to_line(row: object) -> Line:
    """The row is read here as a Grader reads it, since it may hold paths, bytes or NumPy's values."""
    try:
        line = to_submission(row).model_dump_json(exclude_defaults=True).encode()
        if len(line) > MAX_ROW_BYTES:
            raise too_large()
    except (InvalidSubmission, Outage) as error:
        return failed(row, error)
    return line


def in_batches(lines: Iterable[Line]) -> Iterator[list[Line]]:
    batch: list[Line] = []
    size = 0
    for line in lines:
        batch.append(line)
        size += len(line) if isinstance(line, bytes) else 0
        if len(batch) == BATCH_ROWS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
