"""Something slow to build, built on first need and shared from then on."""

import asyncio
import contextvars
import math
import time
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from sgieval.tools.clock import queueing

T = TypeVar("T")

RETRY_SECONDS = 60


class Once(Generic[T]):
    """A failure stands for a while, so that the rows of a batch do not each wait for it again."""

    def __init__(self, build: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self._build = build
        self._retry_at = math.inf
        self.task: asyncio.Task[T] | None = None

    async def get(self) -> T:
        if self.task is None or time.monotonic() >= self._retry_at:
            self._retry_at = math.inf
            self.task = asyncio.create_task(self._attempt(), context=contextvars.Context())
        with queueing():
            return await asyncio.shield(self.task)

    async def _attempt(self) -> T:
        try:
            return await self._build()
        except Exception:
            self._retry_at = time.monotonic() + RETRY_SECONDS
            raise


def once_in_thread(build: Callable[[], T]) -> Once[T]:
    return Once(lambda: asyncio.to_thread(build))
