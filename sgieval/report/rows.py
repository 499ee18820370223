"""Each grade as a line of a report's table, and as what that line opens to."""

from collections.abc import Iterator
from typing import Any

from sgieval.limits import MAX_REPORT_DETAIL_CHARS, MAX_REPORT_ROWS
from sgieval.report.summary import model_of
from sgieval.report.tables import Row
from sgieval.schemas import Grade, decider_of
from sgieval.wording import shorten

_NAME_CHARS, _WHY_CHARS, _TEXT_CHARS = 100, 200, 8000
_DETAILS = {"extracted", "error", "criteria", "trace", "diagram", "metrics", "official"}


class Rows:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self._seen = self._detailed = self._chars = 0

    def add(self, grade: Grade) -> None:
        self._seen += 1
        if len(self.rows) == MAX_REPORT_ROWS:
            return
        details = None
        if self._chars < MAX_REPORT_DETAIL_CHARS:
            details = self._clipped(grade.model_dump(mode="json", include=_DETAILS, exclude_defaults=True))
            self._detailed += 1
        self.rows.append(
            Row(
                id=shorten(grade.id or "", _NAME_CHARS),
                model=shorten(model_of(grade), _NAME_CHARS),
                rubric=shorten(grade.rubric or "", _NAME_CHARS),
                discipline=shorten(str(grade.metadata.get("discipline") or ""), _NAME_CHARS),
                status=grade.status,
                decided_by="" if grade.score is None else decider_of(grade.criteria),
                score=grade.score,
                flags=grade.flags,
                why=why(grade),
                details=details,
            )
        )

    def notes(self) -> Iterator[str]:
        if len(self.rows) < self._seen:
            yield f"The table has the first {len(self.rows):,} submissions. The figures are of all."
        if self._detailed < len(self.rows):
            yield f"Only the first {self._detailed:,} submissions open to their evidence."

    def _clipped(self, value: Any) -> Any:
        self._chars += 16  # About what its key takes.
        if isinstance(value, dict):
            return {key: self._clipped(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._clipped, value))
        if isinstance(value, str):
            self._chars += len(value := shorten(value, _TEXT_CHARS))
        return value


def why(grade: Grade) -> str:
    return shorten(" ".join(_reason(grade)[: 2 * _WHY_CHARS].split()), _WHY_CHARS)


def _reason(grade: Grade) -> str:
    """The failure, or else the reason of the criterion that did worst."""
    if grade.error:
        return grade.error.message
    counting = [criterion for criterion in grade.criteria if criterion.counts]
    worst = min(counting, key=lambda each: -1 if each.score is None else each.score, default=None)
    if worst is None:
        return ""
    return f"{worst.name}: {worst.rationale}" if len(counting) > 1 else worst.rationale
