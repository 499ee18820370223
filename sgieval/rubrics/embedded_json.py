"""Finding JSON, whole or broken, in what a model wrote."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from sgieval.json_text import DECODER
from sgieval.text import encodable

_OBJECT_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[{}]')
_VALUE = re.compile(
    r"""(?:"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'|\[([^][]*+)]|(\{[^{}]*+})|((?:[^,}\n"]|,(?=\d))++))""",
    re.DOTALL,
)


def last_value(text: str, key: str) -> tuple[str, int] | None:
    """The last value of a key in a reply's JSON, whole or broken, and its end. A number stays as written."""
    opening = re.compile(rf"""(?i)(?:(["']){key}\1|{{\s{{0,9}}{key})\s{{0,9}}:\s*""")
    if not (found := deque(opening.finditer(text), maxlen=1)):
        return None
    value = _VALUE.match(text, found[0].end())
    if not value:
        return None
    with suppress(ValueError):
        if value[1] is not None:
            return encodable(DECODER.decode(value[0])), value.end()
    return value[value.lastindex or 0].strip(), value.end()


def objects_in(text: str) -> Iterator[tuple[int, int]]:
    """The outermost spans in braces. The last may lack its closing brace."""
    position = 0
    while (start := text.find("{", position)) >= 0:
        depth, position = 0, len(text)
        for token in _OBJECT_TOKEN.finditer(text, start):
            depth += (token[0] == "{") - (token[0] == "}")
            if depth == 0:
                position = token.end()
                break
        yield start, position
