"""The routes."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any, Literal

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import BaseModel

from sgieval.api.access import Gate
from sgieval.errors import InvalidSubmission
from sgieval.judge.grader import Grader
from sgieval.judge.grades import VERSION
from sgieval.limits import MAX_ROW_BYTES
from sgieval.rubrics.catalog import Catalog, describe
from sgieval.rubrics.json_text import read_json
from sgieval.schemas import Failure, Grade, Submission


class RubricInfo(BaseModel):
    name: str
    version: str
    summary: str
    reference_schema: dict[str, Any]
    params_schema: dict[str, Any]
    example: dict[str, Any]


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Refusal(BaseModel):
    detail: str


class Mistake(BaseModel):
    """In the form that FastAPI's clients expect."""

    loc: list[str]
    msg: str
    type: str


class Malformed(BaseModel):
    detail: list[Mistake]


def create_app(grader: Grader, catalog: Catalog, keys: Sequence[str] = ()) -> FastAPI:
    app = FastAPI(title="sgieval", version=VERSION, summary="Grades scientific work by models and agents.")
    gate = [Depends(Gate(tuple(key.encode() for key in keys)))]
    refusals: dict[int | str, dict[str, Any]] = {401: {"model": Refusal}, 403: {"model": Refusal}}
    described = [RubricInfo(**describe(catalog.find(name))) for name in catalog.names()]

    @app.post(
        "/grade",
        dependencies=gate,
        response_model=Grade,
        responses={**refusals, 413: {"model": Refusal}, 422: {"model": Malformed}},
        openapi_extra={"requestBody": _request_body(described)},
    )
    async def grade(request: Request) -> Response:
        """Grade a submission, or a row of an SGI-Bench log.

        If a judge fails, the reply is still 200, with `status: "error"` and a null score.
        """
        try:
            submission: Any = await asyncio.to_thread(_parse, await _read_body(request))
        except InvalidSubmission as error:
            return _malformed(Failure.of(error))
        result = await grader.agrade(submission)
        if result.status == "invalid" and result.error:
            return _malformed(result.error)
        return Response(result.model_dump_json(), media_type="application/json")

    @app.get("/rubrics", dependencies=gate, responses=refusals)
    async def rubrics() -> list[RubricInfo]:
        """What can be graded, with the schemas of each rubric's reference and params, and an example."""
        return described

    @app.get("/healthz")
    async def health() -> Health:
        """Answers while the process is serving. It needs no key."""
        return Health()

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return RedirectResponse("docs")

    return app


async def _read_body(request: Request) -> bytes:
    too_large = HTTPException(413, f"The body is larger than {MAX_ROW_BYTES // 2**20} MiB.")
    if int(request.headers.get("content-length", 0)) > MAX_ROW_BYTES:
        raise too_large
    chunks, size = [], 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > MAX_ROW_BYTES:
            raise too_large
        chunks.append(chunk)
    return b"".join(chunks)


def _parse(body: bytes) -> object:
    try:
        return read_json(body.decode(json.detect_encoding(body)))
    except UnicodeError:
        raise InvalidSubmission(None, "the body is not UTF-8 text") from None


def _malformed(failure: Failure) -> Response:
    place = failure.field.split(".") if failure.field else []
    mistake = Mistake(loc=["body", *place], msg=failure.message, type=failure.code)
    return JSONResponse(Malformed(detail=[mistake]).model_dump(), 422)


def _request_body(rubrics: Sequence[RubricInfo]) -> dict[str, Any]:
    """The body is read by hand, to take benchmarks' rows too, so its schema has to be given by hand."""
    schema = Submission.model_json_schema()
    schema["properties"]["attachments"]["items"] = schema.pop("$defs")["Attachment"]
    schema["additionalProperties"] = True
    examples = {rubric.name: {"summary": rubric.name, "value": rubric.example} for rubric in rubrics}
    return {"required": True, "content": {"application/json": {"schema": schema, "examples": examples}}}
