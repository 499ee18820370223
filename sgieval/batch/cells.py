"""Columns as people name them, and cells as tables hold them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from sgieval.batch.csv_rows import column_name
from sgieval.errors import InvalidSubmission
from sgieval.json_text import read_if_json
from sgieval.rubrics.fields import read_literal
from sgieval.rubrics.rows.intake import COLUMNS

NESTED = ("reference", "params", "metadata", "logged")
"""The fields whose keys can be columns of their own, such as `metadata.model`."""

# An object, or a list of quoted strings. An unquoted "[2, 4]" is an interval, not two alternatives.
_STRUCTURED = re.compile(r"""\{\s*(?:["'“„‘][^\n]*?["'”“’]\s*:|\}$)|\[\s*["'“„‘{]""")
_name = lru_cache(maxsize=4096)(column_name)


def by_field(row: dict[str, Any], mapping: Mapping[str, str]) -> dict[str, Any]:
    """The row with its columns as people name them, and its cells as tables hold them, made into fields."""
    named: dict[str, Any] = {}
    for column, value in row.items():
        if named.get(name := _name(column)) is None:
            named[name] = value
        elif value not in (None, named[name]) and name in COLUMNS and name not in mapping:
            raise InvalidSubmission(
                name, f"is given twice, once as {column!r}, with different values. Keep one"
            )
    for target, column in mapping.items():
        try:
            named[target] = _look_up(row, column)
        except LookupError:
            problem = f"there is no column {column!r}. The row has: {', '.join(row):.300}"
            raise InvalidSubmission(target, problem) from None
    for name in (*NESTED, "attachments", "rubric"):
        if isinstance(cell := named.get(name), str):
            named[name] = structured(cell)
    for column in [column for column in named if "." in column]:
        name, _, key = column.partition(".")
        if name in NESTED and (value := named.pop(column)) is not None:
            outer = named.get(name) or {}
            if not isinstance(outer, dict):
                raise InvalidSubmission(column, f"is given beside a plain {name}. Leave one of them out")
            named[name] = {**outer, key: value}
    return named


def structured(cell: str) -> object:
    if not _STRUCTURED.match(cell):
        return cell
    value = read_if_json(cell)
    return read_literal(value) if isinstance(value, str) else value


def _look_up(row: dict[str, Any], column: str) -> object:
    """A column in any case, or a path into nested values such as `output.choices.0.text`."""
    if column in row:
        return row[column]
    if found := [value for name, value in row.items() if _name(name) == _name(column)]:
        return found[0]
    value: Any = row
    for key in column.split("."):
        if not isinstance(value, dict) and not (isinstance(value, list) and key.isdigit()):
            raise LookupError(column)
        value = value[key] if isinstance(value, dict) else value[int(key)]
    return value


def has_column(row: dict[str, Any], column: str) -> bool:
    try:
        _look_up(row, column)
    except LookupError:
        return False
    return True
