"""Rows in SGI-Bench's own format, as the fields of a Submission."""

import base64
import io
import re
from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any

from sgieval.errors import InvalidSubmission
from sgieval.rubrics.fields import unpacked
from sgieval.rubrics.rows.columns import own_fields, response_field
from sgieval.rubrics.sgi_bench.official import PARSED

_RESPONSES = ("model_answer_with_thinking", "generated_idea_text", "model_answer", "response")
_LOGGED = ("model_answer", PARSED, "generated_data")
_METADATA = ("discipline", "direction", "type", "function_type", "image_type")
_IDEA_COLUMNS = (
    "core_idea keywords implementation_steps implementation_order related_work related_work_test "
    "existing_solutions challenge limitation motivation task_objective data evaluation_metrics "
    "expected_outcome"
).split()
_REFERENCES = {
    "idea_generation": {name: name for name in _IDEA_COLUMNS},
    "experimental_reasoning": {"options": "options", "answer": "answer", "steps": "steps"},
    "wet_experiment": {"protocol": "answer", "action_pool": "action_pool"},
    "dry_experiment": {name: name for name in ("incomplete_main_code", "incomplete_functions", "tests")},
    "deep_research": {"answer": "answer", "steps": "steps"},
}
_PROTOCOL_STEP = re.compile(r"= ?<[^<>\n]{1,200}>\(")
_MARKS = {
    "options": "experimental_reasoning",
    "incomplete_main_code": "dry_experiment",
    "core_idea": "idea_generation",
}

ANSWERED = frozenset({*_RESPONSES, *_LOGGED})
"""The columns that the answer step adds."""

COLUMNS = frozenset(
    {
        "idx",
        "answer",
        "steps",
        "action_pool",
        "images",
        *_MARKS,
        *ANSWERED,
        *_METADATA,
        *_IDEA_COLUMNS,
    }
)


def recognises(row: Mapping[str, Any]) -> bool:
    return _task(row) is not None


def _task(row: Mapping[str, Any]) -> str | None:
    """The task to which a row belongs, if it is in SGI-Bench's format."""
    # Where several tasks were saved as one table, the other tasks' columns are null.
    for column, task in _MARKS.items():
        if row.get(column) is not None:
            return task
    if row.get("action_pool") is not None or _PROTOCOL_STEP.search(str(row.get("answer"))):
        return "wet_experiment"
    named = row.get("rubric")
    if isinstance(named, str) and named in _REFERENCES and "answer" in row:
        return named
    if named in ("idea_generation", "novelty") and any(row.get(column) for column in _IDEA_COLUMNS):
        return "idea_generation"
    return "deep_research" if row.get("steps") is not None else None


def to_fields(row: Mapping[str, Any]) -> dict[str, Any]:
    task = _task(row)
    assert task
    rubric = row.get("rubric") or task
    fields = {"id": row.get("idx"), **own_fields(row, _METADATA), **response_field(row, _RESPONSES)}
    if rubric == "answer":
        fields["reference"] = row.get("answer")
    else:
        task = rubric if isinstance(rubric, str) and rubric in _REFERENCES else task
        columns = _REFERENCES[task]
        fields["reference"] = {name: row[column] for name, column in columns.items() if column in row}
    if task == "dry_experiment" and rubric != "answer":
        fields["reference"].setdefault("tests", _unit_tests(row))
    if images := _images(row.get("images")):
        fields["attachments"] = [_attachment(image, number) for number, image in enumerate(images, 1)]
    logged = row.get("logged") or {}
    if isinstance(logged, Mapping):
        logged = {**{column: row[column] for column in _LOGGED if column in row}, **logged}
    return {**fields, "rubric": rubric, "logged": logged}


def _unit_tests(row: Mapping[str, Any]) -> list[dict[str, Any]]:
    numbers = takewhile(lambda number: f"unit_test_{number}_output" in row, count())
    return [
        {"setup": row.get(f"unit_test_{n}_data") or "", "output": row[f"unit_test_{n}_output"]}
        for n in numbers
    ]


def _images(cell: object) -> list[object]:
    images = unpacked(cell)
    return images if isinstance(images, list) else [images] if images else []


def _attachment(image: object, number: int) -> dict[str, Any]:
    """An image as Hugging Face stores it, as a data URL, or as a path."""
    name = f"image_{number}"
    if isinstance(image, dict):
        image = image.get("bytes") or image.get("path")
    if save := getattr(image, "save", None):  # `datasets` hands over Pillow's images.
        save(buffer := io.BytesIO(), "JPEG" if getattr(image, "format", None) == "JPEG" else "PNG")
        image = buffer.getvalue()
    if isinstance(image, bytes):
        return {"name": name, "data": base64.b64encode(image).decode()}
    if not isinstance(image, str):
        raise InvalidSubmission("images", "each should be a path, a data URL or the image's bytes")
    return (
        {"name": name, "data": image} if image.startswith("data:") or len(image) > 4096 else {"path": image}
    )
