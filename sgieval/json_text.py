"""JSON as Python and pandas really write it, and values made fit to be written as strict JSON."""

import json
import math
import re
from collections.abc import Callable, Mapping
from itertools import accumulate
from typing import Any

from pydantic import BaseModel

from sgieval.errors import InvalidSubmission
from sgieval.limits import MAX_NESTING, MAX_VALUES
from sgieval.text import encodable


class _RepeatedKey(ValueError):
    pass


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    made = dict(pairs)
    if len(made) < len(pairs):
        for key, value in pairs:
            if made[key] is not value and made[key] != value:
                raise _RepeatedKey(key)
    return made


DECODER = json.JSONDecoder(
    strict=False,
    object_pairs_hook=_object,
    parse_constant=lambda _: None,
    parse_float=lambda text: number if math.isfinite(number := float(text)) else text,
)
"""It takes raw tabs in strings, and NaN for a missing value. A number too large for a float stays text."""

_UNDECODED = re.compile("[\udc80-\udcff]")
_NO_BRACKET = re.compile(r"[^\[\]{}]+")
_STEPS = {"[": 1, "{": 1, "]": -1, "}": -1}
_OUTER_LEVELS = 2
"""A field's levels are counted from the field, and it may lie in a column of a row."""
_PIECE_CHARS = 2**16
_TOO_MANY_DIGITS = 10**4300
"""Python neither writes nor reads such an integer."""


class Shape:
    """Refuses JSON that is too deep or has too many values, from pieces of its text, before it is parsed."""

    def __init__(self) -> None:
        self._depth = self._values = 0
        self._in_string = False
        self._escape = ""

    def feed(self, piece: str) -> None:
        text = (self._escape + piece).replace("\\\\", "").replace('\\"', "")
        parts = text.split('"')
        bare = "".join(parts[self._in_string :: 2])
        self._in_string ^= len(parts) % 2 == 0
        self._escape = "\\" * text.endswith("\\")
        self._values += sum(map(bare.count, ",[{"))
        depths = list(accumulate(map(_STEPS.__getitem__, _NO_BRACKET.sub("", bare)), initial=self._depth))
        self._depth = depths[-1]
        if max(depths) > MAX_NESTING + _OUTER_LEVELS:
            raise not_json(RecursionError())
        if self._values > MAX_VALUES:
            raise InvalidSubmission(None, f"it holds more than {MAX_VALUES:,} values. Attach data as a file")


def check_shape(text: str) -> None:
    if len(text) > MAX_VALUES:
        shape = Shape()
        for start in range(0, len(text), _PIECE_CHARS):
            shape.feed(text[start : start + _PIECE_CHARS])


def read_json(text: str) -> object:
    check_decoded(text)
    check_shape(text)
    try:
        return DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise not_json(error) from None


def read_if_json(text: str) -> object:
    """The text itself, if it is not JSON at all."""
    check_shape(text)
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError:
        return text
    except (ValueError, RecursionError) as error:
        raise not_json(error) from None


def not_json(error: ValueError | RecursionError) -> InvalidSubmission:
    if isinstance(error, RecursionError):
        return InvalidSubmission(None, f"it is nested more than {MAX_NESTING} levels deep")
    if isinstance(error, _RepeatedKey):
        return InvalidSubmission(
            None, f"it gives {error.args[0]!r:.60} twice, with different values. Keep one"
        )
    if isinstance(error, json.JSONDecodeError):
        near = error.doc[max(0, error.pos - 20) : error.pos + 20].strip()
        return InvalidSubmission(
            None, f"it is not valid JSON: {error.msg.removesuffix(' at')}, near {near!r}"
        )
    return InvalidSubmission(None, "it holds a number with too many digits. Put it in quotes")


def check_decoded(text: str) -> None:
    """Refuse text, read with `surrogateescape`, that held bytes of another encoding."""
    if not text.isascii() and _UNDECODED.search(text):
        raise InvalidSubmission(None, "it is not UTF-8 text. Save the file as UTF-8")


def as_json(value: Any, field: str, depth: int = 0) -> Any:
    """A value that can be written as strict JSON in UTF-8, or a refusal if it is nested too deep."""
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, int) and abs(value) >= _TOO_MANY_DIGITS:
        raise InvalidSubmission(field, "holds a number with too many digits. Give it as text")
    if value is None or isinstance(value, int | BaseModel):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if depth == MAX_NESTING:
        raise InvalidSubmission(field, f"is nested more than {MAX_NESTING} levels deep")
    if isinstance(value, Mapping):
        return {as_json(str(key), field): as_json(item, field, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item, field, depth + 1) for item in value]
    unpack: Callable[[], Any] | None = getattr(value, "tolist", None)  # NumPy's arrays and scalars.
    return as_json(unpack(), field, depth + 1) if unpack else str(value)
