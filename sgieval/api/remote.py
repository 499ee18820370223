"""What `sgieval grade --server` needs of a Client, beyond its public methods."""

import asyncio
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from typing import Any

from sgieval.api.client import BATCH_ROWS, BATCHES_AT_ONCE, JSONL, Client, Line, in_batches, to_line
from sgieval.api.connection import Connection
from sgieval.batch.output import Output
from sgieval.batch.runner import Begun
from sgieval.errors import Outage
from sgieval.judge import loop
from sgieval.rubrics.catalog import Outline
from sgieval.rubrics.registry import canonical, no_such_rubric
from sgieval.rubrics.written.rubric import written_rubric
from sgieval.schemas import Grade
from sgieval.settings import variable

_FIRST_CONTACT_SECONDS = 3
"""A server that is not there at the start is more likely a slip than an outage."""


class RemoteStarter(Client):
    window = BATCH_ROWS * (BATCHES_AT_ONCE + 1)

    def __init__(self, url: str) -> None:
        super().__init__(url)
        reply = loop.run(
            Connection(url, variable("SGIEVAL_API_KEY"), _FIRST_CONTACT_SECONDS).send("GET", "rubrics")
        )
        try:
            outlines = [Outline(each["name"], each["params_schema"]["properties"]) for each in reply.json()]
        except (ValueError, LookupError, TypeError):
            raise self._stranger(reply) from None
        self._outlines = {canonical(outline.name): outline for outline in outlines}
        self._slots = threading.Semaphore(BATCHES_AT_ONCE)
        self._under_way: set[asyncio.Task[Any]] = set()
        self._is_abandoned = False

    def names(self) -> list[str]:
        return [outline.name for outline in self._outlines.values()]

    def outline(self, rubric: str | Mapping[str, Any]) -> Outline:
        if not isinstance(rubric, str):
            written = written_rubric(rubric)
            return Outline(written.name, written.params.model_fields)
        if canonical(rubric) not in self._outlines:
            raise no_such_rubric(rubric, self.names())
        return self._outlines[canonical(rubric)]

    def start_all(self, rows: Iterator[object], output: Output) -> Iterator[Begun]:
        for lines in in_batches(row if isinstance(row, Grade) else to_line(row) for row in rows):
            kept = self._kept(lines, output) if output.earlier else {}
            futures: list[Future[Grade]] = [Future() for _ in lines]
            self._slots.acquire()
            loop.submit(self._fulfil([kept.get(place, line) for place, line in enumerate(lines)], futures))
            yield from ((future, place in kept) for place, future in enumerate(futures))

    def halted(self) -> Outage | None:
        return None

    def abandon(self) -> None:
        async def cancel() -> None:
            self._is_abandoned = True
            for task in self._under_way:
                task.cancel()
            await asyncio.gather(*self._under_way, return_exceptions=True)

        loop.run(cancel())

    def _kept(self, lines: Sequence[Line], output: Output) -> dict[int, Grade]:
        """By place, the earlier Grades that hold under the server's judges and rubrics."""
        sent = {place: line for place, line in enumerate(lines) if isinstance(line, bytes)}
        if not sent:
            return {}
        reply = loop.run(
            self._connection.send("POST", "fingerprints?exact=true", b"\n".join(sent.values()), JSONL)
        )
        if reply.status_code != 200:
            raise self._stranger(reply)
        found = zip(sent, map(output.kept, reply.json()), strict=True)
        return {place: grade for place, grade in found if grade}

    async def _fulfil(self, lines: Sequence[Line], futures: Sequence[Future[Grade]]) -> None:
        task, waiting = asyncio.current_task(), iter(futures)
        if task is None or self._is_abandoned:
            return
        self._under_way.add(task)
        try:
            await self._grade_batch(lines, lambda grade: next(waiting).set_result(grade))
        except Exception as error:
            for future in waiting:
                future.set_exception(error)
        finally:
            self._under_way.discard(task)
            self._slots.release()
