"""Providers' rate limits. For each provider, the time until which nobody may call it."""

import asyncio
import math
import time
from typing import Any, Protocol

from sgieval.settings import Settings

_free_at: dict[str, float] = {}
"""For the whole process, so that several Graders keep to one rate."""

_TAKE = """
local left = redis.call('PTTL', KEYS[1])
if left <= 0 and ARGV[1] ~= '0' then redis.call('SET', KEYS[1], '', 'PX', ARGV[1]) end
return left
"""
_HOLD = """
if ARGV[2] == '1' or redis.call('PTTL', KEYS[1]) < tonumber(ARGV[1]) then
  redis.call('SET', KEYS[1], '', 'PX', ARGV[1])
end
"""


class Paces(Protocol):
    async def take(self, provider: str, seconds: float) -> float:
        """If the provider is free, keep others off it for `seconds` and return 0. Else the time left."""

    async def hold(self, provider: str, seconds: float, *, shorten: bool = False) -> None:
        """Keep everyone off it for `seconds`. A longer hold stands, unless `shorten` is given."""


def open_paces(settings: Settings) -> Paces:
    return RedisPaces(settings.redis_url.get_secret_value()) if settings.redis_url else LocalPaces()


class LocalPaces:
    async def take(self, provider: str, seconds: float) -> float:
        now = time.monotonic()
        if (left := _free_at.get(provider, now) - now) > 0:
            return left
        _free_at[provider] = now + seconds
        return 0

    async def hold(self, provider: str, seconds: float, *, shorten: bool = False) -> None:
        until = time.monotonic() + seconds
        _free_at[provider] = until if shorten else max(until, _free_at.get(provider, until))


class RedisPaces(LocalPaces):
    """While Redis is down, each process keeps the pace alone."""

    def __init__(self, url: str) -> None:
        from sgieval.storage.redis_link import PREFIX, Dispensable

        self._redis, self._prefix = Dispensable(url, "shared rate limits"), f"{PREFIX}:pace:"

    async def take(self, provider: str, seconds: float) -> float:
        left = await self._run(_TAKE, provider, math.ceil(seconds * 1000))
        return await super().take(provider, seconds) if left is None else max(0, left) / 1000

    async def hold(self, provider: str, seconds: float, *, shorten: bool = False) -> None:
        await super().hold(provider, seconds, shorten=shorten)
        await self._run(_HOLD, provider, max(1, math.ceil(seconds * 1000)), int(shorten))

    async def _run(self, script: str, provider: str, *values: int) -> Any:
        return await asyncio.to_thread(self._redis.call, "EVAL", script, 1, self._prefix + provider, *values)
