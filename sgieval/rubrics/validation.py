"""Checking a value against a model, with a message that names the place."""

import difflib
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from sgieval.errors import InvalidSubmission
from sgieval.rubrics.rubric import Case, Rubric
from sgieval.schemas import Submission

ModelT = TypeVar("ModelT", bound=BaseModel)

_EXPECTED = {
    "float_parsing": "a plain number with a point, such as 0.5",
    "int_parsing": "a whole number",
    "list_type": "a list (in YAML, each item after a plain - and a space)",
}


def validate(model: type[ModelT], value: object, *place: str | int) -> ModelT:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        # A misspelt name is the cause of the field that is then missing.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        problem = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if first["type"] == "missing":
            problem = "is missing"
        elif first["input"] is None and first["type"].endswith("_type"):
            problem = "is empty"
        elif first["type"] in _EXPECTED and isinstance(first["input"], str):
            problem = f"should be {_EXPECTED[first['type']]}, not {first['input']!r:.60}"
        elif first["type"] == "too_long" and isinstance(first["input"], str):
            problem = f"is longer than {first['ctx']['max_length']:,} characters"
        elif first["type"] == "extra_forbidden" and len(first["loc"]) == 1:
            close = difflib.get_close_matches(str(first["loc"][0])[:40], model.model_fields, 1)
            problem = f"is unknown.{f' Did you mean {close[0]!r}?' if close else ''}"
            problem += f" This takes: {', '.join(model.model_fields) or 'nothing'}"
        elif first["type"] == "model_type" and not first["loc"]:
            problem = f"should be an object with {', '.join(model.model_fields)}"
        raise InvalidSubmission(path(*place, *first["loc"]), problem) from None


def path(*place: str | int) -> str:
    return ".".join(map(str, place))


def to_case(
    submission: Submission, rubric: Rubric[Any, Any], *, has_judge: bool, can_search: bool
) -> Case[Any, Any]:
    reference = submission.reference
    if reference is None:
        try:
            rubric.reference.model_validate(reference := {})
        except ValidationError:
            problem = "is missing or empty. In a file where it has another name, pass --map reference=COLUMN"
            raise InvalidSubmission("reference", problem) from None
    return Case(
        submission=submission,
        reference=validate(rubric.reference, reference, "reference"),
        params=validate(rubric.params, submission.params, "params"),
        has_judge=has_judge,
        can_search=can_search,
    )
