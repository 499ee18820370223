"""Reading which steps come before which."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise, product

from sgieval.rubrics.ideas.steps import NEEDS_KEYS, label_of, letters
from sgieval.wording import as_text

Edge = tuple[str, str]

_MAX_GROUP = 400
_SOURCE_KEYS = ("from", "source", "src", "before", *NEEDS_KEYS)
_TARGET_KEYS = ("to", "target", "dst", "after", "step", "id")
_FORWARD = re.compile(r"[-–—−→⇒⟶➔>]|\\(?:to|rightarrow)|\b(?:to|then|before|precedes)\b|followed by")
_BACKWARD = re.compile(r"<-|←|\\leftarrow|\b(?:after|depends? on|requires?|needs?)\b")
_BREAK = re.compile(r"[;\n]|\.\s|(?<=[)\]]) ?, ?(?=[(\[])")
_LIST_MARK = re.compile(r"(?m)^ ?(?:[-*•]|\d{1,3}[.)]) (?=\S)")
_TIME = r"(?:hour|day|week|month|quarter|year)s?"
_SPAN = r"\d{1,4}(?: ?[-–] ?\d{1,4})?"
_ASIDE = re.compile(
    rf"\((?=[^()]{{0,200}}\b(?!steps?\b|and\b|parallel\b|in\b)[a-z]{{3}})[^()]{{0,200}}\)"
    rf"|{_TIME} {_SPAN}|{_SPAN}[ -]{_TIME}"
)
"""A remark in brackets, or a time. The numbers in it are no steps."""


def read_order(order: object, labels: Collection[str]) -> Iterator[Edge]:
    named = sorted((label for label in labels if label and not label[0].isdigit()), key=len, reverse=True)
    numbers = r"(?:step|phase|stage|s)?[ _]?\d{1,4}(?:\.\d{1,3}){0,3}[a-z]?"
    token = re.compile(rf"(?<![a-z0-9_])(?:{'|'.join([*map(re.escape, named), numbers])})(?![a-z0-9_])")
    return _links(order, token)


def _links(order: object, token: re.Pattern[str]) -> Iterator[Edge]:
    def labels(value: object) -> list[str]:
        return list(dict.fromkeys(label_of(match[0]) for match in token.finditer(_plain(value))))[:_MAX_GROUP]

    if isinstance(order, Mapping):
        named = {letters(name): value for name, value in order.items()}
        source, target = (
            next((named[key] for key in keys if key in named), None) for keys in (_SOURCE_KEYS, _TARGET_KEYS)
        )
        if isinstance(source, Mapping):  # {"dependencies": {"2": [1]}}
            pairs = [(before, after) for after, before in source.items()]
        else:
            pairs = list(order.items()) if target is None else [(source, target)]
        for before, after in pairs:
            yield from product(labels(before), labels(after))
        return
    items = order if isinstance(order, list) else _pieces(_plain(order), token)
    sequence: list[list[str]] = []
    # Beside single steps, as in [1, [2, 3], 4], an inner list is steps that run side by side.
    has_singles = any(not isinstance(item, list | Mapping) and len(labels(item)) == 1 for item in items)
    for item in items:
        if isinstance(item, Mapping):
            yield from _links(item, token)
        elif isinstance(item, list) and not has_singles:
            yield from _chain([labels(each) for each in item])
        elif not isinstance(item, list) and (arrows := list(_arrows(_plain(item), token))):
            yield from (edge for before, after in arrows for edge in product(before, after))
        elif has_singles:
            sequence.append(labels(item))
        elif "parallel" not in _plain(item):
            yield from pairwise(labels(item))
    yield from _chain([group for group in sequence if group])


def _plain(value: object) -> str:
    lines = (" ".join(line.split()) for line in as_text(value).lower().splitlines())
    return _ASIDE.sub(" ", "\n".join(filter(None, lines)))


def _chain(groups: Sequence[Sequence[str]]) -> Iterator[Edge]:
    for before, after in pairwise(groups):
        yield from product(before, after)


def _pieces(text: str, token: re.Pattern[str]) -> list[str]:
    """A comma parts edges if each part has an arrow, as in `1-2, 2-3`. In `1 -> 2, 3` it joins steps."""
    pieces = []
    for line in _BREAK.split(_LIST_MARK.sub("", text)):
        parts = [part for part in re.split(r",|\band\b", line) if token.search(part)]
        pieces += parts if all(any(_arrows(part, token)) for part in parts) else [line]
    return pieces


def _arrows(text: str, token: re.Pattern[str]) -> Iterator[tuple[list[str], list[str]]]:
    """For each arrow, or word that does an arrow's work, the steps before it and the steps after."""
    groups: list[tuple[bool, list[str]]] = []
    position = 0
    for match in token.finditer(text):
        gap, position = text[position : match.start()], match.end()
        is_backward = bool(_BACKWARD.search(gap))
        if not groups or is_backward or _FORWARD.search(gap):
            groups.append((is_backward, []))
        if len(own := groups[-1][1]) < _MAX_GROUP and label_of(match[0]) not in own:
            own.append(label_of(match[0]))
    for (_, left), (is_backward, right) in pairwise(groups):
        yield (right, left) if is_backward else (left, right)
