"""One row of JSON, from a file or a request, as Python and pandas really write it."""

import json
import re

from sgieval.errors import InvalidSubmission
from sgieval.limits import MAX_NESTING

DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
"""It takes raw tabs in strings, and NaN for a missing value."""

_UNDECODED = re.compile("[\udc80-\udcff]")


def read_json(text: str) -> object:
    check_decoded(text)
    try:
        return DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise not_json(error) from None


def not_json(error: ValueError | RecursionError) -> InvalidSubmission:
    if isinstance(error, RecursionError):
        return InvalidSubmission(None, f"it is nested more than {MAX_NESTING} levels deep")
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
