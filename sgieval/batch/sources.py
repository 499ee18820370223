"""A file of submissions, whatever its format, as a stream of rows."""

import io
import json
import os
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Self, TextIO

from sgieval.batch.csv_rows import HEADER_LINES, csv_rows, is_header
from sgieval.batch.json_rows import REMARKS, JsonDocument, Rows, json_lines
from sgieval.errors import InvalidSubmission, SetupError
from sgieval.limits import MAX_ROW_BYTES

_PARQUET = b"PAR1"
_HEAD_CHARS = 2**16
_OPEN_LINE = re.compile(r"(?:[^}\s]\s*,|[{[:])\s*\n\Z")
"""The end of a line that an object goes on from. A comma after a brace may only part two rows."""
_PARQUET_BATCH_ROWS = 32
"""Small, because a row may hold images."""
_OTHER_FORMATS = {
    _PARQUET: "Parquet. Send it with `sgieval grade FILE --server URL`",
    b"PK\x03\x04": "a spreadsheet or a zip archive. Save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "a spreadsheet. Save it as CSV",
    b"\x1f\x8b": "compressed. Unpack it, or pipe it in: zcat FILE | sgieval grade -",
}


@dataclass(frozen=True)
class Source:
    path: Path | None
    """None for standard input."""

    @classmethod
    def named(cls, name: str) -> Self:
        if name == "-":
            return cls(None)
        path = Path(name)
        try:
            if not path.is_fifo():  # Opening a pipe to test it would use it up.
                path.open("rb").close()
        except OSError as error:
            raise SetupError(f"Cannot read {name}: {error.strerror}.") from None
        return cls(path)

    def __str__(self) -> str:
        return str(self.path or "standard input")

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path()

    @property
    def model(self) -> str | None:
        """SGI-Bench names a log after the model and the disciplines: `gpt-4.1['all'].json`."""
        return re.sub(r"\[.*\]$", "", self.path.stem) or None if self.path else None

    @property
    def size(self) -> int | None:
        return self.path.stat().st_size if self.path and self.path.is_file() else None

    def is_at(self, path: Path) -> bool:
        """Whether this is that very file, by any link or redirection."""
        own = self.path.stat() if self.path else os.fstat(sys.stdin.fileno())
        return path.is_file() and os.path.samestat(own, path.stat())

    def rows(
        self, known_columns: Collection[str], most: int = MAX_ROW_BYTES
    ) -> Iterator[tuple[int, object, float]]:
        """Each row with its line and the share of the file read so far. The content tells the format."""
        size, suffix = self.size, self.path.suffix.lower() if self.path else ""
        with open(self.path or sys.stdin.fileno(), "rb", closefd=bool(self.path)) as binary:
            if binary.peek(4)[:4] == _PARQUET:
                yield from _parquet_rows(binary if size else io.BytesIO(binary.read()))
            else:
                for line, row in text_rows(binary, suffix, known_columns, most):
                    yield line, row, binary.tell() / size if size else 0


def text_rows(
    binary: io.BufferedReader, suffix: str, known_columns: Collection[str], most: int = MAX_ROW_BYTES
) -> Rows:
    """`suffix` is that of the file's name, and settles what its content leaves open. `most` limits a row."""
    start = binary.peek(4)[:4]
    if other := next((kind for mark, kind in _OTHER_FORMATS.items() if start.startswith(mark)), None):
        yield 1, InvalidSubmission(None, f"the file is {other}")
        return
    text = io.TextIOWrapper(binary, json.detect_encoding(start), errors="surrogateescape")
    line = 0
    try:
        for line, row in _decoded_rows(text, suffix, known_columns, most):
            yield line, row
    except UnicodeError:
        yield line + 1, InvalidSubmission(None, "the rest is not text. Save the file as UTF-8")


def _decoded_rows(stream: TextIO, suffix: str, known_columns: Collection[str], most: int) -> Rows:
    early, first = io.StringIO(newline=""), ""
    while (not first or first.startswith(REMARKS)) and (line := stream.readline(_HEAD_CHARS)):
        early.write(line)
        first = line.strip()
    head = early.getvalue()
    if not first:
        return iter(())
    if suffix in (".csv", ".tsv") or (first[0] not in "[{" and is_header(first, known_columns)):
        return csv_rows(stream, head, known_columns)
    if first[0] not in "[{":  # A title, or a broken row.
        for line in islice(iter(lambda: stream.readline(_HEAD_CHARS), ""), HEADER_LINES):
            head += line
            if line.startswith('{"'):
                return json_lines(stream, head, most)
            if is_header(line, known_columns):
                return csv_rows(stream, head, known_columns)
        if suffix not in (".json", ".jsonl", ".ndjson"):
            return csv_rows(stream, head, known_columns)
    spans_lines = first == "{" or (suffix == ".json" and first[0] == "{" and not first.endswith("}"))
    if not spans_lines and first[0] == "{" and _OPEN_LINE.search(head[-100:]):
        head += (second := stream.readline(_HEAD_CHARS))
        spans_lines = second.lstrip().startswith('"')  # Otherwise the first of many lines was cut short.
    is_array = first[0] == "[" and (suffix != ".jsonl" or re.match(r"\[\s*(?:$|[{\]])", first))
    return (
        iter(JsonDocument(stream, head, most)) if is_array or spans_lines else json_lines(stream, head, most)
    )


def _parquet_rows(binary: BinaryIO) -> Iterator[tuple[int, object, float]]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise SetupError("Reading Parquet needs an extra: pip install 'sgieval[parquet]'") from None

    number = 0
    try:
        table = pyarrow.parquet.ParquetFile(binary, pre_buffer=False)
        for batch in table.iter_batches(_PARQUET_BATCH_ROWS):
            for row in batch.to_pylist(maps_as_pydicts="lossy"):
                number += 1
                yield number, without_padding(row), number / table.metadata.num_rows
    except (pyarrow.ArrowException, OSError) as error:
        yield number + 1, InvalidSubmission(None, f"the Parquet file is broken from here on: {error}"), 1


def without_padding(row: Mapping[str, object]) -> dict[str, object]:
    """Parquet gives every row's struct the keys of all rows, with nulls."""
    return {
        name: {key: item for key, item in value.items() if item is not None}
        if isinstance(value, dict)
        else value
        for name, value in row.items()
    }
