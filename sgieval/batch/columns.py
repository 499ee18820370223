"""From a file's row to a submission: column names, the command's options, and attachments by path."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Protocol

from sgieval.batch.csv_rows import column_name
from sgieval.batch.sources import Source
from sgieval.errors import InvalidSubmission, SetupError
from sgieval.limits import MAX_ROW_BYTES
from sgieval.rubrics import sgi_rows
from sgieval.rubrics.catalog import Outline
from sgieval.rubrics.code_tests import rows as code_rows
from sgieval.rubrics.fields import read_literal
from sgieval.rubrics.healthbench import rows as healthbench_rows
from sgieval.rubrics.intake import to_fields
from sgieval.rubrics.written.files import is_rubric_file, read_rubric_file, read_rubric_option
from sgieval.schemas import Submission

FIELDS = frozenset(
    {*Submission.model_fields, *sgi_rows.COLUMNS, *code_rows.COLUMNS, *healthbench_rows.COLUMNS, "model"}
)
NESTED = ("reference", "params", "metadata", "logged")
"""The fields whose keys can be columns of their own, such as `metadata.model`."""

# An object, or a list of quoted strings. An unquoted "[2, 4]" is an interval, not two alternatives.
_STRUCTURED = re.compile(r"""\{\s*(?:["'][^\n]*?["']\s*:|\}$)|\[\s*["'{]""")
_name = lru_cache(maxsize=4096)(column_name)


class Offer(Protocol):
    """The rubrics of this process, or of a server."""

    def names(self) -> list[str]: ...

    def outline(self, rubric: str | Mapping[str, Any]) -> Outline: ...


@dataclass(frozen=True, kw_only=True)
class Columns:
    catalog: Offer
    rubric: str | dict[str, Any] | None = None
    model: str | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    """For a field, the column that holds it."""
    params: Mapping[str, object] = field(default_factory=dict)

    @cached_property
    def known(self) -> frozenset[str]:
        return FIELDS | {_name(column) for column in self.mapping.values()}

    def submission(self, row: object, source: Source) -> object:
        if not isinstance(row, dict):
            return row
        row = by_field(row, self.mapping)
        if self.rubric:
            row["rubric"] = self.rubric
        elif isinstance(named := row.get("rubric"), str) and is_rubric_file(named):
            row["rubric"] = read_rubric_file(source.folder / named.replace("\\", "/"))
        model = source.model if sgi_rows.sgi_task(row) else None
        fields = to_fields(row)
        if (self.model or model) and isinstance(metadata := fields.get("metadata", {}), dict):
            fields["metadata"] = {**metadata, "model": self.model or metadata.get("model") or model}
        if (
            self.params
            and isinstance(fields.get("rubric"), str | dict)
            and isinstance(own := fields.get("params", {}), dict)
        ):
            taken = self.catalog.outline(fields["rubric"]).params
            fields["params"] = own | {name: value for name, value in self.params.items() if name in taken}
        if listed := fields.get("attachments"):
            listed = listed if isinstance(listed, list) else [listed]
            fields["attachments"] = [_load(item, number, source.folder) for number, item in enumerate(listed)]
        return fields


def by_field(row: dict[str, Any], mapping: Mapping[str, str]) -> dict[str, Any]:
    """The row with its columns as people name them, and its cells as tables hold them, made into fields."""
    named = {_name(column): value for column, value in row.items()}
    named |= {column: row[column] for column in row.keys() & FIELDS}
    for target, column in mapping.items():
        try:
            named[target] = _look_up(row, column)
        except LookupError:
            problem = f"there is no column {column!r}. The row has: {', '.join(row):.300}"
            raise InvalidSubmission(target, problem) from None
    for name in (*NESTED, "attachments", "rubric"):
        if isinstance(cell := named.get(name), str) and _STRUCTURED.match(cell):
            named[name] = read_literal(cell)
    for column in [column for column in named if "." in column]:
        name, _, key = column.partition(".")
        if name in NESTED and (value := named.pop(column)) is not None:
            outer = named.get(name) or {}
            named[name] = {**outer, key: value} if isinstance(outer, dict) else outer
    return named


def read_options(
    catalog: Offer, *, rubric: str | None, model: str | None, mapping: list[str], params: list[str]
) -> Columns:
    """The command's options, checked before any row is read."""
    fields, options = _pairs("--map", mapping), _pairs("--param", params)
    for name in fields:
        if name not in FIELDS and name.partition(".")[0] not in NESTED:
            raise SetupError(
                f"--map: {name!r} is not a field. Use one of: {', '.join(Submission.model_fields)}"
            )
    chosen = read_rubric_option(rubric) if rubric else None
    if chosen or options:
        rubrics = map(catalog.outline, [chosen] if chosen else catalog.names())
        known = {name for each in rubrics for name in each.params}
        if unknown := options.keys() - known:
            raise SetupError(f"--param: {min(unknown)!r} is unknown. Use one of: {', '.join(sorted(known))}")
    chosen = catalog.outline(chosen).name if isinstance(chosen, str) else chosen
    return Columns(catalog=catalog, rubric=chosen, model=model, mapping=fields, params=options)


def _pairs(option: str, texts: list[str]) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts]
    for name, _, value in pairs:
        if not name or not value:
            raise SetupError(f"{option} takes two names joined by =, not {name or value!r}.")
    return {_name(name): value.strip() for name, _, value in pairs}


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


def _load(attachment: object, number: int, folder: Path) -> object:
    if isinstance(attachment, str):
        attachment = {"path": attachment}
    if not isinstance(attachment, dict):
        return attachment
    attachment = {key: value for key, value in attachment.items() if value is not None}
    if isinstance(attachment.get("path"), str):
        path = folder / attachment.pop("path").replace("\\", "/")
        try:
            if not path.is_file():
                raise OSError(0, "there is no such file")
            if path.stat().st_size > MAX_ROW_BYTES:
                raise OSError(0, f"it is larger than {MAX_ROW_BYTES // 2**20} MiB")
            attachment = {"name": path.name, **attachment, "data": path.read_bytes()}
        except OSError as error:
            problem = f"cannot read {path!s:.300}: {error.strerror}"
            raise InvalidSubmission(f"attachments.{number}.path", problem) from None
    if isinstance(attachment.get("data"), bytes):
        attachment["data"] = base64.b64encode(attachment["data"]).decode()
    return attachment
