"""Telling the row that kills its worker from the rows that die with it.

Each death counts against every row under way. So a row that keeps being lost gets less and less company, and
is given up only after a death at which it was alone.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

TRUSTED, SUSPECT, ALONE, GIVEN_UP = 1, 2, 3, 4
"""How often a row has been lost."""

_SUSPECTS_AT_ONCE = 4


class Quarantine:
    def __init__(self) -> None:
        self._suspects = asyncio.Semaphore(_SUSPECTS_AT_ONCE)
        self._door = asyncio.Lock()
        self._next_alone = asyncio.Lock()
        """So that others get in between two rows that run alone."""
        self._inside = 0
        self._empty = asyncio.Event()
        self._empty.set()

    @asynccontextmanager
    async def place(self, losses: int) -> AsyncIterator[None]:
        if losses >= ALONE:
            async with self._next_alone, self._door:
                await self._empty.wait()
                yield
            return
        async with self._suspects if losses == SUSPECT else nullcontext():
            async with self._door:
                self._inside += 1
                self._empty.clear()
            try:
                yield
            finally:
                self._inside -= 1
                if not self._inside:
                    self._empty.set()
