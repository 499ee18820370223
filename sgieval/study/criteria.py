"""Stage 2: the judge drafts criteria for the request, as an ordinary rubric file."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, Field

from sgieval.judge.forms import object_schema
from sgieval.rubrics.fields import Filled, Lines
from sgieval.rubrics.registry import canonical
from sgieval.rubrics.validation import validate
from sgieval.rubrics.written.rubric import written_rubric
from sgieval.study.bank import Question
from sgieval.study.staff import Staff

_MAX_CRITERIA = 8
"""Each is a judge call for every response."""
_SAMPLES, _SAMPLE_CHARS = 4, 600


class _Criterion(BaseModel):
    name: Filled
    instruction: Filled
    weight: int = Field(default=1, ge=1, le=100)
    tools: Lines = []


class _Draft(BaseModel):
    name: Filled
    description: str = ""
    criteria: list[_Criterion] = Field(min_length=1, max_length=_MAX_CRITERIA)


def draft(request: str, questions: Sequence[Question], staff: Staff) -> dict[str, Any]:
    """What is not a valid rubric goes back to the judge, with the reason."""
    kits, tasks = staff.kits(), sorted({each.task for each in questions})

    def read(reply: dict[str, Any]) -> dict[str, Any]:
        drafted = validate(_Draft, reply)
        criteria = [
            {"name": each.name, "instruction": each.instruction, "scale": "0-10", "weight": each.weight}
            | ({"tools": tools} if (tools := [kit for kit in kits if kit in each.tools]) else {})
            for each in drafted.criteria
        ]
        rubric = {"name": canonical(drafted.name), "description": drafted.description, "criteria": criteria}
        written_rubric(rubric)
        return rubric

    text = {"type": "string"}
    tools = {"type": "array", "items": {**text, "enum": kits}, "maxItems": len(kits)}
    weight = {"type": "integer", "enum": [1, 2, 3]}
    criterion = object_schema({"name": text, "instruction": text, "weight": weight, "tools": tools})
    listed = {"type": "array", "items": criterion, "minItems": 1, "maxItems": _MAX_CRITERIA}
    exhibits = {
        "request": request,
        "tasks": "\n".join(f"{task}: {staff.summary_of(task)}" for task in tasks),
        "sample_questions": "\n\n".join(each.gist[:_SAMPLE_CHARS] for each in questions[:_SAMPLES]),
        "raters_tools": ", ".join(kits),
    }
    schema = object_schema({"name": text, "description": text, "criteria": listed})
    return staff.ask_judge("rubric", exhibits, schema, read, kits)


def apart_from(rubric: Mapping[str, Any], taken: Sequence[str]) -> dict[str, Any]:
    """Under a name that no other rubric has, or its grades would be averaged with theirs."""
    name = written_rubric(rubric).name
    others = {key: value for key, value in rubric.items() if key.lower() != "name"}
    return {"name": f"{name[:90]}_criteria" if canonical(name) in map(canonical, taken) else name, **others}
