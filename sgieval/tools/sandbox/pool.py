"""`Sandbox`, the interface that all backends share: slots, warm runners, and what counts as an outage."""

import asyncio
import base64
import weakref
from collections import deque
from collections.abc import AsyncIterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from typing import Any, Protocol

from sgieval.errors import Outage
from sgieval.tools.clock import queueing
from sgieval.tools.sandbox.bundle import sources_of
from sgieval.tools.sandbox.jobs import MAX_JOB_SECONDS, Execution, Job, Limits, Pair
from sgieval.tools.sandbox.runner.wire import pack
from sgieval.tools.slots import Slots

_START_SECONDS = 180
_GRACE_SECONDS = 60
"""The runner keeps the limits. This much later, it is taken to have failed."""


class Runner(Protocol):
    """A warm interpreter that takes one job at a time. Its methods block."""

    def exchange(self, job: bytes, seconds: float) -> dict[str, Any]: ...

    def close(self) -> None:
        """End it and all that it started, from any thread."""


class Backend(Protocol):
    name: str
    reuses_runners: bool
    """Whether one runner may serve submission after submission."""
    retires_at_limit: bool
    """Whether a runner is replaced once code has passed a limit in it."""

    def launch(self, limits: Limits) -> Runner: ...


class Sandbox:
    def __init__(self, backend: Backend, limits: Limits, slots: int) -> None:
        self.name = backend.name
        self._backend, self._limits = backend, limits
        self._slots = Slots(slots)
        self._threads = ThreadPoolExecutor(4 * slots, "sgieval-sandbox")
        self._idle: deque[Future[Runner]] = deque()
        self.close = weakref.finalize(self, _close_all, self._idle)

    @asynccontextmanager
    async def session(self) -> AsyncIterator["Session"]:
        """A slot for one submission's jobs. Their clocks start only once they run."""
        async with self._slots:
            session = Session(self)
            try:
                yield session
            finally:
                if session.runner and self._backend.reuses_runners:
                    self._idle.append(session.runner)
                elif session.runner:
                    await self.discard(session.runner)

    def take(self, *, fresh: bool) -> Future[Runner]:
        if self._idle and not fresh:
            return self._idle.popleft()
        return self._threads.submit(self._backend.launch, self._limits)

    def is_spoilt_by(self, execution: Execution) -> bool:
        return execution.limit == "tampering" or bool(execution.limit and self._backend.retires_at_limit)

    async def discard(self, runner: Future[Runner]) -> None:
        await asyncio.shield(asyncio.wrap_future(self._threads.submit(_close, runner)))

    async def exchange(self, starting: Future[Runner], job: Job) -> dict[str, Any]:
        with queueing():
            async with asyncio.timeout(_START_SECONDS):
                runner = await asyncio.shield(asyncio.wrap_future(starting))
        steps = job.steps
        seconds = MAX_JOB_SECONDS if isinstance(steps, Pair) else sum(step.seconds for step in steps)
        seconds += _GRACE_SECONDS
        async with asyncio.timeout(seconds):
            sending = self._threads.submit(lambda: runner.exchange(_encode(job, self._limits), seconds))
            return await asyncio.wrap_future(sending)


class Session:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox, self.backend = sandbox, sandbox.name
        self.runner: Future[Runner] | None = None

    async def run(self, job: Job) -> list[Execution]:
        """One execution for each step that ran. What the code does is a result; an Outage is our failure."""
        # A runner that waited may have retired or been killed, so one failure earns a try on a new one.
        with suppress(OSError, EOFError):
            return await self._run_once(job)
        try:
            return await self._run_once(job, fresh=True)
        except (OSError, EOFError) as error:
            message = f"The {self.backend} sandbox failed: {str(error) or 'it stopped answering'}"
            raise Outage("sandbox_failed", message, retryable=True) from error

    async def _run_once(self, job: Job, *, fresh: bool = False) -> list[Execution]:
        runner, self.runner = self.runner or self._sandbox.take(fresh=fresh), None
        try:
            reply = await self._sandbox.exchange(runner, job)
            if "failure" in reply:
                raise OSError(reply["failure"])
            executions = [Execution(**fields) for fields in reply["executions"]]
            if not self._sandbox.is_spoilt_by(executions[-1]):
                self.runner = runner
            return executions
        finally:
            if self.runner is None:
                await self._sandbox.discard(runner)


def _encode(job: Job, limits: Limits) -> bytes:
    files = {name: base64.b64encode(content).decode() for name, content in job.files.items()}
    fields = {"files": files, "limits": asdict(limits), "most_seconds": MAX_JOB_SECONDS}
    if not isinstance(pair := job.steps, Pair):
        return pack({**fields, "scripts": [asdict(script) for script in pair]})
    modules = sources_of(pair.package, "_pair")
    public = {"modules": modules, "subject": pair.subject, "checker": pair.checker, "seconds": pair.seconds}
    return pack({**fields, "pair": public}) + pack(pair.secret)


def _close(runner: Future[Runner]) -> None:
    if runner.exception() is None:
        runner.result().close()


def _close_all(runners: deque[Future[Runner]]) -> None:
    while runners:
        _close(runners.popleft())
