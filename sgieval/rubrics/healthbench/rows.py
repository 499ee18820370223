"""HealthBench-style rows, as the fields of a Submission."""

from collections.abc import Mapping
from typing import Any

from sgieval.rubrics.fields import response_field, unpacked

_RESPONSES = ("response", "completion")
_KEPT = ("id", "attachments", "params", "finish_reason", "metadata")

COLUMNS = frozenset({"prompt", "prompt_id", "rubrics", "example_tags", *_RESPONSES})


def is_healthbench_row(row: Mapping[str, Any]) -> bool:
    return isinstance(unpacked(row.get("rubrics")), list) and row.get("reference") is None


def from_healthbench_row(row: Mapping[str, Any]) -> dict[str, Any]:
    prompt = row.get("prompt") or row.get("question") or ""
    turns = _turns(prompt)
    question = "\n\n".join(f"{role}: {text}" for role, text in turns) if turns else prompt
    fields = {"id": row.get("prompt_id"), "question": question, **response_field(row, _RESPONSES)}
    if turns := _turns(fields.get("response")):
        fields["response"] = turns[-1][1]
    fields |= {name: row[name] for name in _KEPT if row.get(name) is not None}
    if row.get("example_tags") and isinstance(metadata := fields.get("metadata", {}), dict):
        fields["metadata"] = {"example_tags": unpacked(row["example_tags"]), **metadata}
    return {**fields, "rubric": row.get("rubric") or "healthbench", "reference": unpacked(row["rubrics"])}


def _turns(value: object) -> list[tuple[str, str]]:
    """The role and text of each message, if this is a conversation."""
    value = unpacked(value)
    messages: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(each, dict) and {"role", "content"} <= each.keys() for each in messages):
        return []
    return [(each["role"], _text(each["content"])) for each in messages]


def _text(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(str(part.get("text", "") if isinstance(part, dict) else part) for part in content)
    return "" if content is None else str(content)
