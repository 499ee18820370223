"""What goes in and what comes out: Submission and Grade."""

import base64
import binascii
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from sgieval.errors import InvalidSubmission, Outage
from sgieval.limits import MAX_ATTACHMENTS, MAX_RESPONSE_CHARS

Status = Literal["graded", "partial", "error", "invalid"]
Decider = Literal["rule", "embedding", "sandbox", "judge", "panel"]
Share = Annotated[float, Field(ge=0, le=1)]


def _spell(value: object) -> object:
    return str(value) if isinstance(value, int | float) else value


Text = Annotated[str, BeforeValidator(_spell, json_schema_input_type=str | float | bool)]
"""A string, or a number or truth value that a spreadsheet or a JSON writer made of one."""


class _Record(BaseModel):
    # Lists and dicts come from factories, since pydantic would deep-copy a plain default for every record.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Attachment(_Record):
    """A PDF, image or data file that belongs to the task."""

    model_config = ConfigDict(extra="forbid")

    name: str
    data: str = Field(description="The file's bytes, in base64.", repr=False)

    @field_validator("data")
    @classmethod
    def _is_base64(cls, data: str) -> str:
        if data.startswith("data:"):
            data = data.partition(",")[2]
        data = "".join(data.split())
        try:
            base64.b64decode(data, validate=True)
        except binascii.Error as error:
            raise ValueError(f"is not base64 ({error})") from error
        return data


class Submission(_Record):
    """One response to be graded, with what it is graded against."""

    model_config = ConfigDict(extra="forbid")

    id: Text | None = None
    rubric: str | dict[str, Any] = Field(
        description="The name of a rubric, as listed by GET /rubrics, or a rubric written out as an object."
    )
    question: Text = ""
    response: Annotated[Text, Field(max_length=MAX_RESPONSE_CHARS)] | None = Field(
        description="What the model wrote. Null counts as no answer."
    )
    reference: Any = Field(default=None, description="What is right. Its shape depends on the rubric.")
    attachments: list[Attachment] = Field(default_factory=list, max_length=MAX_ATTACHMENTS)
    params: dict[str, Any] = Field(default_factory=dict, description="The rubric's options.")
    finish_reason: str | None = Field(default=None, description="'length' marks a response as cut off.")
    logged: dict[str, Any] = Field(
        default_factory=dict,
        description="What a benchmark's own answer step extracted. Only `official` reads it.",
    )
    metadata: dict[str, Any] = Field(default_factory=dict, description="Comes back untouched.")

    @field_validator("rubric", mode="before")
    @classmethod
    def _is_a_rubric(cls, rubric: object) -> object:
        if not isinstance(rubric, str | dict):
            raise ValueError('should be a name, or an object such as {"criteria": [...]}')
        return rubric


class Failure(_Record):
    """Why there is no score."""

    code: str
    message: str
    retryable: bool
    field: str | None = None
    line: int | None = None
    raw_reply: str | None = Field(default=None, description="The judge's reply, if it was unreadable.")

    @classmethod
    def of(cls, error: Outage | InvalidSubmission) -> Self:
        if isinstance(error, InvalidSubmission):
            return cls(code="invalid_submission", message=str(error), retryable=False, field=error.field)
        return cls(code=error.code, message=str(error), retryable=error.retryable, raw_reply=error.raw_reply)

    def outage(self) -> Outage:
        return Outage(self.code, self.message, retryable=self.retryable, raw_reply=self.raw_reply)


class Evidence(_Record):
    source: str
    quote: str
    verified: bool = Field(description="Whether the quotation was found in its source.")


class Vote(_Record):
    """One juror's verdict. A juror that failed has a null score, and the reason as its rationale."""

    judge: str
    order: str | None = Field(default=None, description="In a comparison: response_first or response_second.")
    score: Share | None
    rationale: str


class Criterion(_Record):
    name: str
    score: Share | None
    decided_by: Decider
    rationale: str
    evidence: list[Evidence] = Field(default_factory=list)
    votes: list[Vote] = Field(default_factory=list)
    agreement: Share | None = Field(default=None, description="Of the jurors, if at least two voted.")
    contested: bool = False
    before_panel: Share | None = Field(default=None, description="The jury's score, if a panel sat.")
    weight: float | None = Field(default=None, description="In a rubric of weighted criteria.")
    error: Failure | None = None
    counts: bool = Field(default=True, exclude_if=bool, description="False if `score` does not depend on it.")


class Node(_Record):
    """A step of a protocol or a plan. Other steps are named by their places, from 0."""

    label: str
    text: str
    state: Literal["matched", "flawed", "missing", "extra"]
    note: str = ""
    after: list[int] = Field(
        default_factory=list, description="The steps of its own side that it depends on."
    )
    broken: list[int] = Field(
        default_factory=list, description="Those of them whose order the response does not keep."
    )
    partners: list[int] = Field(
        default_factory=list, description="In the reference: the response's steps that match."
    )


class Diagram(_Record):
    """The response's steps beside the reference's."""

    reference: list[Node]
    response: list[Node]


class TraceStep(_Record):
    """A tool call with the result that the judge saw, or a step of the evidence check or the panel."""

    criterion: str
    judge: str
    order: str | None = None
    tool: str
    arguments: dict[str, Any]
    result: str


class Provenance(_Record):
    version: str = Field(description="The version of sgieval.")
    judges: list[str] = Field(default_factory=list)
    sandbox: str | None = None
    embeddings: str | None = Field(default=None, description="The embedding model behind `score`.")
    fingerprint: str | None = Field(
        default=None, description="A hash of the submission, the rubric's version and the judge settings."
    )
    problem: str | None = Field(default=None, description="Shared by the samples of one question.")
    notes: list[str] = Field(
        default_factory=list, description="Such as a parameter that a judge would not take."
    )


class Usage(_Record):
    """What this grade cost. Replies from the cache add nothing."""

    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0
    seconds: float = 0.0

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: value + getattr(other, name) for name, value in self})


class Grade(_Record):
    """The result for one submission."""

    format: Literal[1] = Field(default=1, description="The version of this record's layout.")
    id: str | None = None
    rubric: str | None = None
    rubric_version: str | None = None
    status: Status
    score: Share | None = None
    passed: bool | None = None
    extracted: str | None = None
    metrics: dict[str, int | float | None] = Field(default_factory=dict)
    official: dict[str, Any] = Field(
        default_factory=dict, description="What the benchmark's own scorer gives."
    )
    flags: list[str] = Field(default_factory=list)
    criteria: list[Criterion] = Field(default_factory=list)
    trace: list[TraceStep] = Field(default_factory=list)
    diagram: Diagram | None = Field(default=None, exclude_if=lambda diagram: diagram is None)
    provenance: Provenance
    usage: Usage = Usage()
    error: Failure | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)


def decider_of(criteria: Iterable[Criterion]) -> Decider:
    """The last in `Decider` that gave any of them its score."""
    deciders = [each.decided_by for each in criteria if each.counts and each.score is not None]
    return max(deciders, key=get_args(Decider).index, default="rule")
