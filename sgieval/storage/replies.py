"""The cache of judge replies and tool results: text by key, in SQLite or Redis.

A cache that fails is a miss. A full disk must not throw away a verdict that has been paid for.
"""

import logging
import sqlite3
import threading
import time
from pathlib import Path
from typing import Protocol

from sgieval.settings import Settings
from sgieval.storage.sqlite_file import open_file

FORMAT_VERSION = 1

_log = logging.getLogger(__name__)


class ReplyCache(Protocol):
    def get(self, key: str) -> str | None: ...

    def put(self, key: str, reply: str) -> None: ...


def open_cache(settings: Settings) -> ReplyCache:
    if settings.redis_url:
        return RedisReplies(settings.redis_url.get_secret_value(), settings.keep_days * 86400)
    return SqliteReplies(settings.home)


class SqliteReplies:
    def __init__(self, home: Path) -> None:
        self._path = home.expanduser() / "replies.sqlite3"
        self._lock = threading.Lock()
        schema = "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL, stored REAL)"
        self._db = open_file(
            self._path, FORMAT_VERSION, schema, holds="the reply cache", or_else=", or SGIEVAL_CACHE=false"
        )

    def get(self, key: str) -> str | None:
        row = self._execute("SELECT reply FROM replies WHERE key = ?", key)
        return row[0] if row else None

    def put(self, key: str, reply: str) -> None:
        self._execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", key, reply, time.time())

    def _execute(self, statement: str, *values: str | float) -> tuple[str] | None:
        try:
            with self._lock:
                row: tuple[str] | None = self._db.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            _log.warning("The reply cache %s failed: %s", self._path, error)
            return None
        return row


class RedisReplies:
    """Entries expire, since Redis holds them in memory."""

    def __init__(self, url: str, seconds: float) -> None:
        from sgieval.storage.redis_link import PREFIX, Dispensable

        self._redis = Dispensable(url, "the cache")
        self._prefix, self._milliseconds = f"{PREFIX}:reply:{FORMAT_VERSION}:", int(seconds * 1000) + 1

    def get(self, key: str) -> str | None:
        reply: bytes | None = self._redis.call("GET", self._prefix + key)
        return None if reply is None else reply.decode()

    def put(self, key: str, reply: str) -> None:
        self._redis.call("SET", self._prefix + key, reply, "PX", self._milliseconds)
