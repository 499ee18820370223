"""The questions of Humanity's Last Exam with their predictions, and X-Master's result rows."""

from collections.abc import Mapping
from typing import Any

from sgieval.rubrics.rows.columns import own_fields, response_field

RUBRIC = "hle"
COLUMNS = frozenset({"query", "gt", "answer_type"})


def recognises(row: Mapping[str, Any]) -> bool:
    is_marked = row.get("rubric") == RUBRIC or row.get("answer_type") in ("exactMatch", "multipleChoice")
    return (is_marked and row.get("answer") is not None) or None not in (row.get("query"), row.get("gt"))


def to_fields(row: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "rubric": RUBRIC,
        "question": row.get("query") or "",
        **own_fields(row, ("category", "answer_type")),
        **response_field(row, ("response", "solution")),
        "reference": row["answer"] if row.get("gt") is None else row["gt"],
    }
