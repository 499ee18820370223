"""The application: its routes, the replies to expected failures, and a line in the log for each request."""

import logging
import time
from functools import partial

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sgieval.api import logs
from sgieval.api.access import Gate
from sgieval.api.replies import RubricInfo
from sgieval.api.routes.batches import batch_routes
from sgieval.api.routes.grades import grade_routes, malformed
from sgieval.api.routes.operations import operation_routes
from sgieval.api.routes.rewards import reward_routes
from sgieval.api.service import KeyReused, QueueFull, Service
from sgieval.errors import InvalidSubmission, LaterFormat, StoreDown
from sgieval.judge.grades import failed
from sgieval.rubrics.catalog import describe
from sgieval.version import VERSION

_PROBES = ("/healthz", "/readyz", "/metrics")
_UNAVAILABLE = 503, "The store of jobs cannot be used just now. Try again.", {"Retry-After": "2"}
"""The cause is in the log, since it may name a host or a path."""
_REFUSALS: dict[type[Exception], tuple[int, str, dict[str, str]]] = {
    KeyReused: (409, "This Idempotency-Key was sent with another request. Use a new one.", {}),
    QueueFull: (429, "The queue is full, so this is not accepted. Try again.", {"Retry-After": "5"}),
    StoreDown: _UNAVAILABLE,
    LaterFormat: _UNAVAILABLE,
}

_log = logging.getLogger(__name__)


def create_app(service: Service) -> ASGIApp:
    app = FastAPI(title="sgieval", version=VERSION, summary="Grades scientific work by models and agents.")
    gate, catalog = (
        Gate([key.get_secret_value() for key in service.settings.api_keys]),
        service.pipeline.catalog,
    )
    described = [RubricInfo(**describe(catalog.find(name))) for name in catalog.names()]
    app.include_router(grade_routes(service, gate, described))
    app.include_router(batch_routes(service, gate))
    app.include_router(reward_routes(service, gate))
    app.include_router(operation_routes(service, gate, described))
    app.add_exception_handler(InvalidSubmission, _refuse_malformed)
    for kind, reply in _REFUSALS.items():
        app.add_exception_handler(kind, partial(_refuse, *reply))

    async def logged(scope: Scope, receive: Receive, send: Send) -> None:
        started, code, fields = time.perf_counter(), 500, dict[str, object]()
        logs.subject.set(fields)

        async def watch(message: Message) -> None:
            nonlocal code
            code = message.get("status", code)
            await send(message)

        try:
            await app(scope, receive, watch)
        finally:
            # The route's pattern, since the path and the query are the caller's text.
            route = getattr(scope.get("route"), "path", "other")
            if route not in _PROBES:
                service.tally[f"http_requests|{route}|{code}"] += 1
                seconds = round(time.perf_counter() - started, 4)
                fields.update(method=scope["method"], route=route, code=code, seconds=seconds)
                _log.info("Answered")

    return logged


async def _refuse_malformed(_: Request, error: Exception) -> Response:
    assert isinstance(error, InvalidSubmission)
    return malformed(failed(None, error))


async def _refuse(code: int, detail: str, headers: dict[str, str], _: Request, error: Exception) -> Response:
    if code == 503 and (fields := logs.subject.get()) is not None:
        fields["error"] = str(error)
    return JSONResponse({"detail": detail}, code, headers)
