"""From a row as it arrives to a Submission."""

import difflib
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

from sgieval.errors import InvalidSubmission
from sgieval.json_text import as_json
from sgieval.rubrics.code_tests import rows as code_rows
from sgieval.rubrics.data_analysis import rows as gym_rows
from sgieval.rubrics.healthbench import rows as healthbench_rows
from sgieval.rubrics.hle import rows as hle_rows
from sgieval.rubrics.plan_choice import rows as scipivot_rows
from sgieval.rubrics.registry import rubric_names
from sgieval.rubrics.sgi_bench import rows as sgi_rows
from sgieval.rubrics.validation import validate
from sgieval.rubrics.written.files import read_rubric_file
from sgieval.schemas import Submission


class Format(Protocol):
    """A module that reads one benchmark's rows."""

    COLUMNS: frozenset[str]

    def recognises(self, row: Mapping[str, Any]) -> bool: ...

    def to_fields(self, row: Mapping[str, Any]) -> dict[str, Any]: ...


# SciPIvot's rows have `options` too, so they come before SGI-Bench's.
_FORMATS: tuple[Format, ...] = (code_rows, healthbench_rows, scipivot_rows, sgi_rows, gym_rows, hle_rows)

COLUMNS = frozenset({*Submission.model_fields, "model"}).union(*(each.COLUMNS for each in _FORMATS))

_TYPO_SIMILARITY = 0.86
"""Catches "parms" and "refrence", and lets "question_id" and "response_ms" through."""
_STRAY_PARAM = re.compile(r"(?i)param(?:eter)?s?\.(\w+)|(?:params?_)?tolerance")
_REQUIRED = {
    "rubric": "is missing. Add it or, for a file, pass --rubric. Use one of: {rubrics}. "
    "If the questions are in another file, pass it as --references",
    "response": "is missing. In a file where it has another name, pass --map response=COLUMN",
}


def reader_of(row: Mapping[str, Any]) -> Callable[[Mapping[str, Any]], dict[str, Any]] | None:
    """What makes fields of this row, if it is in a benchmark's own format."""
    if row.get("reference") is not None:
        return None
    return next((each.to_fields for each in _FORMATS if each.recognises(row)), None)


def to_fields(row: object) -> dict[str, Any]:
    """A Submission's fields, from a row in our format or a benchmark's. Other columns are left out."""
    if not isinstance(row, Mapping):
        raise InvalidSubmission(
            None, f"a submission is an object with a rubric and a response, not {row!r:.40}"
        )
    if read := reader_of(row):
        fields = read(row)
    else:
        known = Submission.model_fields
        fields = {
            name: row[name]
            for name in known
            if row.get(name) is not None or (name == "response" and name in row)
        }
        check_spelling(row)
        _check_is_one_row(row)
    if isinstance(row.get("model"), str) and isinstance(metadata := fields.get("metadata", {}), dict):
        fields["metadata"] = {"model": row["model"], **metadata}
    return fields


def to_submission(row: object) -> Submission:
    fields = dict(row) if isinstance(row, Submission) else to_fields(row)
    for name, problem in _REQUIRED.items():
        if name not in fields:
            raise InvalidSubmission(name, problem.format(rubrics=", ".join(rubric_names())))
    attachments = fields.get("attachments")
    for number, attachment in enumerate(attachments if isinstance(attachments, list) else ()):
        if isinstance(attachment, Mapping) and "path" in attachment:
            problem = "a path works only in a file given to `sgieval grade`. Send a name and base64 data"
            raise InvalidSubmission(f"attachments.{number}.path", problem)
    if isinstance(fields["rubric"], Path):  # JSON has no such type, so a request cannot name a file.
        fields["rubric"] = read_rubric_file(fields["rubric"])
    return validate(Submission, {name: as_json(value, name) for name, value in fields.items()})


def check_spelling(row: Mapping[str, Any]) -> None:
    for column in row.keys() - Submission.model_fields.keys():
        if (meant := _misspelt(str(column))) and meant not in row:
            raise InvalidSubmission(str(column), f"is not a field. Did you mean {meant!r}?")
        if (option := _STRAY_PARAM.fullmatch(str(column))) and row[column] is not None:
            name, params = option[1] or "tolerance", row.get("params")
            if not (isinstance(params, Mapping) and name in params):
                problem = f"would be ignored. Put it in params or, in a file, name its column params.{name}"
                raise InvalidSubmission(str(column), problem)


def _check_is_one_row(row: Mapping[str, Any]) -> None:
    response = row.get("response")
    is_table = isinstance(response, Mapping) and "0" in response
    if "response" not in row:
        firsts = [row.get("0"), *(value[0] for value in row.values() if isinstance(value, list) and value)]
        is_table = any(isinstance(first, Mapping) and "response" in first for first in firsts)
    if is_table or ({"columns", "data"} <= row.keys() and response is None):
        problem = (
            'it holds many rows in one object. Save one object a row, as pandas does with orient="records"'
        )
        raise InvalidSubmission(None, problem)


@lru_cache(maxsize=1024)
def _misspelt(column: str) -> str | None:
    close = difflib.get_close_matches(column[:40].lower(), Submission.model_fields, 1, _TYPO_SIMILARITY)
    return close[0] if close else None
