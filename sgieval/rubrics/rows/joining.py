"""A row from a task that stands in one place, and a response to it that stands in another."""

import re
from collections.abc import Mapping
from string import ascii_uppercase
from typing import Any

from sgieval.rubrics.answer.final import final_answer
from sgieval.rubrics.answer.marks import boxes, tags
from sgieval.rubrics.choice.check import labelled
from sgieval.rubrics.plan_choice.rows import SETTINGS
from sgieval.rubrics.rows.columns import response_field
from sgieval.rubrics.rows.intake import reader_of
from sgieval.rubrics.sgi_bench import rows as sgi_rows
from sgieval.schemas import Submission

_RESPONSES = ("response", "model_answer", "completion", "generation", "solution", "choice")

RESPONSE_COLUMNS = frozenset(
    {*_RESPONSES, *sgi_rows.ANSWERED, "model", "finish_reason", "logged", "status", "order", *SETTINGS}
)
"""A task may come from another model's log, or with a worked solution. Neither is this response."""

REFERENCE_COLUMNS = ("reference", "answer", "target", "ground_truth", "gold", "label", "solution")
"""What datasets call their reference."""

_BESIDE_AN_ANSWER = {"id", "idx", "answer", "model", "rubric"}
_RESULT = re.compile(r"(?m)^#### ")


def paired(
    task: Mapping[str, Any], given: Mapping[str, Any], *, default_rubric: str | None
) -> dict[str, Any]:
    """`given` has the response. It can choose the rubric and add options, and cannot change the reference."""
    row = {name: given[name] for name in ("question", "attachments") if name in given}
    row |= {name: cell for name, cell in task.items() if name not in RESPONSE_COLUMNS and cell is not None}
    row |= {name: cell for name, cell in given.items() if name in RESPONSE_COLUMNS} | _response(given)
    for name in ("rubric", "params", "metadata"):
        if own := given.get(name):
            merges = name != "rubric" and isinstance(own, Mapping) and isinstance(row.get(name), Mapping)
            row[name] = {**row[name], **own} if merges else own
    row |= _choices(row)
    if reader_of(row):
        return row
    fields = {name: row[name] for name in (*Submission.model_fields, "model") if name in row}
    fields["rubric"] = fields.get("rubric") or default_rubric
    if fields.get("reference") is None:
        reference = next((cell for name in REFERENCE_COLUMNS if (cell := task.get(name)) is not None), None)
        fields["reference"] = _result_of(reference) if fields["rubric"] in ("answer", "hle") else reference
    return fields


def _response(given: Mapping[str, Any]) -> dict[str, Any]:
    """Beside other columns, `answer` is more likely the dataset's own than the model's."""
    if not given.keys().isdisjoint([*_RESPONSES, *sgi_rows.ANSWERED]):
        return response_field(given, _RESPONSES)
    if "answer" in given and given.keys() <= _BESIDE_AN_ANSWER:
        return {"response": given["answer"]}
    return {"response": None} if given.get("error") else {}


def _choices(row: Mapping[str, Any]) -> dict[str, Any]:
    """MMLU's `answer` is a place in its `choices`, and no value to compare with."""
    choices, place = row.get("choices"), row.get("answer")
    if not isinstance(choices, list) or not isinstance(place, int) or row.get("reference") is not None:
        return {}
    if row.get("rubric") in ("answer", "hle") and 0 <= place < min(len(choices), len(ascii_uppercase)):
        question = "\n".join([str(row.get("question") or ""), *labelled(choices)])
        return {"question": question, "reference": [ascii_uppercase[place], choices[place]]}
    return {"options": choices}


def _result_of(reference: object) -> object:
    """MATH and GSM8K give a worked solution, which marks its result."""
    if isinstance(reference, str) and (boxes(reference) or tags(reference) or _RESULT.search(reference)):
        result = final_answer(reference)
        return result.text if result else reference
    return reference
