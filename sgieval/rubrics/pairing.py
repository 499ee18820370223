"""A row from a task that stands in one place, and a response to it that stands in another."""

from collections.abc import Mapping
from typing import Any

from sgieval.rubrics import sgi_rows
from sgieval.rubrics.fields import response_field
from sgieval.rubrics.intake import reader_of
from sgieval.rubrics.plan_choice.rows import SETTINGS
from sgieval.schemas import Submission

_RESPONSES = ("response", "model_answer", "completion", "generation", "solution", "choice")

RESPONSE_COLUMNS = frozenset(
    {*_RESPONSES, *sgi_rows.ANSWERED, "model", "finish_reason", "logged", "status", "order", *SETTINGS}
)
"""A task may come from another model's log, or with a worked solution. Neither is this response."""

_REFERENCES = ("reference", "answer", "target", "ground_truth", "gold", "label", "solution")
"""What datasets call their reference."""


def paired(
    task: Mapping[str, Any], given: Mapping[str, Any], *, default_rubric: str | None
) -> dict[str, Any]:
    """`given` has the response. It can choose the rubric and add options, and cannot change the reference."""
    row = {name: given[name] for name in ("question", "attachments") if name in given}
    row |= {name: cell for name, cell in task.items() if name not in RESPONSE_COLUMNS and cell is not None}
    row |= {name: cell for name, cell in given.items() if name in RESPONSE_COLUMNS}
    if "answer" in given and given.keys().isdisjoint([*_RESPONSES, *sgi_rows.ANSWERED]):
        row["response"] = given["answer"]
    for name in ("rubric", "params", "metadata"):
        if own := given.get(name):
            merges = name != "rubric" and isinstance(own, Mapping) and isinstance(row.get(name), Mapping)
            row[name] = {**row[name], **own} if merges else own
    if reader_of(row):
        return row
    fields = {name: row[name] for name in (*Submission.model_fields, "model") if name in row}
    reference = next((cell for name in _REFERENCES if (cell := task.get(name)) is not None), None)
    return {"rubric": default_rubric, **response_field(row, _RESPONSES), **fields, "reference": reference}
