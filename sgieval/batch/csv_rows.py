"""Rows from a table as spreadsheets save it: any usual separator, and perhaps a title above the header."""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any, TextIO

from sgieval.batch.json_rows import Rows, lines_of, too_large
from sgieval.errors import InvalidSubmission
from sgieval.json_text import check_decoded
from sgieval.limits import MAX_ROW_BYTES, MAX_VALUES
from sgieval.rubrics.values.units import read_unit

_SEPARATORS = ",;\t|"
HEADER_LINES = 30
_NAME_CHARS = 200
_READINGS = 10
"""Of each line, on average. Past that, one that a broken record ran into is read as a record by itself."""
_DECIMAL_COMMA = re.compile(
    r"([-+−]?(?:\d{1,3}(?:\.\d{3})+|\d+)),(\d+)((?:[eE][-+]?\d+)?(?: ?%| [^\s,]{1,20})?)"
)
"""One number, and perhaps its unit."""


def column_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip('\ufeff \t\xa0"').lower())


def is_header(line: str, known: Collection[str]) -> bool:
    """Whether this line alone shows that a table starts."""
    return line.startswith("sep=") or any(_is_enough(_split(line, each, known)) for each in _SEPARATORS)


def _split(line: str, separator: str, known: Collection[str]) -> set[str]:
    return _names(line[:10_000].strip().split(separator), known)


def _names(cells: list[str], known: Collection[str]) -> set[str]:
    return {name for cell in cells if len(cell) < _NAME_CHARS and (name := column_name(cell)) in known}


def _is_enough(names: set[str]) -> bool:
    """A note above the table may say that the rubric is `answer`."""
    return len(names) > 1 and names != {"rubric", "answer"}


def csv_rows(stream: TextIO, head: str, known: Collection[str]) -> Rows:
    """The header is the first early line with two `known` column names, or else with one."""
    csv.field_size_limit(MAX_ROW_BYTES)
    lines = lines_of(stream, head, MAX_ROW_BYTES)
    early = list(islice(lines, HEADER_LINES))
    names, place, separator = max(
        (
            (_split(line, each, known), place, each)
            for place, line in enumerate(early)
            for each in _SEPARATORS
        ),
        key=lambda found: (_is_enough(found[0]), bool(found[0]), -found[1], len(found[0])),
    )
    if not names:
        first = next((line.strip() for line in early if line.strip()), "")
        problem = (
            f"it is not JSON, and none of its columns has the name of a field. It starts {first[:200]!r}. "
            "Name them question, response and reference, or give `sgieval grade` --map response=COLUMN"
        )
        yield 1, InvalidSubmission(None, problem)
        return
    header: list[str] = []
    for line, cells in _records(chain(early[place:], lines), separator, place + 1):
        try:
            if isinstance(cells, InvalidSubmission):
                raise cells
            if not header or _is_new_header(cells, header, known):
                header = []
                header = _header(cells, known)
            elif not _is_filler(cells):
                yield line, _row(header, cells, separator, known)
        except InvalidSubmission as error:
            yield (
                line,
                error if header else InvalidSubmission(error.field, f"{error.problem}. The rest is unread"),
            )
        if not header:
            return


def _records(
    lines: Iterator[str], separator: str, line: int
) -> Iterator[tuple[int, list[str] | InvalidSubmission]]:
    """Each record with its first line. The lines that a broken one ran into are read again."""
    again: deque[str] = deque()
    taken: list[str] = []
    spare = 0

    def feed() -> Iterator[str]:
        nonlocal spare
        while spare >= 0 or not (again and taken):
            spare += -1 if again else _READINGS
            if not (text := again.popleft() if again else next(lines, "")):
                return
            taken.append(text)
            if len(text) > MAX_ROW_BYTES:
                raise too_large()
            if text.count(separator) > MAX_VALUES:
                raise InvalidSubmission(None, f"it holds more than {MAX_VALUES:,} values")
            yield text

    while True:
        taken.clear()
        try:
            cells = next(csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True))
        except StopIteration:
            return
        except InvalidSubmission as error:
            yield line, error
        except csv.Error as error:
            problem = 'its quotation marks do not pair up, or text follows one. Inside quotes, write " as ""'
            if "field limit" in str(error):
                problem = f"a cell is larger than {MAX_ROW_BYTES // 2**20} MiB, or {problem}"
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            yield line, InvalidSubmission(None, problem)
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


def _is_new_header(cells: list[str], header: list[str], known: Collection[str]) -> bool:
    """As where two exports were joined, or under a row of group titles."""
    names = _names(cells, known) - {"answer"}
    is_same = len(cells) == len(header) and all(map(str.__eq__, map(column_name, cells), header))
    has_values = any(len(cell) > _NAME_CHARS or cell[:1].isdigit() for cell in cells)
    return is_same or (not has_values and (len(names) > 2 or len(names.intersection(header)) > 1))


def _is_filler(cells: list[str]) -> bool:
    """An empty row, or a chat's fence."""
    return cells == ["```"] or not any(cell.strip().strip("\x1a") for cell in cells)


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
                row[name] = _with_point(cell, name, cells)
    return row


def _with_point(cell: str, column: str, beside: list[str]) -> str:
    """A spreadsheet parts cells with semicolons because its numbers have decimal commas."""
    if not (number := _DECIMAL_COMMA.fullmatch(cell)):
        return cell
    whole, decimals, rest = number.groups()
    word = rest.partition(" ")[2]
    as_list = re.compile(rf"(?<![\d.,]){re.escape(whole)}(?:, | and ){decimals}(?![.,]?\d)")
    if (word and not read_unit(f" {word}")[0]) or any(map(as_list.search, beside)):
        return cell  # A name such as 1,2 dichloroethane, or a list. The rubric sees that it could be either.
    if re.fullmatch(r"[-+−]?[1-9]\d{0,2}", whole) and len(decimals) == 3 and rest[:1] not in ("e", "E"):
        either = f"{whole}.{decimals} or {whole}{decimals}"
        raise InvalidSubmission(
            column, f"among semicolons, {whole},{decimals} may be {either}. Write one of those"
        )
    return f"{whole.replace('.', '')}.{decimals}{rest}"
