"""An idea's implementation graph: its steps, and which must come before which."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise, product

from sgieval.rubrics.fields import as_text, unpacked

MAX_STEPS = 200
"""Real plans have 5 to 15."""

Edge = tuple[str, str]

_MAX_LINKS = 4 * MAX_STEPS**2
_MAX_GROUP = 2 * MAX_STEPS
_NUMBERED = re.compile(
    r"[\s#*_>-]{0,12}(?:(?:step|phase|stage)[ _]?(\d{1,4}[a-z]?)\b"
    r"|\(?(\d{1,4}(?:\.\d+)*)(?:[.):、](?!\d)))[\s*_.:)–—-]*",
    re.IGNORECASE,
)
_INLINE_NUMBER = re.compile(r"(?<=[.;,] )(?=\(?\d{1,3}[.)] |[Ss]tep \d{1,3}[:.] )")
_BULLET = re.compile(r"[-*•+] +")
_LABEL_KEYS = ("id", "step", "stepid", "stepnumber", "number", "no", "index")
_SOURCE_KEYS, _TARGET_KEYS = ("from", "source", "src", "before"), ("to", "target", "dst", "after")
_NEEDS_KEYS = ("dependson", "dependencies", "prerequisites", "requires")
_FORWARD = re.compile(r"[-–—−→⇒⟶➔>]|\\(?:to|[rR]ightarrow)|\b(?:to|then|before|precedes)\b|followed by")
_BACKWARD = re.compile(r"<-|←|\\leftarrow|\b(?:after|depends? on|requires?|needs?)\b")
_BREAK = re.compile(r"[;\n]|\.\s|(?<=[)\]])\s*,\s*(?=[(\[])")


@dataclass(frozen=True)
class Plan:
    steps: Mapping[str, str] = field(default_factory=dict)
    """By label."""
    edges: Sequence[Edge] = ()
    dangling: Sequence[Edge] = ()
    """Edges that name a step that is not there."""
    has_order: bool = False
    """If not, the edges chain the steps as they are listed."""
    left_out: int = 0
    """Steps past the limit."""


def read_plan(steps: object, order: object) -> Plan:
    listed = list(_steps(unpacked(steps)))
    texts: dict[str, str] = {}
    links: list[Edge] = []
    for number, (label, text, needs) in enumerate(listed[:MAX_STEPS], 1):
        # Markdown numbers every item 1, and phases each start again.
        label = (
            label
            if label and label not in texts
            else str(number)
            if str(number) not in texts
            else f"{number}+"
        )
        texts[label] = text
        links += [(_label(need), label) for need in needs[:_MAX_GROUP]]
    links += islice(_links(unpacked(order), _token_pattern(texts)), _MAX_LINKS) if texts else ()
    links = list(dict.fromkeys(links))
    edges = [edge for edge in links if edge[0] in texts and edge[1] in texts]
    dangling = [edge for edge in links if edge[0] not in texts or edge[1] not in texts]
    return Plan(
        texts, edges if links else list(pairwise(texts)), dangling, bool(links), len(listed) - len(texts)
    )


def letters(key: object) -> str:
    return re.sub(r"[^a-z]", "", str(key).lower())


def is_listed(line: str) -> bool:
    return bool(_NUMBERED.match(line))


def _label(value: object) -> str:
    text = " ".join(str(value).lower().split())[:60]
    return re.sub(r"^(?:step|phase|stage|s)?[ _-]?0*(?=\d)|\.0?$", "", text)


def _steps(value: object) -> Iterator[tuple[str | None, str, list[object]]]:
    """Each step's label if it has one, its text, and the steps that it says it needs."""
    if isinstance(value, str):
        value = _items(value)
    if isinstance(value, Mapping):
        pairs: list[tuple[object, object]] = list(value.items())
    else:
        items = value if isinstance(value, list) else []
        pairs = [next(iter(item.items())) if _is_labelled(item) else (None, item) for item in items]
    for key, item in pairs:
        needs: list[object] = []
        if isinstance(item, Mapping):
            named = {letters(name): detail for name, detail in item.items()}
            own = next(
                (name for name in _LABEL_KEYS if re.fullmatch(r"\D{0,6}\d{1,4}", str(named.get(name)))), None
            )
            key = named.pop(own) if own else key
            for name in _NEEDS_KEYS:
                needs += given if isinstance(given := named.pop(name, None), list) else [given] * bool(given)
            item = ": ".join(as_text(detail) for detail in named.values() if detail)
        text = " ".join(as_text(item).split())
        if numbered := _NUMBERED.match(text):
            key, text = key or numbered[1] or numbered[2], text[numbered.end() :]
        if key is not None and (titled := _NUMBERED.match(str(key))) and (title := str(key)[titled.end() :]):
            key, text = titled[1] or titled[2], f"{title}: {text}"
        if text := text.replace("**", "").strip():
            yield None if key is None else _label(key), text, needs


