"""What a process of the service does every few seconds, through any outage of its store."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from sgieval.errors import LaterFormat, StoreDown

_log = logging.getLogger(__name__)


class Chores:
    def __init__(self) -> None:
        self._tasks: list[asyncio.Task[None]] = []
        self._failing: set[object] = set()

    def every(self, seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
        self._tasks.append(asyncio.create_task(self._repeat(seconds, chore)))

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _repeat(self, seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
        while True:
            try:
                await chore()
            except (StoreDown, LaterFormat) as error:
                if not self._failing:
                    _log.error("%s", error)
                self._failing.add(chore)
            except Exception:
                _log.exception("A periodic task failed")
            else:
                if self._failing == {chore}:
                    _log.info("The store is back")
                self._failing.discard(chore)
            await asyncio.sleep(seconds)
