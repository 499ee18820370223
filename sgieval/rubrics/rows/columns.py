"""The columns that the readers of all benchmarks' rows treat alike."""

from collections.abc import Mapping, Sequence
from typing import Any

_OWN = ("id", "rubric", "question", "attachments", "params", "finish_reason", "metadata")


def response_field(row: Mapping[str, Any], columns: Sequence[str]) -> dict[str, Any]:
    """The first of the columns that is not null. A null response is no answer; an absent one is invalid."""
    present = [row[column] for column in columns if column in row]
    return {"response": next((value for value in present if value is not None), None)} if present else {}


def own_fields(row: Mapping[str, Any], described_by: Sequence[str] = ()) -> dict[str, Any]:
    """The Submission's fields that a benchmark's row has too. `described_by` columns join the metadata."""
    fields = {name: row[name] for name in _OWN if row.get(name) is not None}
    described = {column: row[column] for column in described_by if row.get(column) is not None}
    if described and isinstance(metadata := fields.get("metadata", {}), dict):
        fields["metadata"] = described | metadata
    return fields
