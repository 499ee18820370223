"""From a file's row to a submission: the command's options, the row's task, and attachments by path."""

import base64
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from sgieval.batch.cells import NESTED, by_field, has_column
from sgieval.batch.csv_rows import column_name
from sgieval.batch.keyed import ID_COLUMNS, identified_rows
from sgieval.batch.references import References, Task
from sgieval.batch.sources import Source
from sgieval.errors import InvalidSubmission, SetupError
from sgieval.limits import MAX_ROW_BYTES
from sgieval.rubrics.catalog import Outline
from sgieval.rubrics.hle import rows as hle_rows
from sgieval.rubrics.rows.intake import COLUMNS, check_spelling, reader_of, to_fields
from sgieval.rubrics.rows.joining import RESPONSE_COLUMNS, paired
from sgieval.rubrics.sgi_bench import rows as sgi_rows
from sgieval.rubrics.written.files import is_rubric_file, read_rubric_file, read_rubric_option
from sgieval.schemas import Submission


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
    references: References | None = None
    plain_rubric: str = hle_rows.RUBRIC
    """For a question that has only an `answer`."""

    @cached_property
    def known(self) -> frozenset[str]:
        return COLUMNS | {column_name(column) for column in self.mapping.values()}

    def rows(self, source: Source) -> Iterator[tuple[int, object, float]]:
        return identified_rows(source, self.known) if self.references else source.rows(self.known)

    def submission(self, row: object, source: Source) -> object:
        if not isinstance(row, dict):
            return row
        if not self.references:
            return self._fields(by_field(row, self.mapping), source.folder, source)
        task = self.references.find(row)
        joined = self._joined(task, row)
        is_the_tasks = any(task.row.get(name) for name in ("attachments", "images", "rubric"))
        fields = self._fields(joined, (task.source if is_the_tasks else source).folder, source)
        metadata = fields.get("metadata")
        self.references.mark(task, str(metadata.get("model") or "") if isinstance(metadata, dict) else "")
        return fields

    def unanswered(self) -> Iterator[tuple[Task, dict[str, Any]]]:
        """A row with no response for each missing answer that the benchmark counts as wrong."""
        if not self.references:
            return
        for model, ids in self.references.missing():
            for task in map(self.references.task, ids):
                with suppress(InvalidSubmission):
                    row = self._joined(task, {"response": None, "model": model or None}, is_absent=True)
                    fields = self._fields(row, task.source.folder, task.source)
                    if fields.get("rubric") == hle_rows.RUBRIC:
                        yield task, fields

    def _joined(self, task: Task, row: dict[str, Any], *, is_absent: bool = False) -> dict[str, Any]:
        """A mapped column is looked for in the task first, unless it is mapped to a part of the response."""
        pairs = {name: column for name, column in self.mapping.items() if name not in ID_COLUMNS}
        of_task = {
            name: column
            for name, column in pairs.items()
            if name not in RESPONSE_COLUMNS and has_column(task.row, column)
        }
        of_row = {} if is_absent else {name: column for name, column in pairs.items() if name not in of_task}
        given = by_field(row, of_row) | ({"rubric": self.rubric} if self.rubric else {})
        check_spelling(given)
        asked = {**by_field(task.row, of_task), "id": task.id}
        is_exam = asked.get("reference") is None and asked.get("answer") is not None
        return paired(asked, given, default_rubric=self.plain_rubric if is_exam else None)

    def _fields(self, row: dict[str, Any], folder: Path, source: Source) -> dict[str, Any]:
        """`folder` is where the row's paths start."""
        if self.rubric:
            row["rubric"] = self.rubric
        elif isinstance(named := row.get("rubric"), str) and is_rubric_file(named):
            row["rubric"] = read_rubric_file(folder / named.replace("\\", "/"))
        model = source.model if reader_of(row) is sgi_rows.to_fields else None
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
            fields["attachments"] = [_load(item, number, folder) for number, item in enumerate(listed)]
        return fields


def read_options(
    catalog: Offer,
    *,
    rubric: str | None,
    model: str | None,
    mapping: list[str],
    params: list[str],
    references: list[str],
) -> Columns:
    """The command's options, checked before any row is read."""
    fields, options = _pairs("--map", mapping), _pairs("--param", params)
    fields = {"metadata.label" if name == "label" else name: column for name, column in fields.items()}
    for name in fields:
        if name not in COLUMNS and name.partition(".")[0] not in NESTED:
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
    columns = Columns(catalog=catalog, rubric=chosen, model=model, mapping=fields, params=options)
    if not references:
        return columns
    return replace(
        columns, references=References(references, columns.known, fields.get("id") or fields.get("idx"))
    )


def _pairs(option: str, texts: list[str]) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts]
    for name, _, value in pairs:
        if not name or not value:
            raise SetupError(f"{option} takes two names joined by =, not {name or value!r}.")
    return {column_name(name): value.strip() for name, _, value in pairs}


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
