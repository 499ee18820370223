"""Rows from a table as spreadsheets save it: any usual separator, and perhaps a title above the header."""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any, TextIO

from sgieval.batch.json_rows import Rows
from sgieval.errors import InvalidSubmission
from sgieval.json_text import check_decoded
from sgieval.limits import MAX_ROW_BYTES

_SEPARATORS = ",;\t|"
_HEADER_LINES = 30
_DECIMAL_COMMA = re.compile(
    r"([-+−]?(?:\d{1,3}(?:\.\d{3})+|\d+)),(\d+)((?:[eE][-+]?\d+)?(?: ?%| [^\s,]{1,20})?)"
)
"""One number, and perhaps its unit."""


def column_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip('\ufeff \t\xa0"').lower())


def is_header(line: str, known: Collection[str]) -> bool:
    """Whether this line alone shows that a table starts."""
    return line.startswith("sep=") or any(_hits(line, separator, known) > 1 for separator in _SEPARATORS)


def _hits(line: str, separator: str, known: Collection[str]) -> int:
    return sum(
        name in known for name in {column_name(cell) for cell in line[:10_000].strip().split(separator)}
    )


def csv_rows(stream: TextIO, head: str, known: Collection[str]) -> Rows:
    """The header is the early line that has the most of the `known` column names."""
    csv.field_size_limit(MAX_ROW_BYTES)
    head += "" if head.endswith("\n") else stream.readline()
    lines = chain((line + "\n" for line in head.removesuffix("\n").split("\n")), stream)
    early = list(islice(lines, _HEADER_LINES))
    hits, place, separator = max(
        ((_hits(line, each, known), place, each) for place, line in enumerate(early) for each in _SEPARATORS),
        key=lambda candidate: candidate[0],
    )
    if not hits:
        problem = "it is not JSON, or a table with a response column. Try --map response=COLUMN"
        yield 1, InvalidSubmission(None, problem)
        return
    header: list[str] = []
    for line, cells in _records(chain(early[place:], lines), separator, place + 1):
        try:
            if isinstance(cells, InvalidSubmission):
                raise cells
            if not header:
                header = _header(cells, known)
            elif not _is_filler(cells, header):
                yield line, _row(header, cells, separator, known)
        except InvalidSubmission as error:
            yield line, error
        if not header:
            return


def _records(
    lines: Iterator[str], separator: str, line: int
) -> Iterator[tuple[int, list[str] | InvalidSubmission]]:
    """Each record with its first line. The lines that a broken one ran into are read again."""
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
        except csv.Error as error:
            problem = 'its quotation marks do not pair up. Inside quotes, write " as ""'
            if "field limit" in str(error):
                problem = f"a cell is larger than {MAX_ROW_BYTES // 2**20} MiB, or {problem}"
            again.extendleft(reversed(taken[1:]))
            yield line, InvalidSubmission(None, problem)
            line += 1
        else:
            yield line, cells
            line += len(taken)


def _header(cells: list[str], known: Collection[str]) -> list[str]:
    header = [column_name(cell) for cell in cells]
    if twice := next((name for name, count in Counter(header).items() if name and count > 1), None):
        raise InvalidSubmission(twice, "the header has this column twice")
    if not any(name in known for name in header):
        raise InvalidSubmission(
            None, "each line is one quoted cell. Split it into columns, and save it again"
        )
    return header


def _is_filler(cells: list[str], header: list[str]) -> bool:
    """An empty row, a chat's fence, or the header again."""
    is_header = len(cells) == len(header) and all(map(str.__eq__, map(column_name, cells), header))
    return is_header or cells == ["```"] or not any(cell.strip().strip("\x1a") for cell in cells)


def _row(header: list[str], cells: list[str], separator: str, known: Collection[str]) -> dict[str, Any]:
    """A short row lacks its last columns. Were they empty, one that was cut would count as no answer."""
    check_decoded("".join(cells))
    if any(cell.strip() for cell in cells[len(header) :]):
        problem = f"it has {len(cells)} cells for {len(header)} columns. Quote text that holds {separator!r}"
        raise InvalidSubmission(None, problem)
    row = {name: cell.strip() or None for name, cell in zip(header, cells, strict=False) if name}
    if separator == ";":
        for name, cell in row.items():
            if cell and name.partition(".")[0] in known and not name.startswith(("id", "metadata")):
                row[name] = _with_point(cell, name)
    return row


def _with_point(cell: str, column: str) -> str:
    """A spreadsheet parts cells with semicolons because its numbers have decimal commas."""
    if not (number := _DECIMAL_COMMA.fullmatch(cell)):
        return cell
    whole, decimals, rest = number.groups()
    if re.fullmatch(r"[-+−]?[1-9]\d{0,2}", whole) and len(decimals) == 3 and rest[:1] not in ("e", "E"):
        either = f"{whole}.{decimals} or {whole}{decimals}"
        raise InvalidSubmission(
            column, f"among semicolons, {whole},{decimals} may be {either}. Write one of those"
        )
    return f"{whole.replace('.', '')}.{decimals}{rest}"
