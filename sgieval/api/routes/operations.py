"""What the service offers, and how it is."""

from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Response
from fastapi.responses import RedirectResponse
from prometheus_client import CONTENT_TYPE_LATEST

from sgieval.api.access import Gate
from sgieval.api.metrics import Scrape
from sgieval.api.replies import Health, RubricInfo, refusals
from sgieval.api.service import Service

_EXPOSITION: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/plain": {"schema": {"type": "string"}}}}
}


def operation_routes(service: Service, gate: Gate, described: list[RubricInfo]) -> APIRouter:
    router = APIRouter(tags=["Service"])

    @router.get("/rubrics", dependencies=[Depends(gate)], responses=refusals(401, 403))
    async def rubrics() -> list[RubricInfo]:
        """What can be graded, with the schemas of each rubric's reference and params, and an example."""
        return described

    @router.get("/healthz")
    async def health() -> Health:
        """Answers while the process is serving. It needs no key."""
        return Health()

    @router.get("/readyz", responses=refusals(503))
    async def ready() -> Health:
        """Answers 200 while the store answers. It needs no key."""
        if service.is_draining:
            raise HTTPException(503, "The service is stopping.")
        await service.store.check()
        return Health()

    @router.get(
        "/metrics",
        dependencies=[Depends(gate)],
        response_class=Response,
        responses=_EXPOSITION | refusals(401, 403, 503),
    )
    async def metrics() -> Response:
        """For Prometheus. Every replica gives the totals of the whole service."""
        workers = await service.engine.workers()
        scrape = Scrape(await service.counters(), await service.store.depths(), len(workers))
        return Response(scrape.text(), media_type=CONTENT_TYPE_LATEST)

    @router.get("/", include_in_schema=False)
    async def home() -> Response:
        return RedirectResponse("docs")

    return router
