"""An answer's structure: its alternatives, its parts, and each part's label and value."""

import re
from dataclasses import dataclass
from functools import lru_cache

from sgieval.rubrics.values.quantities import THOUSANDS, Quantity, read_quantity

_THOUSANDS = re.compile(THOUSANDS)
_OR = re.compile(r"(?i),? (?:and/)?or(?: else| maybe| perhaps| possibly)? |, (?:maybe|perhaps|possibly) ")
_ASIDE_OR = re.compile(r"(?i) ?\((?:or|maybe|perhaps|possibly) ([^()]*)\)")
_SEPARATOR = re.compile(r"(?i)[,;]? (?:and|&) |[,;\n]| (?=\((?:[b-h2-9]|ii+|iv)\) )|(?<=\S) (?=[b-h]\) )")
_ITEM_MARK = re.compile(r"(?:\(?(?:[a-h]|[1-9]|i+|iv)\):?|[-*] (?!\d)|and(?= )) *(?=[^\s*/^+])")
_NUMBERED_LINE = re.compile(r"(?m)^ ?(?:\d\.|[-*]) ")
_LABEL = re.compile(r"(?s)(.*)(?:(?<![<>!])=|≈|:(?= |(?<=[^\W\d]:))|\b(?:is|are|was|were|equals?)\b:?)")
_APPROXIMATELY = re.compile(
    r"(?i)(?:(?:about|approximately|approx\.?|roughly|around|nearly|exactly|ca\.) |[≈~] ?)+"
)
_FIRST_NUMBER = re.compile(r"(?<![^ (])[-+]?\.?\d")
_ASIDE = re.compile(r" \([^()]*\)")


@dataclass(frozen=True, kw_only=True)
class Part:
    text: str
    label: str
    """What stands before `=`, `:` or "is"."""
    value: str
    lead: str = ""
    """Words between the label and the quantity."""
    quantity: Quantity | None = None
    """Set if the value holds exactly one."""


@dataclass(frozen=True, kw_only=True)
class Parts:
    items: tuple[Part, ...]
    ordered: bool
    brackets: str


def tidy(text: str) -> str:
    text = text.strip().rstrip(".;, \n")
    return text[1:-1].strip() if re.fullmatch(r"\"[^\"]*\"|'[^']*'", text) else text


def alternatives(text: str) -> list[str]:
    """The answers that "or" joins."""
    text = re.sub(r"(?i)\beither ", "", _ASIDE_OR.sub(r" or \1", text))
    return [tidy(piece) for piece in _split(text, _OR)[0]]


@lru_cache(maxsize=1024)
def split_parts(text: str, *, thousands: bool = True) -> Parts:
    """ "A and B" and a set in braces are unordered; any other list is positional."""
    brackets = ""
    if both_signs := re.fullmatch(r"((?:\w ?= ?)?)± ?([^-+,±]+)", text):
        text = "{0}{1} and {0}-{1}".format(*both_signs.groups())
    listed = re.fullmatch(r"(?s)(?:[^=,()]{1,20}= ?|\(\w(?:, ?\w)+\) ?= ?)?([(\[{])(.*[,;].*)([)\]}])", text)
    if listed and _is_balanced(listed[2]):
        brackets, text = listed[1] + listed[3], listed[2]
    if thousands:
        text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    if text.count("\n") and len(_NUMBERED_LINE.findall(text)) > 1:
        text = _NUMBERED_LINE.sub("", text)
    pieces, separators = _split(text, _SEPARATOR)
    pieces = [piece for piece in map(tidy, pieces) if piece] or [text]
    enumerated = len(pieces) > 1 and all(_ITEM_MARK.match(piece) for piece in pieces)
    if enumerated:
        pieces = [_ITEM_MARK.sub("", piece, count=1) for piece in pieces]
    unordered = brackets == "{}" or any(re.search("(?i)and|&", separator) for separator in separators)
    return Parts(items=tuple(map(_part, pieces)), ordered=enumerated or not unordered, brackets=brackets)


def _part(text: str) -> Part:
    labelled = _LABEL.match(_ASIDE.sub(lambda aside: "_" * len(aside[0]), text))
    label, value = (text[: labelled.end(1)], text[labelled.end() :]) if labelled else ("", text)
    value = value.strip()
    if hedge := _APPROXIMATELY.match(value):
        value = value[hedge.end() :]
    lead, quantity = "", read_quantity(value)
    if quantity is None and (number := _FIRST_NUMBER.search(value)) and number.start():
        lead = value[: number.start()]
        # Only words may come first: "x + 2" is a formula.
        if re.fullmatch(r"[^\W\d][\w' .-]*[\w.] ", lead):
            quantity = read_quantity(value[number.start() :])
    if quantity and _FIRST_NUMBER.search(
        re.sub(r"\d+ (?:decimal|significant)", "", _ASIDE.sub("", quantity.rest))
    ):
        quantity = None
    return Part(text=text, label=label.strip(), value=value, lead=lead if quantity else "", quantity=quantity)


def _split(text: str, separator: re.Pattern[str]) -> tuple[list[str], list[str]]:
    """The pieces between the separators that lie outside brackets, and those separators."""
    pieces, separators = [], []
    start = depth = position = 0
    for match in separator.finditer(text):
        depth, position = _depth(text[position : match.start()], depth), match.start()
        if depth == 0:
            pieces.append(text[start : match.start()])
            separators.append(match[0])
            start = match.end()
    return [*pieces, text[start:]], separators


def _depth(text: str, depth: int) -> int:
    for bracket in re.findall(r"[()\[\]{}]", text):
        depth = depth + 1 if bracket in "([{" else max(0, depth - 1)
    return depth


def _is_balanced(text: str) -> bool:
    return _depth(text, 0) == 0 and len(re.findall(r"[(\[{]", text)) == len(re.findall(r"[)\]}]", text))
