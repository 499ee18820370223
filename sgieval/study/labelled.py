"""Rows with a label, which is taken off before they are graded."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from sgieval.batch.cells import by_field
from sgieval.batch.columns import Columns
from sgieval.batch.sources import Source
from sgieval.errors import InvalidSubmission, Outage
from sgieval.rubrics.rows.intake import to_submission
from sgieval.schemas import Submission

_WORDS = {
    **dict.fromkeys(["true", "yes", "y", "correct", "right", "pass"], 1.0),
    **dict.fromkeys(["false", "no", "n", "incorrect", "wrong", "fail"], 0.0),
}


@dataclass(frozen=True, kw_only=True)
class Labelled:
    submission: Submission
    label: float
    line: int


def read_labelled(source: Source, columns: Columns) -> Iterator[Labelled | str]:
    """Each row, or why it cannot be used."""
    for line, row, _ in columns.rows(source):
        try:
            if isinstance(row, InvalidSubmission):
                raise row
            submission = to_submission(columns.submission(row, source))
            metadata = dict(submission.metadata)
            beside = by_field(row, {}).get("label") if isinstance(row, dict) else None
            label = _label(metadata.pop("label", beside))
        except (InvalidSubmission, Outage) as error:
            yield f"{source}, line {line}: {error}."
        else:
            yield Labelled(
                submission=submission.model_copy(update={"metadata": metadata}), label=label, line=line
            )


def _label(cell: object) -> float:
    if cell is None:
        raise InvalidSubmission(
            "metadata.label", "is missing. If it has another name, pass --map metadata.label=COLUMN"
        )
    text = str(cell).strip().lower()
    try:
        if math.isfinite(label := _WORDS[text] if text in _WORDS else float(text)):
            return label
    except ValueError:
        pass
    raise InvalidSubmission(
        "metadata.label", f"should be true, false or a number such as 0.5, not {str(cell)[:40]!r}"
    )
