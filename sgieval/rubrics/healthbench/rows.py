"""HealthBench-style rows, as the fields of a Submission."""

from collections.abc import Mapping
from typing import Any

from sgieval.rubrics.fields import unpacked
from sgieval.rubrics.rows.columns import own_fields, response_field
from sgieval.rubrics.rows.messages import replied, turns

_RESPONSES = ("response", "completion")

COLUMNS = frozenset({"prompt", "prompt_id", "rubrics", "example_tags", *_RESPONSES})


def recognises(row: Mapping[str, Any]) -> bool:
    return isinstance(unpacked(row.get("rubrics")), list)


def to_fields(row: Mapping[str, Any]) -> dict[str, Any]:
    prompt = row.get("prompt") or row.get("question") or ""
    said = turns(unpacked(prompt))
    question = "\n\n".join(f"{role}: {text}" for role, text in said) if said else prompt
    tagged = {**row, "question": question, "example_tags": unpacked(row.get("example_tags") or None)}
    fields = {"id": row.get("prompt_id"), **own_fields(tagged, ["example_tags"])}
    fields |= response_field(row, _RESPONSES)
    if turns(reply := unpacked(fields.get("response"))):
        fields["response"] = replied(reply)
    return {**fields, "rubric": row.get("rubric") or "healthbench", "reference": unpacked(row["rubrics"])}
