"""The arguments of one step: `key=value` pairs parted by commas or lines, up to the closing bracket."""

import re

_TOKEN = re.compile(
    r'''(?P<string>"""[^"]*"""|"(?:[^"\\\n]|\\.)*+"|(?<![\w)\]])'[^'\n]*+')'''
    r"|(?P<comment>(?<![^\s,(\"])(?:#(?!\d)|//)[^\n]*)"
    r"|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<separator>[,;\n])"
    r"""|\\.|[^"'#/\\()\[\]{},;\n]+|.""",
    re.DOTALL,
)
_KEY = re.compile(r"""[-* ]{0,3}["']?([^\W\d][\w -]{0,80})["']?(?:\s{0,20}=(?!=)|:(?=[\s"']))""")
_USUAL_KEY, _USUAL_VALUE = r"[A-Za-z_]\w{0,80}", r'"[^"\\\n]*+"|\w++'
_USUAL_PAIR = re.compile(rf"({_USUAL_KEY}) ?= ?({_USUAL_VALUE})")
_USUAL_LIST = re.compile(rf"(?>(?:[ \n]*+{_USUAL_KEY} ?= ?(?:{_USUAL_VALUE})(?:,|(?=[\n)])))*)[ \n]*+\)")
"""Only names and simple strings, as nearly every step has. It is read several times as fast."""


def read_arguments(text: str) -> tuple[list[tuple[str, str]], bool]:
    """The keys and values after an opening bracket, and whether it closes. A positional key is empty."""
    if usual := _USUAL_LIST.match(text):
        return _USUAL_PAIR.findall(usual[0]), True
    pieces, closed = _pieces(text)
    pairs: list[tuple[str, list[str]]] = []
    for separator, piece in pieces:
        if key := _KEY.match(piece):
            pairs.append((key[1].strip(), [piece[key.end() :].strip()]))
        elif pairs and pairs[-1][0]:
            pairs[-1][1].append(separator + piece)  # An unquoted value went on, as in 12,000 x g.
        else:
            pairs.append(("", [piece]))
    return [(key, "".join(value).strip()) for key, value in pairs], closed


def unquote(text: str) -> str:
    quote = text[:1]
    if quote and quote in "\"'" and len(text) > 1 and text.endswith(quote):
        inner = text[3:-3] if text.startswith('"""') else text[1:-1]
        if quote not in inner.replace("\\" + quote, ""):
            return inner.replace("\\" + quote, quote).strip()
    return text


def _pieces(text: str) -> tuple[list[tuple[str, str]], bool]:
    """What lies between the separators, each with the separator before it."""
    pieces = []
    current: list[str] = []
    separator, depth, closed = "", 0, False
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup
        if kind == "close" and depth == 0 and token[0] == ")":
            closed = True
            break
        if kind == "separator" and depth == 0:
            pieces.append((separator, "".join(current)))
            current, separator = [], " " if token[0] == "\n" else token[0]
        elif kind != "comment":
            depth = max(0, depth + (kind == "open") - (kind == "close"))
            current.append(token[0])
    pieces.append((separator, "".join(current)))
    return [
        (separator + " " * piece.startswith(" ") * (separator != " "), piece.strip())
        for separator, piece in pieces
        if piece.strip()
    ], closed
