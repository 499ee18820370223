"""From a written rubric to a Rubric."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pydantic import RootModel, create_model

from sgieval.errors import InvalidSubmission
from sgieval.limits import MAX_RUBRIC_BYTES
from sgieval.rubrics.registry import find_rubric
from sgieval.rubrics.rubric import Params, Rubric
from sgieval.rubrics.tool_params import ToolParams
from sgieval.rubrics.validation import validate
from sgieval.rubrics.written.measuring import Scheme, measure
from sgieval.rubrics.written.spec import Called, read_spec
from sgieval.tools.memo import digest

SCORING_VERSION = "1"
"""Raised whenever a written rubric could give another result. It is part of each one's version."""


class Anything(RootModel[Any]):
    """Any text or object. The judge is shown it."""


def written_rubric(written: Mapping[str, Any]) -> Rubric[Any, Any]:
    text = json.dumps(written, ensure_ascii=False, default=str)
    if len(text) > MAX_RUBRIC_BYTES:
        raise InvalidSubmission("rubric", f"is larger than {MAX_RUBRIC_BYTES // 2**20} MiB")
    return _compile(text)


@lru_cache(maxsize=128)
def _compile(text: str) -> Rubric[Any, Any]:
    heading, criteria = read_spec(json.loads(text))
    called = {place: _check(each, place) for place, each in criteria.items() if isinstance(each, Called)}
    extended = criteria.get("rubric.extends")
    scheme = Scheme(
        criteria=list(criteria.values()),
        extended=extended if isinstance(extended, Called) else None,
        guidance=heading.guidance,
        pass_mark=heading.pass_mark,
    )
    # What it says is hashed into its version, so that an edit redoes stored grades with no one's help.
    said = [{name: getattr(each, name) for name in sorted(each.model_fields_set)} for each in scheme.criteria]
    versions = [SCORING_VERSION, *(rubric.version for rubric in called.values())]
    content = digest([said, bool(extended), heading.guidance, heading.pass_mark, versions])
    parent = called.get("rubric.extends")
    return Rubric(
        name=heading.name,
        version=f"{heading.version}+{content[:8]}",
        summary=" ".join(heading.description.split())
        or f"Weighs {', '.join(each.name for each in scheme.criteria):.200}.",
        reference=Anything,
        params=_with_tools(parent.params) if parent else ToolParams,
        example=parent.example if parent else {"question": "The task.", "response": "What the model wrote."},
        measure=lambda case: measure(scheme, case),
    )


def _check(criterion: Called, place: str) -> Rubric[Any, Any]:
    try:
        rubric = find_rubric(criterion.rubric)
    except InvalidSubmission as error:
        raise InvalidSubmission(
            place if place.endswith("extends") else f"{place}.rubric", error.problem
        ) from None
    if "panel" in criterion.params:
        raise InvalidSubmission(f"{place}.params.panel", "is set for a whole submission, in its own params")
    validate(rubric.params, criterion.params, place, "params")
    if criterion.reference is not None:
        validate(rubric.reference, criterion.reference, place, "reference")
    return rubric


def _with_tools(params: type[Params]) -> type[Params]:
    if issubclass(ToolParams, params):
        return ToolParams
    return (
        params
        if issubclass(params, ToolParams)
        else create_model(params.__name__, __base__=(params, ToolParams))
    )


def is_written(version: str | None) -> bool:
    """Whether a Grade with this `rubric_version` is from a written rubric."""
    return bool(re.search(r"\+[0-9a-f]{8}$", version or ""))
