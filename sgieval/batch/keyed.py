"""Where a row's id can stand: in a column, as its key in one JSON object, or as the name of its file."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from sgieval.batch.csv_rows import column_name
from sgieval.batch.sources import Source
from sgieval.limits import MAX_KEYED_BYTES, MAX_ROW_BYTES
from sgieval.text import encodable

ID_COLUMNS = ("idx", "id", "task_id", "prompt_id")

_SEED_AND_NAME = re.compile(r"\d+\.[^.]+\.json")
"""InfiniteScienceGym saves each result as a file of its own."""


def ids_of(row: Mapping[str, Any], column: str | None) -> Iterator[str]:
    """As text, so that the 7 of one file is the "7" or the 7.0 of another."""
    named = {column_name(name): cell for name, cell in row.items()}
    for name in [column_name(column)] if column and column_name(column) in named else ID_COLUMNS:
        cell = named.get(name)
        if isinstance(cell, float) and cell.is_integer():
            yield str(int(cell))
        elif isinstance(cell, str | int | float) and (text := str(cell).strip()):
            yield encodable(text)


def identified_rows(source: Source, known_columns: Collection[str]) -> Iterator[tuple[int, object, float]]:
    """As `Source.rows`, with each id in a column."""
    name = source.path.name if source.path else ""
    most = MAX_KEYED_BYTES if name.lower().endswith(".json") else MAX_ROW_BYTES
    for line, row, share in source.rows(known_columns, most):
        if isinstance(row, dict) and _is_keyed(row, known_columns):
            for key, value in row.items():
                own = value if isinstance(value, dict) else {"response": value}
                yield line, {**own, "id": key}, share
        elif isinstance(row, dict) and _SEED_AND_NAME.fullmatch(name) and not any(ids_of(row, None)):
            yield line, {**row, "id": name.removesuffix(".json")}, share
        else:
            yield line, row, share


def _is_keyed(row: Mapping[str, Any], known_columns: Collection[str]) -> bool:
    """Its keys are ids if none is a column's name, or if every value is a row that has a column."""
    if not any(column_name(key) in known_columns for key in row):
        return bool(row)
    return all(
        isinstance(value, dict) and not value.keys().isdisjoint(known_columns) for value in row.values()
    )
