"""HealthBench-style rows, as the fields of a Submission."""

from collections.abc import Mapping
from typing import Any

from sgieval.rubrics.fields import unpacked
from sgieval.rubrics.rows.columns import response_field
from sgieval.rubrics.rows.messages import turns

_RESPONSES = ("response", "completion")
_KEPT = ("id", "attachments", "params", "finish_reason", "metadata")

COLUMNS = frozenset({"prompt", "prompt_id", "rubrics", "example_tags", *_RESPONSES})


def recognises(row: Mapping[str, Any]) -> bool:
    return isinstance(unpacked(row.get("rubrics")), list)


def to_fields(row: Mapping[str, Any]) -> dict[str, Any]:
    prompt = row.get("prompt") or row.get("question") or ""
    said = turns(unpacked(prompt))
    question = "\n\n".join(f"{role}: {text}" for role, text in said) if said else prompt
    fields = {"id": row.get("prompt_id"), "question": question, **response_field(row, _RESPONSES)}
    if said := turns(unpacked(fields.get("response"))):
        fields["response"] = said[-1][1]
    fields |= {name: row[name] for name in _KEPT if row.get(name) is not None}
    if row.get("example_tags") and isinstance(metadata := fields.get("metadata", {}), dict):
        fields["metadata"] = {"example_tags": unpacked(row["example_tags"]), **metadata}
    return {**fields, "rubric": row.get("rubric") or "healthbench", "reference": unpacked(row["rubrics"])}
