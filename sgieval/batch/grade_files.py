"""Reading back the grades that a run wrote."""

from collections.abc import Iterator

from sgieval.batch.sources import Source
from sgieval.errors import InvalidSubmission, LaterFormat
from sgieval.json_text import as_json
from sgieval.rubrics.validation import validate
from sgieval.schemas import Grade


def read_grades(source: Source) -> Iterator[Grade | str]:
    """Each Grade, or what is wrong with its line."""
    for line, row, _ in source.rows(Grade.model_fields):
        place = f"{source}, line {line}"
        if isinstance(row, dict) and isinstance(layout := row.get("format"), int) and layout > 1:
            raise LaterFormat(f"{place} is in a later format. Upgrade sgieval.")
        try:
            if isinstance(row, InvalidSubmission):
                raise row
            if isinstance(row, dict) and "provenance" not in row:
                raise InvalidSubmission(None, "it is no grade. `sgieval grade` makes grades of submissions")
            yield validate(Grade, as_json(row, "it"))
        except InvalidSubmission as error:
            yield f"{place}: {error}."
