"""Doing slow or paid work once: its result comes from the cache, or from whoever is already doing it."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from sgieval.storage.replies import ReplyCache
from sgieval.tools.clock import queue_for

T = TypeVar("T")


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


class Memo:
    def __init__(self, cache: ReplyCache | None) -> None:
        self._cache = cache
        self._under_way: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def recall(self, key: object, make: Callable[[], Awaitable[Any]], read: Callable[[Any], T]) -> T:
        """What `read` makes of the JSON value that `make` gives. A failure is not kept."""
        if self._cache is None:
            return read(await make())
        name = digest(key)
        async with queue_for(self._under_way.setdefault(name, asyncio.Lock())):
            if stored := await asyncio.to_thread(self._cache.get, name):
                with suppress(ValueError):
                    return read(json.loads(stored))
            value = await make()
            await asyncio.to_thread(self._cache.put, name, json.dumps(value))
            return read(value)
