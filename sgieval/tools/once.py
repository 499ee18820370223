"""Something slow to build, built on first need and shared from then on."""

import asyncio
import contextvars
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from sgieval.tools.clock import queueing

T = TypeVar("T")


class Once(Generic[T]):
    """A failure stands, so that the rows of a batch do not each wait for it again."""

    def __init__(self, build: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self._build = build
        self.task: asyncio.Task[T] | None = None

    async def get(self) -> T:
        if self.task is None:
            self.task = asyncio.create_task(self._build(), context=contextvars.Context())
        with queueing():
            return await asyncio.shield(self.task)


def once_in_thread(build: Callable[[], T]) -> Once[T]:
    return Once(lambda: asyncio.to_thread(build))
