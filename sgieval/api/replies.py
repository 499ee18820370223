"""The bodies of replies, other than Grades."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from sgieval.report.record import SummaryRecord
from sgieval.schemas import Grade


class Pending(BaseModel):
    job_id: str
    status: Literal["pending"] = "pending"


class Accepted(BaseModel):
    batch_id: str
    total: int


class Batch(BaseModel):
    status: Literal["running", "finished", "cancelled"]
    total: int
    done: int = Field(description="The rows that have their Grade.")
    summary: SummaryRecord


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

    loc: list[str | int]
    msg: str
    type: str


class Malformed(BaseModel):
    detail: list[Mistake]
    grade: Grade | None = Field(default=None, description="The `invalid` Grade, if the body is at fault.")


_MEANINGS = {
    401: "The key is missing or wrong.",
    403: "With no keys set, the request came from a web page or under another host name.",
    404: "It does not exist, has expired, or belongs to another key.",
    408: "The body stopped part-way.",
    409: "The Idempotency-Key was used for another request.",
    413: "The body is past a limit.",
    422: "A field or parameter is malformed.",
    429: "The queue is full. See Retry-After.",
    503: "The store is down. See Retry-After.",
}


def refusals(*codes: int) -> dict[int | str, dict[str, Any]]:
    return {
        code: {"model": Malformed if code == 422 else Refusal, "description": _MEANINGS[code]}
        for code in codes
    }


def in_json(responses: dict[int | str, dict[str, Any]]) -> dict[int | str, dict[str, Any]]:
    """For a route of another media type, which FastAPI would give to its refusals too."""
    return {
        code: {
            "description": response["description"],
            "content": {
                "application/json": {"schema": {"$ref": f"#/components/schemas/{response['model'].__name__}"}}
            },
        }
        for code, response in responses.items()
    }
