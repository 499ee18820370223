"""Reading a request's body. Its limits are kept while it streams, so a refusal does not wait for its end."""

import asyncio
import codecs
import hashlib
import io
import json
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from sgieval import limits
from sgieval.api.queued import Queued
from sgieval.batch.cells import by_field
from sgieval.batch.sources import text_rows
from sgieval.errors import InvalidSubmission
from sgieval.json_text import Shape, read_json
from sgieval.rubrics.rows.intake import COLUMNS

T = TypeVar("T")

_SMALL_BYTES = 2**16
"""Parsed in less time than it takes to hand it to a thread, whatever its shape."""
_PIECE_ROWS, _PIECE_BYTES = 500, 4 * 2**20
_TABLES = ("text/csv", "text/tab-separated-values", "application/csv", "application/vnd.ms-excel")
_HOW_TO_SEND = "Send one JSON object a line (curl --data-binary @FILE), or CSV with the fields as its header"


class Body:
    def __init__(self, request: Request, most_bytes: int) -> None:
        self._request, self._most, self.size = request, most_bytes, 0
        self._chunks, self._hash = request.stream(), hashlib.sha256()
        self.is_exact = b"exact=true" in request.scope["query_string"]
        """From our own client, whose rows have been read already and must not get a file's leeway again."""
        self._check(int(request.headers.get("content-length", 0)))

    def digest(self) -> str:
        return self._hash.hexdigest()

    async def submission(self, *, exact: bool) -> object:
        """Raises InvalidSubmission."""
        data, shape, shaped, decoder = bytearray(), Shape(), 0, None
        try:
            while chunk := await self._next():
                data += chunk
                if len(data) > _SMALL_BYTES:
                    decoder = decoder or codecs.getincrementaldecoder(json.detect_encoding(data))()
                    shape.feed(decoder.decode(bytes(data[shaped:])))
                    shaped = len(data)
            return await asyncio.to_thread(_parse, data, exact) if shaped else _parse(data, exact)
        except UnicodeError:
            raise InvalidSubmission(None, "the body is not UTF-8 text") from None

    async def rows(self, most_rows: int, make: Callable[[Queued], T]) -> AsyncIterator[list[T]]:
        """What `make` makes of each row, in pieces. The readers of files block, so they get a thread."""
        loop = asyncio.get_running_loop()
        stream = _Blocking(lambda: asyncio.run_coroutine_threadsafe(self._next(), loop).result())
        media_type = self._request.headers.get("content-type", "").lower()
        if media_type.startswith("multipart/"):
            raise InvalidSubmission(None, f"the body is a form. {_HOW_TO_SEND}")
        if unknown := self._request.query_params.keys() - {"exact"}:
            problem = f"?{min(unknown):.40} is not an option. Put the rubric and the rest in each row"
            raise InvalidSubmission(None, problem)
        suffix = ".csv" if media_type.startswith(_TABLES) else ".jsonl"
        self._hash.update(f"{suffix} {self.is_exact} ".encode())
        rows = _rows(io.BufferedReader(stream), suffix, most_rows, self.is_exact)

        def piece() -> list[T]:
            made, until = [], self.size + _PIECE_BYTES
            for row in rows:
                made.append(make(row))
                if len(made) == _PIECE_ROWS or self.size > until:
                    break
            return made

        thread = ThreadPoolExecutor(1, "sgieval-upload")  # Its own, so that a slow upload holds up no other.
        try:
            while made := await loop.run_in_executor(thread, piece):
                yield made
        finally:
            thread.shutdown(wait=False)

    async def _next(self) -> bytes:
        try:
            async with asyncio.timeout(limits.MAX_SILENCE_SECONDS):
                chunk = await anext(self._chunks, b"")
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, "The body stopped part-way, so nothing of it is accepted.") from None
        self.size += len(chunk)
        self._check(self.size)
        self._hash.update(chunk)
        return chunk

    def _check(self, size: int) -> None:
        if size > self._most:
            raise HTTPException(413, f"The body is larger than {self._most // 2**20:,} MiB.")


def _parse(data: bytearray, exact: bool) -> object:
    row = read_json(data.decode(json.detect_encoding(data)))
    return row if exact else _as_in_a_file(row)


def _as_in_a_file(row: object) -> object:
    return by_field(row, {}) if isinstance(row, dict) else row


def _rows(binary: io.BufferedReader, suffix: str, most: int, exact: bool) -> Iterator[Queued]:
    count = 0
    for count, (line, row) in enumerate(text_rows(binary, suffix, COLUMNS), 1):
        if count > most:
            raise HTTPException(413, f"A batch takes at most {most:,} rows. Split it.")
        if count == 1 and isinstance(row, InvalidSubmission):
            row = InvalidSubmission(row.field, f"{row.problem}. {_HOW_TO_SEND}")
        try:
            yield Queued(row) if exact else Queued(_as_in_a_file(row), line)
        except InvalidSubmission as error:
            yield Queued(error, line)
    if not count:
        raise InvalidSubmission(None, f"the body holds no rows. {_HOW_TO_SEND}")


class _Blocking(io.RawIOBase):
    def __init__(self, next_chunk: Callable[[], bytes]) -> None:
        self._next_chunk, self._unread = next_chunk, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._unread = self._unread or memoryview(self._next_chunk())
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        return size
