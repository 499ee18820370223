"""The store of jobs on one machine."""

import asyncio
import functools
import os
import sqlite3
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, get_args

import psutil

from sgieval.errors import StoreDown
from sgieval.schemas import Status
from sgieval.storage.jobs import FORMAT_VERSION, LANES, STAGING_SECONDS, Attempt, Entry, Job, Lane
from sgieval.storage.sqlite_file import open_file

P = ParamSpec("P")
T = TypeVar("T")
Method = Callable[Concatenate["SqliteJobs", P], T]

_STATUSES: tuple[Status, ...] = get_args(Status)
_JOBS_PER_TIDYING = 2000
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS jobs (
        id TEXT PRIMARY KEY,
        owner TEXT,  -- Null while its rows are staged.
        key TEXT, digest TEXT, lane TEXT, total INTEGER, accepted REAL, server TEXT,
        cancelled INTEGER DEFAULT 0, retries INTEGER DEFAULT 0,
        graded INTEGER DEFAULT 0, partial INTEGER DEFAULT 0,
        error INTEGER DEFAULT 0, invalid INTEGER DEFAULT 0,
        expires REAL,  -- Null while it has rows waiting.
        summary BLOB
    );
    CREATE UNIQUE INDEX IF NOT EXISTS jobs_by_key ON jobs (owner, key) WHERE key IS NOT NULL;
    CREATE INDEX IF NOT EXISTS jobs_by_expiry ON jobs (expires, lane, accepted);
    CREATE TABLE IF NOT EXISTS rows (
        job TEXT, number INTEGER, attempts INTEGER DEFAULT 0, status TEXT, grade BLOB,
        PRIMARY KEY (job, number)
    );
    CREATE INDEX IF NOT EXISTS rows_waiting ON rows (job, number) WHERE status IS NULL;
    -- Apart, so that counting an attempt does not write the attachments again.
    CREATE TABLE IF NOT EXISTS submissions (job TEXT, number INTEGER, row BLOB, PRIMARY KEY (job, number));
    CREATE TABLE IF NOT EXISTS depths (lane TEXT PRIMARY KEY, waiting INTEGER);
    INSERT OR IGNORE INTO depths VALUES ('single', 0), ('batch', 0);
    CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, value REAL)
"""


def _transaction(
    kind: str = "IMMEDIATE", *, promised: bool = False
) -> Callable[[Method[P, T]], Method[P, Coroutine[Any, Any, T]]]:
    """Run a method on the store's thread. What is `promised` to a caller also survives a power cut."""

    def decorate(method: Method[P, T]) -> Method[P, Coroutine[Any, Any, T]]:
        @functools.wraps(method)
        async def run(store: "SqliteJobs", /, *args: P.args, **kwargs: P.kwargs) -> T:
            def work() -> T:
                store._db.execute(f"PRAGMA synchronous = {'FULL' if promised else 'NORMAL'}")
                with store._db:
                    store._db.execute(f"BEGIN {kind}")
                    return method(store, *args, **kwargs)

            try:
                return await asyncio.get_running_loop().run_in_executor(store._thread, work)
            except sqlite3.Error as error:
                raise StoreDown(f"The store of jobs cannot be used: {error}") from error

        return run

    return decorate


