"""The two kinds of process, from their start to the end of their drain."""

import asyncio
import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from socket import socket

import uvicorn

from sgieval.api.app import create_app
from sgieval.api.chores import Chores
from sgieval.api.service import Service, open_service
from sgieval.api.worker import Worker
from sgieval.errors import SetupError
from sgieval.settings import Settings

_SIGNALS = (signal.SIGTERM, signal.SIGINT)
_LAST_REPLIES_SECONDS = 5
_KEEP_ALIVE_SECONDS = 75
"""Longer than a load balancer's usual 60, or it would send into a connection that is being closed."""

_log = logging.getLogger(__name__)


async def serve(settings: Settings, host: str, port: int) -> None:
    async with open_service(settings) as service:
        await _Server(service, host, port).serve()


async def work(settings: Settings, heartbeat: Path | None) -> None:
    async with open_service(settings) as service:
        worker, stop, chores = _worker(service), asyncio.Event(), Chores()

        async def beat() -> None:
            await service.store.check()
            if heartbeat:
                await asyncio.to_thread(heartbeat.touch)

        signals = _Signals(stop.set)
        worker.start()
        chores.every(2, beat)
        _log.info("Working")
        await stop.wait()
        chores.stop()
        await worker.drain(signals.grace(settings.drain_seconds))


class _Server(uvicorn.Server):
    def __init__(self, service: Service, host: str, port: int) -> None:
        config = uvicorn.Config(
            create_app(service),
            host,
            port,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=int(service.settings.drain_seconds) + _LAST_REPLIES_SECONDS,
        )
        super().__init__(config)
        self._service = service
        self._worker = None if service.settings.redis_url else _worker(service)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        self._signals = _Signals(lambda: setattr(self, "should_exit", True))
        yield

    async def startup(self, sockets: list[socket] | None = None) -> None:
        try:
            await super().startup(sockets)
        except SystemExit:  # uvicorn has logged why.
            place = f"{self.config.host}:{self.config.port}"
            raise SetupError(f"Cannot listen on {place}. Choose another --host or --port.") from None
        if self._worker:
            self._worker.start()
        host, port = self.servers[0].sockets[0].getsockname()[:2]
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        _log.info("Serving on %s, with %s", address, "its own worker" if self._worker else "workers on Redis")

    async def shutdown(self, sockets: list[socket] | None = None) -> None:
        self._service.is_draining = True
        draining = asyncio.create_task(self._drain())
        await super().shutdown(sockets)
        if self._worker:
            await draining

    async def _drain(self) -> None:
        """Callers who wait get their Grade if it comes meanwhile, and a 202 if not."""
        grace = self._signals.grace(self._service.settings.drain_seconds)
        await (self._worker.drain(grace) if self._worker else grace)
        self._service.is_closing = True


def _worker(service: Service) -> Worker:
    return Worker(service.settings, service.pipeline, service.store, service.engine)


class _Signals:
    """The first begins the drain, the second cuts it short, and a third kills."""

    def __init__(self, stop: Callable[[], None]) -> None:
        self._stop, self._count, self._hurry = stop, 0, asyncio.Event()
        self._loop = asyncio.get_running_loop()
        for number in _SIGNALS:
            signal.signal(number, self._receive)

    def grace(self, seconds: float) -> asyncio.Task[None]:
        async def wait() -> None:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._hurry.wait(), seconds)

        return asyncio.create_task(wait())

    def _receive(self, *_: object) -> None:
        self._count += 1
        self._loop.call_soon_threadsafe(self._begin if self._count == 1 else self._hurry.set)
        for number in _SIGNALS * (self._count > 1):
            signal.signal(number, signal.SIG_DFL)

    def _begin(self) -> None:
        _log.info("Draining. A second signal hands back the rows under way at once")
        self._stop()
