"""A limit on work at once, under which a caller who is waiting does not queue behind a whole batch."""

import asyncio
from contextlib import nullcontext
from contextvars import ContextVar

in_background: ContextVar[bool] = ContextVar("in_background", default=False)


class Slots:
    def __init__(self, count: int) -> None:
        self._free = asyncio.Semaphore(count)
        self._turnstile = asyncio.Lock()
        """Lets one background task at a time into the line, so that neither kind starves the other."""

    async def __aenter__(self) -> None:
        async with self._turnstile if in_background.get() else nullcontext():
            await self._free.acquire()

    async def __aexit__(self, *_: object) -> None:
        self._free.release()