def _is_labelled(item: object) -> bool:
    return isinstance(item, Mapping) and len(item) == 1 and bool(re.search(r"\d", str(next(iter(item)))))


def _items(text: str) -> list[str]:
    """A numbered list, or else a bulleted one, or else lines. Deeper and unmarked lines continue an item."""
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    if len(lines) == 1:
        lines = (
            _INLINE_NUMBER.split(lines[0])
            if is_listed(lines[0])
            else re.split(r"(?<=[.;]) +(?=[A-Z])", lines[0])
        )
    starts = [n for n, line in enumerate(lines) if is_listed(line)] or [
        n for n, line in enumerate(lines) if _BULLET.match(line.lstrip())
    ]
    depths = {n: len(lines[n]) - len(lines[n].lstrip()) for n in starts}
    outermost = min(depths.values(), default=0)
    starts = [n for n in starts if depths[n] <= outermost + 1] or list(range(len(lines)))
    return [
        " ".join(
            _BULLET.sub("", line.strip(), 1) if _BULLET.match(line.strip()) else line
            for line in lines[start:end]
        )
        for start, end in pairwise([*starts, len(lines)])
    ]


def _token_pattern(steps: Mapping[str, str]) -> re.Pattern[str]:
    named = sorted((label for label in steps if label and not label[0].isdigit()), key=len, reverse=True)
    numbers = r"(?:step|phase|stage|s)?[ _]?\d{1,4}(?:\.\d{1,3})*[a-z]?"
    return re.compile(rf"(?<![a-z0-9_])(?:{'|'.join([*map(re.escape, named), numbers])})(?![a-z0-9_])")


def _links(order: object, token: re.Pattern[str]) -> Iterator[Edge]:
    def labels(value: object) -> list[str]:
        found = (_label(match[0]) for match in token.finditer(as_text(value).lower()))
        return list(dict.fromkeys(found))[:_MAX_GROUP]

    if isinstance(order, Mapping):
        named = {letters(name): value for name, value in order.items()}
        sides = [
            next((named[key] for key in keys if key in named), None) for keys in (_SOURCE_KEYS, _TARGET_KEYS)
        ]
        for source, target in [sides] if None not in sides else order.items():
            yield from product(labels(source), labels(target))
        return
    items = order if isinstance(order, list) else _pieces(as_text(order).lower(), token)
    sequence: list[list[str]] = []
    # Beside single steps, as in [1, [2, 3], 4], an inner list is steps that run side by side.
    has_singles = any(not isinstance(item, list | Mapping) and len(labels(item)) == 1 for item in items)
    for item in items:
        if isinstance(item, Mapping):
            yield from _links(item, token)
        elif isinstance(item, list) and has_singles:
            sequence.append(labels(item))
        elif isinstance(item, list):
            yield from _chain([labels(each) for each in item])
        elif len(groups := _groups(str(item).lower(), token)) > 1:
            yield from _chain(groups)
        elif groups and has_singles:
            sequence += groups
        elif groups:
            yield from pairwise(groups[0])
    yield from _chain([group for group in sequence if group])


def _chain(groups: Sequence[Sequence[str]]) -> Iterator[Edge]:
    for before, after in pairwise(groups):
        yield from product(before, after)


def _pieces(text: str, token: re.Pattern[str]) -> list[str]:
    """A comma parts edges if each part has an arrow, as in `1-2, 2-3`. In `1 -> 2, 3` it joins steps."""
    pieces = []
    for line in _BREAK.split(re.sub(r"(?m)^\s*(?:[-*•]|\d{1,3}[.)])\s+(?=\S)", "", text)):
        parts = [part for part in re.split(r",|\band\b", line) if token.search(part)]
        pieces += parts if all(len(_groups(part, token)) > 1 for part in parts) else [line]
    return pieces


def _groups(text: str, token: re.Pattern[str]) -> list[list[str]]:
    """The steps between arrows, earliest first."""
    groups: list[dict[str, None]] = []
    position, is_backward = 0, False
    for match in token.finditer(text):
        gap, position = text[position : match.start()], match.end()
        is_backward |= bool(groups and _BACKWARD.search(gap))
        if not groups or _FORWARD.search(gap) or _BACKWARD.search(gap):
            groups.append({})
        if len(groups[-1]) < _MAX_GROUP:
            groups[-1][_label(match[0])] = None
    return [list(group) for group in (reversed(groups) if is_backward else groups)]