class SqliteJobs:
    """Several servers may share the file. Each grades its own jobs, and those of any that has ended."""

    def __init__(self, home: Path, keep_seconds: float) -> None:
        path = home.expanduser() / "jobs.sqlite3"
        self._db = open_file(path, FORMAT_VERSION, _SCHEMA, holds="the store of jobs")
        self._db.row_factory = sqlite3.Row
        self._thread = ThreadPoolExecutor(1, "sgieval-store")
        self._keep, self._server = keep_seconds, _living(os.getpid())

    @_transaction("DEFERRED")
    def check(self) -> None:
        self._depths()

    @_transaction()
    def stage(self, job_id: str, start: int, rows: Sequence[bytes]) -> None:
        self._run("REPLACE INTO jobs (id, expires) VALUES (?, ?)", job_id, time.time() + STAGING_SECONDS)
        numbered = [(job_id, number, row) for number, row in enumerate(rows, start)]
        self._db.executemany("INSERT INTO rows (job, number) VALUES (?, ?)", [each[:2] for each in numbered])
        self._db.executemany("INSERT INTO submissions VALUES (?, ?, ?)", numbered)

    @_transaction()
    def discard(self, job_id: str) -> None:
        self._delete("id = ? AND owner IS NULL", job_id)

    @_transaction(promised=True)
    def admit(self, job: Job, key: str | None, room: int) -> Job | None:
        self._delete("owner = ? AND key = ? AND expires <= ?", job.owner, key, time.time())
        if earlier := self._run("SELECT id FROM jobs WHERE owner = ? AND key = ?", job.owner, key).fetchone():
            return self._find(earlier["id"])
        if self._depths()[job.lane] + job.total > room:
            return None
        if self._run("SELECT count(*) FROM rows WHERE job = ?", job.id).fetchone()[0] != job.total:
            raise StoreDown("Part of the upload has expired")
        self._run(
            "REPLACE INTO jobs (id, owner, key, digest, lane, total, accepted, server)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(job.id, job.owner, key, job.digest, job.lane, job.total, job.accepted, self._server),
        )
        self._deepen(job.lane, job.total)
        return job

    @_transaction("DEFERRED")
    def find(self, job_id: str) -> Job | None:
        return self._find(job_id)

    @_transaction("DEFERRED")
    def waiting(self, job_id: str, start: int, count: int) -> list[int]:
        query = """SELECT number FROM rows INDEXED BY rows_waiting
            WHERE job = ? AND number >= ? AND status IS NULL ORDER BY number LIMIT ?"""
        return [row[0] for row in self._run(query, job_id, start, count)] if self._running(job_id) else []

    @_transaction()
    def begin(self, job_id: str, number: int, most_losses: int) -> Attempt | None:
        query = """SELECT attempts, row FROM rows JOIN submissions USING (job, number)
            WHERE job = ? AND number = ? AND status IS NULL"""
        job = self._running(job_id)
        if not job or not (found := self._run(query, job_id, number).fetchone()):
            return None
        if found["attempts"] <= most_losses:
            self._run("UPDATE rows SET attempts = attempts + 1 WHERE job = ? AND number = ?", job_id, number)
        return Attempt(row=found["row"], accepted=job.accepted, losses=found["attempts"])

    @_transaction()
    def release(self, job_id: str, number: int) -> None:
        query = "UPDATE rows SET attempts = max(0, attempts - 1) WHERE job = ? AND number = ?"
        self._run(query, job_id, number)

    @_transaction()
    def finish(
        self, job_id: str, number: int, grade: bytes, status: Status, tally: Mapping[str, float]
    ) -> bool:
        query = "UPDATE rows SET status = ?, grade = ? WHERE job = ? AND number = ? AND status IS NULL"
        job = self._running(job_id)
        if not job or not self._run(query, status, grade, job_id, number).rowcount:
            return False
        if status != "error":
            self._run("DELETE FROM submissions WHERE job = ? AND number = ?", job_id, number)
        expires = time.time() + self._keep if job.done + 1 == job.total else None
        self._run(f"UPDATE jobs SET {status} = {status} + 1, expires = ? WHERE id = ?", expires, job_id)
        self._deepen(job.lane, -1)
        self._count(tally)
        return True

    @_transaction("DEFERRED")
    def read(self, job_id: str, start: int, count: int) -> list[Entry]:
        if not (job := self._find(job_id)):
            return []
        query = """SELECT grade, CASE WHEN grade IS NULL AND ? THEN row END
            FROM rows LEFT JOIN submissions USING (job, number)
            WHERE job = ? AND number >= ? ORDER BY number LIMIT ?"""
        return [Entry(*row) for row in takewhile(any, self._run(query, job.cancelled, job_id, start, count))]

    @_transaction(promised=True)
    def cancel(self, job_id: str) -> None:
        if job := self._running(job_id):
            self._run(
                "UPDATE jobs SET cancelled = 1, expires = ? WHERE id = ?", time.time() + self._keep, job_id
            )
            self._deepen(job.lane, job.done - job.total)

    @_transaction(promised=True)
    def retry(self, job_id: str, room: int) -> bool:
        job = self._find(job_id)
        if not job or not (again := job.statuses.get("error", 0) + job.cancelled * (job.total - job.done)):
            return True
        if self._depths()[job.lane] + again > room:
            return False
        self._run(
            "UPDATE rows SET status = NULL, grade = NULL, attempts = 0"
            " WHERE job = ? AND (status = 'error' OR (status IS NULL AND ?))",
            *(job_id, job.cancelled),
        )
        self._run(
            "UPDATE jobs SET error = 0, cancelled = 0, retries = retries + 1, expires = NULL, summary = NULL,"
            " server = ?, accepted = ? WHERE id = ?",
            *(self._server, time.time(), job_id),
        )
        self._deepen(job.lane, again)
        return True

    @_transaction("DEFERRED")
    def summary(self, job: Job) -> bytes | None:
        found = self._run(
            "SELECT summary FROM jobs WHERE id = ? AND retries = ?", job.id, job.retries
        ).fetchone()
        return found[0] if found else None

    @_transaction()
    def keep_summary(self, job: Job, summary: bytes) -> None:
        self._run("UPDATE jobs SET summary = ? WHERE id = ? AND retries = ?", summary, job.id, job.retries)

    @_transaction()
    def unfinished(self, lane: Lane, count: int | None) -> list[str]:
        for (server,) in self._run("SELECT DISTINCT server FROM jobs WHERE expires IS NULL").fetchall():
            if server != self._server and _living(int(server.partition("@")[0])) != server:
                self._run(
                    "UPDATE jobs SET server = ? WHERE expires IS NULL AND server = ?", self._server, server
                )
        query = (
            "SELECT id FROM jobs WHERE expires IS NULL AND lane = ? AND server = ? ORDER BY accepted LIMIT ?"
        )
        return [row[0] for row in self._run(query, lane, self._server, count or -1)]

    @_transaction("DEFERRED")
    def depths(self) -> dict[Lane, int]:
        return self._depths()

    @_transaction()
    def count(self, tally: Mapping[str, float]) -> dict[str, float]:
        self._count(tally)
        return dict(self._run("SELECT name, value FROM counters"))

    async def tidy(self) -> None:
        while await self._tidy_some():
            pass

    async def aclose(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, self._db.close)

    @_transaction()
    def _tidy_some(self) -> int:
        return self._delete(f"expires <= ? LIMIT {_JOBS_PER_TIDYING}", time.time())

    def _find(self, job_id: str) -> Job | None:
        query = "SELECT * FROM jobs WHERE id = ? AND owner IS NOT NULL AND (expires IS NULL OR expires > ?)"
        if not (found := self._run(query, job_id, time.time()).fetchone()):
            return None
        return Job(
            **{
                name: found[name]
                for name in ("id", "owner", "lane", "total", "accepted", "digest", "retries")
            },
            cancelled=bool(found["cancelled"]),
            statuses={status: found[status] for status in _STATUSES if found[status]},
        )

    def _running(self, job_id: str) -> Job | None:
        job = self._find(job_id)
        return job if job and job.status == "running" else None

    def _depths(self) -> dict[Lane, int]:
        found = dict(self._run("SELECT lane, waiting FROM depths"))
        return {lane: found[lane] for lane in LANES}

    def _deepen(self, lane: Lane, rows: int) -> None:
        self._run("UPDATE depths SET waiting = waiting + ? WHERE lane = ?", rows, lane)

    def _count(self, tally: Mapping[str, float]) -> None:
        query = """INSERT INTO counters VALUES (?, ?)
            ON CONFLICT (name) DO UPDATE SET value = value + excluded.value"""
        self._db.executemany(query, tally.items())

    def _delete(self, condition: str, *values: object) -> int:
        doomed = self._run(f"SELECT id FROM jobs WHERE {condition}", *values).fetchall()
        for place in ("submissions WHERE job", "rows WHERE job", "jobs WHERE id"):
            self._db.executemany(f"DELETE FROM {place} = ?", doomed)
        return len(doomed)

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._db.execute(statement, values)


def _living(pid: int) -> str | None:
    """A name for the process that a later one with its number will not have. None if it has ended."""
    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else f"{pid}@{process.create_time()}"
    except psutil.Error:
        return None
