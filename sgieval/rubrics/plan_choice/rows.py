"""SciPIvot's runs, joined to their questions, as the fields of a Submission."""

from collections.abc import Mapping
from typing import Any

from sgieval.rubrics.fields import unpacked
from sgieval.rubrics.rows.columns import own_fields, response_field
from sgieval.rubrics.rows.messages import replied

SETTINGS = ("engine", "effort", "condition", "stage")
"""What tells one model's runs apart."""

COLUMNS = frozenset({"reference_answer", "order", "choice", *SETTINGS})


def recognises(row: Mapping[str, Any]) -> bool:
    options = unpacked(row.get("options"))
    has_plans = isinstance(options, Mapping) and options.keys() == {"A", "B"} and row.get("answer") is None
    return row.get("reference_answer") is not None and (has_plans or row.get("rubric") == "plan_choice")


def to_fields(row: Mapping[str, Any]) -> dict[str, Any]:
    reference = {"answer": row["reference_answer"], "order": row.get("order") or "ab"}
    if row.get("options") is not None:
        reference["options"] = unpacked(row["options"])
    said = {name: replied(reply) for name, reply in response_field(row, ("response", "choice")).items()}
    return {"rubric": "plan_choice", **own_fields(row, SETTINGS), **said, "reference": reference}
