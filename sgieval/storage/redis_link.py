"""Connections to the Redis in SGIEVAL_REDIS_URL."""

import logging
import time
from collections.abc import Callable
from typing import Any

import redis
import redis.asyncio

from sgieval.errors import SetupError, StoreDown

PREFIX = "sgieval"
TIMEOUT_SECONDS = 10
_POOL: dict[str, Any] = {
    "max_connections": 32,
    "timeout": TIMEOUT_SECONDS,
    "socket_timeout": TIMEOUT_SECONDS,
    "socket_connect_timeout": 3,
}
_REST_SECONDS = 1

_log = logging.getLogger(__name__)


def connect(url: str) -> redis.asyncio.Redis:
    return redis.asyncio.Redis.from_pool(_pool(redis.asyncio.BlockingConnectionPool.from_url, url))


def down(error: Exception) -> StoreDown:
    return StoreDown(f"Redis cannot be used: {str(error) or 'it does not answer'}")


def _pool(from_url: Callable[..., object], url: str) -> Any:
    try:
        pool: Any = from_url(url, **_POOL)
        pool.connection_class(**pool.connection_kwargs)  # It does not connect, but refuses a wrong option.
    except (ValueError, TypeError, redis.RedisError):
        raise SetupError(
            "SGIEVAL_REDIS_URL cannot be read. Write redis://:PASSWORD@HOST:6379/0, or rediss:// in place of "
            "?ssl=true. "
            "Write / ? # and @ in a password as %2F %3F %23 and %40."
        ) from None
    return pool


class Dispensable:
    """For what grading can do without. While Redis is down, each call gives None."""

    def __init__(self, url: str, what: str) -> None:
        self._redis = redis.Redis.from_pool(_pool(redis.BlockingConnectionPool.from_url, url))
        self._what = what
        self._rest_until = 0.0

    def call(self, *command: str | int) -> Any:
        if time.monotonic() < self._rest_until:
            return None
        try:
            result = self._redis.execute_command(*command)  # type: ignore[no-untyped-call]
        except redis.RedisError as error:
            if not self._rest_until:
                _log.warning("Grading goes on without %s. %s", self._what, down(error))
            # A refusal costs nothing, but each wait for a silent server would hold up a judge call.
            self._rest_until = time.monotonic() + _REST_SECONDS * isinstance(error, redis.TimeoutError)
            return None
        self._rest_until = 0
        return result
