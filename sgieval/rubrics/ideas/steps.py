"""Reading an idea's steps: a list, a mapping, phases of either, a numbered text or a table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sgieval.wording import as_text

NEEDS_KEYS = ("dependson", "dependencies", "prerequisites", "requires")

_LABEL_KEYS = ("id", "step", "stepid", "stepnumber", "number", "no", "index")
_NUMBERED = re.compile(
    r"[\s#*_>-]{0,12}(?:(?P<kind>step|phase|stage)[ _]?(?P<named>\d{1,4}[a-z]?)\b"
    r"|\(?(?P<bare>\d{1,4}(?:\.\d{1,3}){0,3})[.):、](?!\d))[\s*_.:)–—-]*",
    re.IGNORECASE,
)
_INLINE_NUMBER = re.compile(r"(?<=[.;,] )(?=\(?\d{1,3}[.)] |[Ss]tep \d{1,3}[:.] )")
_BULLET = re.compile(r"\A\s*[-*•+] +")
_TABLE_ROW = re.compile(r"\s*\|[ *]*(?:[Ss]tep )?(\d{1,4})[ .*]*\|(.*)")


@dataclass(frozen=True)
class Step:
    label: str | None
    text: str
    needs: Sequence[object] = ()


def letters(key: object) -> str:
    return re.sub(r"[^a-z]", "", str(key).lower())


def label_of(value: object) -> str:
    text = " ".join(str(value).lower().split())[:60]
    return re.sub(r"^(?:step|phase|stage|s)?[ _-]?0*(?=\d)|\.0?$", "", text)


def is_listed(line: str) -> bool:
    return bool(_NUMBERED.match(line) or _TABLE_ROW.match(line))


def is_list(text: str) -> bool:
    return sum(is_listed(line) or bool(_BULLET.match(line)) for line in text.splitlines()) > 1


def read_steps(value: object) -> Iterator[Step]:
    if isinstance(value, str):
        value = _items(value)
    if isinstance(value, Mapping):
        pairs: list[tuple[object, object]] = list(value.items())
    else:
        items = value if isinstance(value, list) else []
        pairs = [
            next(iter(item.items())) if _is_labelled(item) and len(item) == 1 else (None, item)
            for item in items
        ]
    for key, item in pairs:
        inner = item.get("steps", item) if isinstance(item, Mapping) else item
        is_phase = re.match(r"(?i)phase|stage", str(key)) or inner is not item
        if (_is_labelled(inner) and not re.match(r"(?i)(?:step ?)?\d+$", str(key))) or (
            is_phase and isinstance(inner, list)
        ):
            yield from read_steps(inner)
        elif (step := _step(key, item)).text:
            yield step


def _step(key: object, item: object) -> Step:
    needs: list[object] = []
    if isinstance(item, Mapping):
        named = {letters(name) or name: detail for name, detail in item.items()}
        own = next(
            (name for name in _LABEL_KEYS if re.fullmatch(r"\D{0,6}\d{1,4}", str(named.get(name)))), None
        )
        key = named.pop(own) if own else key
        for name in NEEDS_KEYS:
            needs += given if isinstance(given := named.pop(name, None), list) else [given] * bool(given)
        item = ": ".join(as_text(detail) for detail in named.values() if detail)
    text = " ".join(as_text(item).split())
    if numbered := _NUMBERED.match(text):
        key, text = key or numbered["named"] or numbered["bare"], text[numbered.end() :]
    if key is not None and (titled := _NUMBERED.match(str(key))) and (title := str(key)[titled.end() :]):
        key, text = titled["named"] or titled["bare"], f"{title}: {text}"
    return Step(None if key is None else label_of(key), text.replace("**", "").strip(), needs)


def _is_labelled(item: object) -> bool:
    return (
        isinstance(item, Mapping)
        and bool(item)
        and all(re.match(r"(?i)(?:step|s)?[ _]?\d", str(key)) for key in item)
    )


def _items(text: str) -> list[str]:
    """Deeper and unmarked lines continue an item."""
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    if rows := [f"{row[1]}. {row[2].replace('|', ' ')}" for row in map(_TABLE_ROW.match, lines) if row]:
        return rows
    if len(lines) == 1:
        lines = (
            _INLINE_NUMBER.split(lines[0])
            if is_listed(lines[0])
            else re.split(r"(?<=[.;]) +(?=[A-Z])", lines[0])
        )
    kinds = [_kind(line) for line in lines]
    # Numbers under "Step 1" are its parts, and those under "Phase 1" are the steps.
    kind = next((kind for kind in ("step", "number", "phase", "bullet") if kind in kinds), None)
    depths = {n: len(line) - len(line.lstrip()) for n, line in enumerate(lines) if kinds[n] == kind}
    outermost = min(depths.values(), default=0)
    starts = [n for n, depth in depths.items() if depth <= outermost + 1]
    lines = [
        _BULLET.sub("", line) * (own != "phase" or kind == "phase")
        for line, own in zip(lines, kinds, strict=True)
    ]
    return [" ".join(lines[start:end]) for start, end in pairwise([*starts, len(lines)])]


def _kind(line: str) -> str | None:
    if numbered := _NUMBERED.match(line):
        return (numbered["kind"] or "number").lower().replace("stage", "phase")
    return "bullet" if _BULLET.match(line) else None
