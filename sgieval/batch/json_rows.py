"""Rows from JSON lines, a JSON array, or objects one after another, without holding the whole file."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import TextIO

from sgieval.errors import InvalidSubmission
from sgieval.json_text import DECODER, check_decoded, check_shape, not_json, read_json
from sgieval.limits import MAX_ROW_BYTES

Rows = Iterator[tuple[int, object]]
"""Each row with its line. A row that cannot be read is an InvalidSubmission."""

REMARKS = ("```", "//", "#")
"""Lines that start so are a comment, or a fence left from a chat."""

_CHUNK = 2**18
_SLACK_CHARS = 10
_BLANK = " \t\r\n\ufeff\x1a\xa0"
_BETWEEN_ROWS = re.compile(r"(?>(?:[\s,\ufeff\x1a]++|```\w*+(?!\Z)|(?://|#)[^\n]*\n)*)")
"""Atomic, since before Python 3.11.5 a possessive group keeps the part of its last try that matched."""
_NO_ROW_YET = re.compile(r"(?:(?://|#)[^\n]{0,10000}|/|`+\w{0,20})?\Z")
"""What has been read ends here, or in a comment or a fence."""
_FIRST_KEY = re.compile(r'\{\s*"[^"\n]{0,100}"')
_LIKELY_ROW = r'(?:\}\s*,|\n)\s*(?=\{\s*"(?i:idx?|rubric|question|response|reference)")'


def too_large(most: int = MAX_ROW_BYTES) -> InvalidSubmission:
    return InvalidSubmission(None, f"the row is larger than {most // 2**20} MiB")


def lines_of(stream: TextIO, head: str, most: int) -> Iterator[str]:
    """`head` is what has been read already. Of a line past `most`, only enough is kept to show that it is."""
    head += "" if head.endswith("\n") else stream.readline(most + 1)
    for line in chain(io.StringIO(head), iter(lambda: stream.readline(most + 1), "")):
        yield line
        while len(line) > most and not line.endswith("\n"):
            line = stream.readline(most + 1)


def json_lines(stream: TextIO, head: str, most: int) -> Rows:
    for number, line in enumerate(lines_of(stream, head, most), 1):
        if len(line) > most:
            yield number, too_large(most)
        elif (text := line.strip(_BLANK)) and not text.startswith(REMARKS):
            try:
                yield number, read_json(text.removesuffix(","))
            except InvalidSubmission as error:
                yield number, error


class JsonDocument:
    """An array, or indented objects. After a broken row it picks up at the next one that starts alike."""

    def __init__(self, stream: TextIO, head: str, most: int) -> None:
        self._stream, self._text, self._most = stream, head, most
        self._at, self._line = 0, 1
        self._stream_has_more = True

    def __iter__(self) -> Rows:
        in_array = False
        while gap := self._skip_gap():
            first = self._text[self._at]
            if first == "[]"[in_array]:
                in_array = not in_array
                self._advance(self._at + 1)
                continue
            line = self._line
            row, go_on = self._row(gap)
            yield line, row
            if not go_on:
                return
        if in_array:
            yield (
                self._line,
                InvalidSubmission(None, "the file ends before its closing ], so rows may be missing"),
            )

    def _skip_gap(self) -> str:
        """Move to the next value. Returns what came before it and its first character; nothing at the end."""
        gap = ""
        while True:
            between = _BETWEEN_ROWS.match(self._text, self._at)
            assert between
            gap = (gap + between[0])[-200:]
            self._advance(between.end())
            if not _NO_ROW_YET.match(self._text, self._at):
                return gap + self._text[self._at]
            if not self._read():
                return ""

    def _row(self, gap: str) -> tuple[object, bool]:
        """The next row, and whether the place of the one after is known."""
        while True:
            try:
                row, end = DECODER.raw_decode(self._text, self._at)
            except (ValueError, RecursionError) as error:
                if following := self._following_row(gap, error):
                    self._advance(following)
                    return not_json(error), True
                try:
                    self._check_size(self._text[self._at :])
                except InvalidSubmission as excess:
                    return InvalidSubmission(
                        None, f"{excess}. It may be broken, and the rest is unread"
                    ), False
                if not self._read():
                    return InvalidSubmission(None, f"{not_json(error)}. No row was read after it"), False
            else:
                source = self._text[self._at : end]
                self._advance(end)
                try:
                    check_decoded(source)
                    self._check_size(source)
                except InvalidSubmission as error:
                    return error, True
                return row, True

    def _check_size(self, row: str) -> None:
        if len(row) > self._most:
            raise too_large(self._most)
        if self._most <= MAX_ROW_BYTES:  # A larger limit is for a whole file in one object.
            check_shape(row)

    def _following_row(self, gap: str, error: Exception) -> int | None:
        """Where the next row starts, if this one is broken and not just cut by the end of the chunk."""
        is_syntax = isinstance(error, json.JSONDecodeError)
        fault = getattr(error, "pos", self._at)
        cut_by_chunk = is_syntax and (len(self._text) - fault < 10 or str(error).startswith("Unterminated"))
        if cut_by_chunk and self._stream_has_more:
            return None
        if "\n" in gap:
            found = self._text.find(gap[gap.rindex("\n") : -1] + "{", self._at)
            if found >= 0 or self._stream_has_more:
                return found if found >= 0 else None
        key = _FIRST_KEY.match(self._text, self._at)
        alike = key[0] if key else "{"
        # A lost quotation mark moves the fault to just inside the next row.
        start = max(self._at + 1, fault - len(alike) - _SLACK_CHARS)
        likely = re.compile(f"(?={re.escape(alike)})|{_LIKELY_ROW}").search(self._text, start)
        return likely.end() if likely else None

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read(self) -> bool:
        """Double what is held, so that a long row is parsed few times. False if the end was known."""
        had_more = self._stream_has_more
        more = self._stream.read(max(_CHUNK, len(self._text) - self._at)) if had_more else ""
        self._text, self._at, self._stream_has_more = self._text[self._at :] + more, 0, bool(more)
        return had_more
