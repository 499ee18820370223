"""Rows from a table as spreadsheets save it: any usual separator, and perhaps a title above the header."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any, TextIO

from sgieval.batch.json_rows import Rows
from sgieval.errors import InvalidSubmission
from sgieval.json_text import check_decoded
from sgieval.limits import MAX_ROW_BYTES

_SEPARATORS = ",;\t|"
_HEADER_LINES = 30


def column_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip('\ufeff \t\xa0"').lower())


def csv_rows(stream: TextIO, head: str, known: Collection[str]) -> Rows:
    """The header is the early line that has the most of the `known` column names."""
    csv.field_size_limit(MAX_ROW_BYTES)
    head += "" if head.endswith("\n") else stream.readline()
    lines = chain((line + "\n" for line in head.removesuffix("\n").split("\n")), stream)
    early = list(islice(lines, _HEADER_LINES))
    hits, place, separator = max(
        (
            (
                len({column_name(cell) for cell in line[:10_000].strip().split(separator)} & {*known}),
                place,
                separator,
            )
            for place, line in enumerate(early)
            for separator in _SEPARATORS
        ),
        key=lambda candidate: candidate[0],
    )
    if not hits:
        problem = "it is not JSON, or a table with a response column. Try --map response=COLUMN"
        yield 1, InvalidSubmission(None, problem)
        return
    header: list[str] = []
    for line, cells in _records(chain(early[place:], lines), separator, place + 1):
        try:
            if cells is None:
                raise InvalidSubmission(
                    None, 'its quotation marks do not pair up. Inside quotes, write " as ""'
                )
            if not header:
                header = _header(cells)
            elif (
                any(cell.strip() for cell in cells)
                and [*map(column_name, cells)] != header
                and cells != ["```"]
            ):
                yield line, _row(header, cells, separator)
        except InvalidSubmission as error:
            yield line, error
        if not header:
            return


def _records(lines: Iterator[str], separator: str, line: int) -> Iterator[tuple[int, list[str] | None]]:
    """Each record with its first line. A broken one is None, and the lines it ran into are read again."""
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while text := again.popleft() if again else next(lines, ""):
            taken.append(text)
            yield text

    while True:
        taken.clear()
        try:
            cells = next(csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True))
        except StopIteration:
            return
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            yield line, None
            line += 1
        else:
            yield line, cells
            line += len(taken)


def _header(cells: list[str]) -> list[str]:
    header = [column_name(cell) for cell in cells]
    if twice := next((name for name in header if name and header.count(name) > 1), None):
        raise InvalidSubmission(twice, "the header has this column twice")
    return header


def _row(header: list[str], cells: list[str], separator: str) -> dict[str, Any]:
    check_decoded("".join(cells))
    if any(cell.strip() for cell in cells[len(header) :]):
        problem = f"it has {len(cells)} cells for {len(header)} columns. Quote text that holds {separator!r}"
        raise InvalidSubmission(None, problem)
    cells += [""] * (len(header) - len(cells))
    return {name: cell.strip() or None for name, cell in zip(header, cells, strict=False) if name}
