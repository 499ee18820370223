"""Single submissions."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import JSONResponse

from sgieval.api.access import Gate
from sgieval.api.bodies import Body
from sgieval.api.replies import Malformed, Mistake, Pending, RubricInfo, refusals
from sgieval.api.routes.parameters import IdempotencyKey, own_job
from sgieval.api.service import Order, Service
from sgieval.limits import MAX_ROW_BYTES, MAX_WAIT_SECONDS
from sgieval.rubrics.registry import is_built_in
from sgieval.schemas import Grade, Submission
from sgieval.storage.jobs import Job

Wait = Annotated[float, Query(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait for the Grade.")]

_PENDING: dict[int | str, dict[str, Any]] = {
    202: {"model": Pending, "description": "It is stored and will be graded. Ask at `Location`."}
}


def grade_routes(service: Service, gate: Gate, rubrics: Sequence[RubricInfo]) -> APIRouter:
    router = APIRouter(tags=["Submissions"])

    async def take(request: Request, owner: str, key: str | None) -> Grade | Job:
        """The submission is not held while its job is waited for."""
        body = Body(request, MAX_ROW_BYTES)
        order = Order(owner=owner, key=key, lane="single", digest=body.digest)
        return await service.take(order, await body.submission(exact=body.is_exact), body.size)

    @router.post(
        "/grade",
        response_model=Grade,
        responses=_PENDING | refusals(401, 403, 408, 409, 413, 422, 429, 503),
        # It calls the gate itself. A dependency is one more thing for FastAPI to solve in each request.
        openapi_extra={"requestBody": _request_body(rubrics), "security": [{gate.scheme_name: []}]},
    )
    async def grade(
        request: Request,
        wait: Wait = 60,
        idempotency_key: IdempotencyKey = None,
    ) -> Response:
        """Grade a submission, or a row in a benchmark's own format.

        If a judge fails, the reply is still 200, with `status: "error"` and a null score.
        """
        taken = await take(request, await gate(request), idempotency_key or None)
        if isinstance(taken, Grade):
            if taken.status == "invalid":
                return malformed(taken)
            return Response(taken.model_dump_json(), media_type="application/json")
        stored = await service.wait(taken.id, wait)
        if stored and (result := Grade.model_validate_json(stored)).status == "invalid":
            return malformed(result)
        return _reply(taken.id, stored)

    @router.get(
        "/grades/{job_id}", response_model=Grade, responses=_PENDING | refusals(401, 403, 404, 422, 503)
    )
    async def fetch(job_id: str, owner: Annotated[str, Depends(gate)], wait: Wait = 0) -> Response:
        """The Grade of a submission that was answered with 202."""
        job = await own_job(service, job_id, owner, "single")
        return _reply(job.id, await service.wait(job.id, wait))

    return router


def malformed(grade: Grade) -> Response:
    assert grade.error
    place = grade.error.field.split(".") if grade.error.field else []
    mistake = Mistake(loc=["body", *place], msg=grade.error.message, type=grade.error.code)
    return Response(
        Malformed(detail=[mistake], grade=grade).model_dump_json(), 422, media_type="application/json"
    )


def _reply(job_id: str, grade: bytes | None) -> Response:
    place = f"/grades/{job_id}"
    if grade is None:
        return JSONResponse(Pending(job_id=job_id).model_dump(), 202, {"Location": place, "Retry-After": "1"})
    return Response(grade, headers={"Content-Location": place}, media_type="application/json")


def _request_body(rubrics: Sequence[RubricInfo]) -> dict[str, Any]:
    """The body is read by hand, to take benchmarks' rows too, so its schema has to be given by hand."""
    schema = Submission.model_json_schema()
    schema["properties"]["attachments"]["items"] = schema.pop("$defs")["Attachment"]
    schema["additionalProperties"] = True
    # This document needs no key, so it shows none of a lab's own rubrics.
    examples = {
        rubric.name: {"summary": rubric.name, "value": rubric.example}
        for rubric in rubrics
        if is_built_in(rubric.name)
    }
    return {"required": True, "content": {"application/json": {"schema": schema, "examples": examples}}}
