"""From a row as it arrives to a case that a rubric can measure."""

import difflib
import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from sgieval.errors import InvalidSubmission
from sgieval.limits import MAX_NESTING
from sgieval.rubrics.code_tests.rows import from_code_row, is_code_row
from sgieval.rubrics.registry import rubric_names
from sgieval.rubrics.rubric import Case, Rubric
from sgieval.rubrics.sgi_rows import from_sgi_row, sgi_task
from sgieval.schemas import Submission

ModelT = TypeVar("ModelT", bound=BaseModel)

_SURROGATE = re.compile("[\ud800-\udfff]")
_TYPO_SIMILARITY = 0.86
"""Catches "parms" and "refrence", and lets "question_id" and "response_ms" through."""
_REQUIRED = {
    "rubric": "is missing. Add it or, for a file, pass --rubric. Use one of: {rubrics}",
    "response": "is missing. In a file where it has another name, pass --map response=COLUMN",
}


def to_fields(row: object) -> dict[str, Any]:
    """A Submission's fields, from a row in our format or a benchmark's. Other columns are left out."""
    if not isinstance(row, Mapping):
        raise InvalidSubmission(
            None, f"a submission is an object with a rubric and a response, not {row!r:.40}"
        )
    if is_code_row(row):
        fields = from_code_row(row)
    elif task := sgi_task(row):
        fields = from_sgi_row(row, task)
    else:
        known = Submission.model_fields
        fields = {
            name: row[name]
            for name in known
            if row.get(name) is not None or (name == "response" and name in row)
        }
        for column in row.keys() - known.keys():
            if (meant := _misspelt(str(column))) and meant not in row:
                raise InvalidSubmission(str(column), f"is not a field. Did you mean {meant!r}?")
    if isinstance(row.get("model"), str) and isinstance(metadata := fields.get("metadata", {}), dict):
        fields["metadata"] = {"model": row["model"], **metadata}
    return fields


def to_submission(row: object) -> Submission:
    fields = dict(row) if isinstance(row, Submission) else to_fields(row)
    for name, problem in _REQUIRED.items():
        if name not in fields:
            raise InvalidSubmission(name, problem.format(rubrics=", ".join(rubric_names())))
    attachments = fields.get("attachments")
    for number, attachment in enumerate(attachments if isinstance(attachments, list) else ()):
        if isinstance(attachment, Mapping) and "path" in attachment:
            problem = "a path works only in a file given to `sgieval grade`. Send a name and base64 data"
            raise InvalidSubmission(f"attachments.{number}.path", problem)
    return _validate(Submission, {name: as_json(value, name) for name, value in fields.items()}, ())


def to_case(submission: Submission, rubric: Rubric[Any, Any], *, has_judge: bool) -> Case[Any, Any]:
    reference = submission.reference
    if reference is None:
        try:
            rubric.reference.model_validate(reference := {})
        except ValidationError:
            problem = "is missing. In a file where it has another name, pass --map reference=COLUMN"
            raise InvalidSubmission("reference", problem) from None
    return Case(
        submission=submission,
        reference=_validate(rubric.reference, reference, ("reference",)),
        params=_validate(rubric.params, submission.params, ("params",)),
        has_judge=has_judge,
    )


def as_json(value: Any, field: str, depth: int = 0) -> Any:
    """A value that can be written as strict JSON in UTF-8, or a refusal if it is nested too deep."""
    if isinstance(value, str):
        # Half of an emoji, left by a cut at a token limit, cannot be encoded.
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if value is None or isinstance(value, int | BaseModel):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if depth == MAX_NESTING:
        raise InvalidSubmission(field, f"is nested more than {MAX_NESTING} levels deep")
    if isinstance(value, Mapping):
        return {as_json(str(key), field): as_json(item, field, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item, field, depth + 1) for item in value]
    unpack: Callable[[], Any] | None = getattr(value, "tolist", None)  # NumPy's arrays and scalars.
    return as_json(unpack(), field, depth + 1) if unpack else str(value)


def _validate(model: type[ModelT], value: object, place: tuple[str, ...]) -> ModelT:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if first["type"] == "missing":
            problem = "is missing"
        elif first["type"] == "extra_forbidden" and len(first["loc"]) == 1:
            problem = f"is unknown. This takes: {', '.join(model.model_fields) or 'nothing'}"
        elif first["type"] == "model_type" and not first["loc"]:
            problem = f"should be an object with {', '.join(model.model_fields)}"
        raise InvalidSubmission(".".join(map(str, (*place, *first["loc"]))), problem) from None


@lru_cache(maxsize=1024)
def _misspelt(column: str) -> str | None:
    close = difflib.get_close_matches(column[:40].lower(), Submission.model_fields, 1, _TYPO_SIMILARITY)
    return close[0] if close else None
