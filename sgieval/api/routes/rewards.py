"""OpenRLHF's remote reward."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import BaseModel, Field

from sgieval.api.access import Gate
from sgieval.api.bodies import Body
from sgieval.api.replies import Refusal, refusals
from sgieval.api.service import Order, Service
from sgieval.batch.hosts import read_policy, settled, value_of
from sgieval.batch.rollouts import read_rollout, rollout_reply
from sgieval.errors import InvalidSubmission, SetupError, UnscoredError
from sgieval.json_text import as_json
from sgieval.judge.grades import failed
from sgieval.limits import MAX_ROLLOUTS, MAX_ROW_BYTES, MAX_WAIT_SECONDS
from sgieval.rubrics.validation import validate
from sgieval.schemas import Failure, Grade

_WAIT_SECONDS = 170
"""OpenRLHF gives up at 180."""
_EXAMPLE = {"query": ["What is 6 * 7? It is 42.</s>"], "prompts": ["What is 6 * 7?"], "labels": ["42"]}


class Rollouts(BaseModel):
    query: list[str] = Field(
        min_length=1, max_length=MAX_ROLLOUTS, description="Each prompt with its response."
    )
    prompts: list[str]
    labels: list[Any] | None = Field(default=None, description="Each is a reference, or a row that has one.")


class Rewards(BaseModel):
    """Numbers for one query, and lists for several."""

    rewards: float | list[float]
    scores: float | list[float]
    extra_logs: dict[str, float | list[float]]


def reward_routes(service: Service, gate: Gate) -> APIRouter:
    router = APIRouter(tags=["Trainers"])
    body_schema = {"application/json": {"schema": Rollouts.model_json_schema(), "example": _EXAMPLE}}
    unscored = {503: {"model": Refusal, "description": "A response has no score, or the store is down."}}

    async def grade(row: dict[str, Any] | Grade, order: Order, size: int, wait: float) -> Grade:
        if isinstance(row, Grade):
            return row
        if isinstance(taken := await service.take(order, row, size), Grade):
            return taken
        if stored := await service.wait(taken.id, wait):
            return Grade.model_validate_json(stored)
        return failed(
            row, Failure(code="timeout", message=f"It was not ready in {wait:g} s.", retryable=True)
        )

    @router.post(
        "/openrlhf",
        response_model=Rewards,
        responses=refusals(401, 403, 408, 413, 422, 429) | unscored,
        openapi_extra={
            "requestBody": {"required": True, "content": body_schema},
            "security": [{gate.scheme_name: []}],
        },
    )
    async def reward(
        request: Request,
        rubric: Annotated[str | None, Query(description="By default the label's own, or answer.")] = None,
        official: Annotated[
            str | None, Query(description="An official metric, in place of the score.")
        ] = None,
        on_unscored: Annotated[str, Query(description="raise, or the number to give instead.")] = "raise",
        wait: Annotated[float, Query(ge=0, le=MAX_WAIT_SECONDS)] = _WAIT_SECONDS,
    ) -> dict[str, Any]:
        """Rewards for OpenRLHF. It sets no header, so the key may be the password in the URL."""
        owner, body = await gate.admit(request, takes_password=True), Body(request, MAX_ROW_BYTES)
        if unknown := request.query_params.keys() - {"rubric", "official", "on_unscored", "wait"}:
            raise InvalidSubmission(None, f"?{min(unknown):.40} is not an option")
        order = Order(owner=owner, key=None, lane="single", digest=body.digest)
        try:
            policy = read_policy(on_unscored, can_skip=False)
            rows = await asyncio.to_thread(_rows, await body.submission(exact=True), rubric)
            grades = await asyncio.gather(*(grade(row, order, body.size, wait) for row in rows))
            return rollout_reply(
                settled(grades, policy, official), [value_of(each, official) is None for each in grades]
            )
        except SetupError as error:
            raise InvalidSubmission(None, str(error)) from None
        except UnscoredError as error:
            if all(each.status != "invalid" for each in grades):
                raise HTTPException(503, str(error), {"Retry-After": "1"}) from None
            raise InvalidSubmission(None, str(error)) from None

    return router


def _rows(body: object, rubric: str | None) -> list[dict[str, Any] | Grade]:
    sent = validate(Rollouts, as_json(body, "body"))
    labels = sent.labels or [None] * len(sent.query)
    if not len(sent.query) == len(sent.prompts) == len(labels):
        raise InvalidSubmission("prompts", "query, prompts and labels should be lists of one length")
    samples = map(read_rollout, sent.query, sent.prompts, labels)
    return [each if isinstance(each, Grade) else as_json(each.row(rubric), "labels") for each in samples]
