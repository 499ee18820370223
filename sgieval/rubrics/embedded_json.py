"""Finding JSON, whole or broken, in what a model wrote."""

import re
from collections import deque
from collections.abc import Iterator

from sgieval.json_text import DECODER
from sgieval.text import encodable

_OBJECT_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[{}]')
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"', re.DOTALL)
_STRING_OR_REST = re.compile(_STRING.pattern + "?", re.DOTALL)
"""One that is never closed is taken whole, or each quote in it would start another scan."""
# Early releases of Python 3.11 mismatch a possessive group that holds a lookaround, so those are atomic.
_VALUE = re.compile(
    rf"""({_STRING.pattern})|'((?:[^'\\]|\\.)*+)'|\[([^][]*+)]|(\{{[^{{}}]*+}})"""
    r"""|(?![\[{])((?>(?:\{[^{}]*+}|[^,}\n"]|,(?= ?-?\d))+))""",
    re.DOTALL,
)
_MEMBERS = rf'(?:{_STRING.pattern}|[^"{{}}])'
_REST_OF_OBJECT = re.compile(rf"(?>(?:{_MEMBERS}|(?<=[\s:\[,])\{{(?>{_MEMBERS}*)}})*)}}", re.DOTALL)
_LATEX = re.compile(
    r"""\\\\|\\(?=[bf][a-z]|(?:nabla|neq|nu|rho|rm|right\w*|theta|tanh?|tau|tfrac|times|text\w*|tilde|to)"""
    r"""(?![a-z])|[^"'/bfnrtu]|u(?![0-9a-fA-F]{4}))"""
)


def last_values(text: str, key: str, count: int) -> Iterator[tuple[int, int, str]]:
    """The start, end and value of a key's last uses in JSON, whole or broken. A number stays as written."""
    opening = re.compile(rf"""(?i)(?:(["']){key}\1|{{\s{{0,9}}{key})\s{{0,9}}:\s*""")
    for found in deque(opening.finditer(text), maxlen=count):
        if value := _VALUE.match(text, found.end()):
            written = value[value.lastindex or 0]
            if value[1] or value[3]:
                written = _STRING_OR_REST.sub(_decoded, written)
            yield found.start(), value.end(), written.strip()


def _decoded(string: re.Match[str]) -> str:
    try:
        return encodable(DECODER.decode(with_latex_escaped(string[0])))
    except ValueError:
        return string[0].strip('"')


def with_latex_escaped(text: str) -> str:
    """Doubles each backslash that the model should have. JSON would read \\times as a tab."""
    return _LATEX.sub(r"\\\\", text)


def after_object(text: str, position: int) -> str:
    """What follows the object in which a value ends at this position."""
    rest = _REST_OF_OBJECT.match(text, position)
    return text[rest.end() if rest else position :]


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
