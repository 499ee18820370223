"""InfiniteScienceGym's results, joined to their questions, as the fields of a Submission."""

import re
from collections.abc import Mapping
from typing import Any

from sgieval.rubrics.fields import unpacked
from sgieval.rubrics.rows.columns import own_fields
from sgieval.rubrics.rows.messages import replied, turns

COLUMNS = frozenset({"has_answer"})

_VARIABLE = re.compile(r"\{(\w+)\}")


def recognises(row: Mapping[str, Any]) -> bool:
    gold = unpacked(row.get("answer"))
    is_flat = row.get("has_answer") is not None and row.get("rubric") in (None, "data_analysis")
    return is_flat or (isinstance(gold, Mapping) and "has_answer" in gold)


def to_fields(row: Mapping[str, Any]) -> dict[str, Any]:
    fields = {"rubric": "data_analysis", **own_fields(row, ("scope",))}
    if isinstance(question := fields.get("question"), Mapping):
        # Many seeds have the very same question, about other data.
        seed, has_seed, _ = str(row.get("id")).partition(".")
        fields["question"] = f"Repository {seed}: " * bool(has_seed) + _filled_in(question)
    if "response" in row or row.get("status") == "error":
        fields["response"] = _reply(row.get("response"))
    gold = unpacked(row.get("answer"))
    if not isinstance(gold, Mapping):
        gold = {name: row[name] for name in ("answer", "has_answer", "_type") if name in row}
    return {**fields, "reference": gold}


def _filled_in(question: Mapping[str, Any]) -> str:
    text, variables = str(question.get("question", "")), question.get("variables")
    unused = dict(variables) if isinstance(variables, Mapping) else {}
    # Each is filled in once, so that a short row cannot grow into a long one.
    return _VARIABLE.sub(
        lambda slot: str(unused.pop(slot[0], None) or unused.pop(slot[1], None) or slot[0]), text
    )


def _reply(saved: object) -> str | None:
    """The harness saves the provider's whole reply, tool calls and all."""
    if isinstance(saved, Mapping) and "output" in saved and "answer" not in saved:
        saved = saved["output"]
        if isinstance(saved, list) and all(isinstance(item, Mapping) and "type" in item for item in saved):
            saved = [item for item in saved if turns(item)]
    return replied(saved)
