"""Batches."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.sse import EventSourceResponse

from sgieval import limits
from sgieval.api.access import Gate
from sgieval.api.bodies import Body
from sgieval.api.queued import Queued
from sgieval.api.replies import Accepted, Batch, in_json, refusals
from sgieval.api.routes.parameters import IdempotencyKey, own_job
from sgieval.api.service import Order, Service
from sgieval.api.summaries import describe_batch, write_report
from sgieval.errors import StoreDown
from sgieval.report.forms import CONTENT_POLICY, Form
from sgieval.storage.jobs import Job

JSONL = "application/x-ndjson"

_EVENT_SECONDS = 0.25
_EXAMPLE = '{"id": "q1", "rubric": "answer", "response": "4200 J/mol", "reference": "4.2 kJ/mol"}\n'
_TEXT = {"schema": {"type": "string"}}
_ROWS = {
    "requestBody": {
        "required": True,
        "content": {"text/plain": _TEXT | {"example": _EXAMPLE}, JSONL: _TEXT, "text/csv": _TEXT},
    }
}
_REPORTS = {"html": "text/html", "md": "text/markdown", "json": "application/json"}
_OF_A_BATCH = refusals(401, 403, 404, 422, 503)


def _text(media_type: str, meanings: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return _OF_A_BATCH | {
        code: {"description": meaning, "content": {media_type: _TEXT}} for code, meaning in meanings.items()
    }


def batch_routes(service: Service, gate: Gate) -> APIRouter:
    router = APIRouter(tags=["Batches"])
    most_rows = min(limits.MAX_BATCH_ROWS, service.settings.max_queue)

    async def own_batch(batch_id: str, owner: Annotated[str, Depends(gate)]) -> Job:
        return await own_job(service, batch_id, owner, "batch")

    async def afresh(job: Job) -> Batch:
        return await describe_batch(service, await own_batch(job.id, job.owner))

    @router.post(
        "/batches",
        status_code=202,
        responses=refusals(401, 403, 408, 409, 413, 422, 429, 503),
        openapi_extra=_ROWS,
    )
    async def submit(
        request: Request,
        response: Response,
        owner: Annotated[str, Depends(gate)],
        idempotency_key: IdempotencyKey = None,
    ) -> Accepted:
        """Grade one submission a line. A malformed row gets an `invalid` Grade, and the rest go on."""
        body = Body(request, limits.MAX_BATCH_BYTES)
        order = Order(owner=owner, key=idempotency_key or None, lane="batch", digest=body.digest)
        job = await service.submit(order, body.rows(most_rows, Queued.pack))
        response.headers["Location"] = f"/batches/{job.id}"
        return Accepted(batch_id=job.id, total=job.total)

    @router.get("/batches/{batch_id}", responses=_OF_A_BATCH)
    async def progress(job: Annotated[Job, Depends(own_batch)]) -> Batch:
        """How far it is and, once it has ended, its figures."""
        return await describe_batch(service, job)

    @router.get(
        "/batches/{batch_id}/results",
        response_class=Response,
        responses=_text(
            JSONL, {200: "A Grade for every row.", 202: "It is running: the Grades up to the first gap."}
        ),
    )
    async def results(
        job: Annotated[Job, Depends(own_batch)],
        start: Annotated[int, Query(ge=0, le=limits.MAX_BATCH_ROWS, description="Rows to skip.")] = 0,
    ) -> Response:
        """The Grades as JSONL, in the order of the rows."""

        async def lines() -> AsyncIterator[bytes]:
            sent = start
            async for grades in service.results(job, start):
                yield b"\n".join(grades) + b"\n"
                sent += len(grades)
            if job.status != "running" and sent < job.total:
                # Breaking off is the one way left to say that this 200 is not whole.
                raise StoreDown("The batch expired or was retried while its results were being sent")

        return StreamingResponse(lines(), 202 if job.status == "running" else 200, media_type=JSONL)

    @router.get(
        "/batches/{batch_id}/events",
        response_class=EventSourceResponse,
        responses=in_json(_OF_A_BATCH),
    )
    async def events(job: Annotated[Job, Depends(own_batch)]) -> AsyncIterator[Batch]:
        """Its progress whenever that changes. The last event is that of its end, unless the server stops."""
        last: Job | None = None
        with suppress(StoreDown):
            while not service.is_draining and (now := await service.store.find(job.id)):
                if now != last:
                    yield await describe_batch(service, now)
                if now.status != "running":
                    return
                last = now
                await asyncio.sleep(_EVENT_SECONDS)

    @router.get(
        "/batches/{batch_id}/report",
        response_class=Response,
        responses=in_json(_OF_A_BATCH)
        | {200: {"content": {media_type: {} for media_type in _REPORTS.values()}}},
    )
    async def report(job: Annotated[Job, Depends(own_batch)], format: Form = "html") -> Response:
        """The report on the rows so far. As HTML it is one page that needs nothing else."""
        headers = {"Content-Security-Policy": CONTENT_POLICY, "X-Content-Type-Options": "nosniff"}
        return Response(
            await write_report(service, job, format), media_type=_REPORTS[format], headers=headers
        )

    @router.post("/batches/{batch_id}/cancel", responses=_OF_A_BATCH)
    async def cancel(job: Annotated[Job, Depends(own_batch)]) -> Batch:
        """Stop it. In its results, each row that was not graded is an `error` with the code `cancelled`."""
        await service.store.cancel(job.id)
        return await afresh(job)

    @router.post("/batches/{batch_id}/retry", responses=_OF_A_BATCH | refusals(429))
    async def retry(job: Annotated[Job, Depends(own_batch)]) -> Batch:
        """Grade its `error` rows again, those that were cancelled too."""
        await service.retry(job)
        return await afresh(job)

    @router.post("/fingerprints", dependencies=[Depends(gate)], include_in_schema=False)
    async def fingerprints(request: Request) -> list[str | None]:
        """For `sgieval grade --server`, which resumes by the fingerprints that its rows have here."""
        body = Body(request, limits.MAX_BATCH_BYTES)
        pieces = body.rows(limits.MAX_BATCH_ROWS, lambda queued: service.pipeline.fingerprint(queued.row))
        return [fingerprint async for piece in pieces for fingerprint in piece]

    return router
