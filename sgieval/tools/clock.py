"""Time spent working. Time in a queue is left out, so that a grade does not depend on the load."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_current: ContextVar["Clock | None"] = ContextVar("clock", default=None)


class Clock:
    """For one line of work, whose parts come one after another."""

    def __init__(self, limit: float | None = None) -> None:
        self.limit = limit
        self.seconds = 0.0
        self._since = 0.0
        self._timeout: asyncio.Timeout | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Raises TimeoutError at the limit."""
        token = _current.set(self)
        try:
            async with asyncio.timeout(None) as self._timeout:
                self.start()
                yield
        finally:
            self._timeout = None
            self.stop()
            _current.reset(token)

    def start(self) -> None:
        self._since = time.monotonic()
        if self.limit is not None and self._timeout and not self._timeout.expired():
            self._timeout.reschedule(asyncio.get_running_loop().time() + self.limit - self.seconds)

    def stop(self) -> None:
        self.seconds += time.monotonic() - self._since
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(None)


@contextmanager
def queueing() -> Iterator[None]:
    """Stop the running clock, if there is one."""
    if clock := _current.get():
        clock.stop()
    token = _current.set(None)
    try:
        yield
    finally:
        _current.reset(token)
        if clock:
            clock.start()


@asynccontextmanager
async def queue_for(place: AbstractAsyncContextManager[T]) -> AsyncIterator[T]:
    """Enter a lock or a slot. The clock stops until it is free."""
    async with AsyncExitStack() as stack:
        with queueing():
            entered = await stack.enter_async_context(place)
        yield entered


async def wait(seconds: float) -> None:
    """Sleep out a provider's rate limit."""
    with queueing():
        await asyncio.sleep(seconds)
