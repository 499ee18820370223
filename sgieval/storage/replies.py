"""The cache of judge replies, in SQLite."""

import logging
import sqlite3
import threading
import time
from pathlib import Path

from sgieval.errors import SetupError

FORMAT_VERSION = 1

_log = logging.getLogger(__name__)


class ReplyCache:
    """Text by key. Threads and processes may share one file."""

    def __init__(self, home: Path) -> None:
        self._path = home.expanduser() / "replies.sqlite3"
        self._lock = threading.Lock()
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._db = sqlite3.connect(self._path, timeout=30, isolation_level=None, check_same_thread=False)
            self._prepare()
        except (OSError, sqlite3.Error) as error:
            raise SetupError(
                f"Cannot open the reply cache {self._path}: {error}. "
                "Set SGIEVAL_HOME to a folder that you can write to, or SGIEVAL_CACHE=false."
            ) from error

    def _prepare(self) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise SetupError(
                f"{self._path} has format {version}, and this sgieval reads up to {FORMAT_VERSION}. "
                "Upgrade sgieval, or set SGIEVAL_HOME to another folder."
            )
        self._db.executescript(f"""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL, stored REAL);
            PRAGMA user_version = {FORMAT_VERSION};
        """)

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
            # A full disk must not throw away a verdict that has been paid for.
            _log.warning("The reply cache %s failed: %s", self._path, error)
            return None
        return row
