"""A protocol as steps that pass their outputs on, read from any sensible layout in linear time."""

import html
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sgieval.rubrics.wet_experiment.arguments import read_arguments, unquote

Pool = Mapping[str, Sequence[str]]
"""Each action, as `normal` spells it, with the names of its arguments."""

_LOOK_BACK = 300
_HEADER = re.compile(r"<([^<>\n]{1,200})>[*` \t]{0,6}(?:\n[ \t]{0,20})?\(")
_BARE_HEADER = re.compile(r"(?m)(?:=|^)[ \t]{0,20}([^\W\d][\w /-]{0,200})\(")
_OUTPUTS = re.compile(r"\s{0,40}(?::?=|-<)[\s*`)\]]{0,40}(\w+(?:[*` ]*,[*` ]*\w+)*)")
"""Matched against the text before a step, reversed, so that it is tried at one place only."""
_COMMENTED = re.compile(r"(?:^|\s)(?:#|//)(?!#)(?! ?(?i:step)? ?\d)[^\"]*$")
_ARROW = re.compile(r"\)[ \t]*(?:->|→)[ \t]*(\w+)")
_POOL_ENTRY = re.compile(r"<([^<>\n]{1,200})>[ \t]*\(([^()]{0,1000})\)")
_ITEM = re.compile(r"""(?:"[^"]*"|'[^']*'|[^,+:\[\]{}()])+""")
_NAME = re.compile(r"(\w+)(?:\.\w+)?")
_QUOTES = str.maketrans("“”„‘’", '"""\'\'')


@dataclass(frozen=True, slots=True)
class Wire:
    """A use of a step's output."""

    step: int
    slot: int
    """Which output, where the step has several."""
    firm: bool
    """False if the name is quoted, or is defined only later, so that it may be plain text after all."""


@dataclass(frozen=True, slots=True)
class Value:
    text: str
    wires: tuple[Wire, ...]
    literal: str
    """The text, less the names that are firmly wired."""
    adds_text: bool
    """It has quoted text or a number beside its wires."""


@dataclass(frozen=True, slots=True)
class Step:
    index: int
    title: str
    """The action as written."""
    action: str
    outputs: tuple[str, ...]
    arguments: Mapping[str, Value]
    closed: bool

    def __str__(self) -> str:
        return f"{self.index + 1} <{self.title}>"

    def sources(self) -> set[int]:
        """The earlier steps on which this one depends."""
        return {wire.step for value in self.arguments.values() for wire in value.wires if wire.firm}


@dataclass(frozen=True, slots=True)
class _Call:
    title: str
    outputs: tuple[str, ...]
    arguments: dict[str, str]
    closed: bool


def normal(name: str) -> str:
    """An action or key without the differences of case, spaces and underscores."""
    return " ".join(re.sub(r"[_*`-]", " ", name).casefold().split())


def read_pool(text: str) -> dict[str, list[str]]:
    return {
        normal(title): [normal(re.split("[=:]", name)[0]) for name in names.split(",") if name.strip()]
        for title, names in _POOL_ENTRY.findall(_clean(text))
    }


def read_protocol(text: str, pool: Pool) -> list[Step]:
    """The steps in a text. The pool names positional arguments, and actions written without brackets."""
    calls = _last_version(_calls(_clean(text), pool))
    first_made: dict[str, tuple[int, int]] = {}
    for index, call in enumerate(calls):
        for slot, name in enumerate(call.outputs):
            first_made.setdefault(name, (index, slot))

    steps = []
    made: dict[str, tuple[int, int]] = {}
    for index, call in enumerate(calls):
        arguments = {key: _value(raw, index, made, first_made) for key, raw in call.arguments.items()}
        steps.append(Step(index, call.title, normal(call.title), call.outputs, arguments, call.closed))
        made.update({name: (index, slot) for slot, name in enumerate(call.outputs)})
    return steps


def _clean(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = re.sub(r"(?m)\\(?=[_<>])|^> ?", "", text)  # Markdown's escapes and block quotes.
    if "&lt;" in text and not _HEADER.search(text):
        text = html.unescape(text)
    if text.isascii():
        return text
    # Only full-width forms are folded here: folding all would turn 10⁶ into 106.
    return re.sub(
        "[\uff01-\uff5e\u00a0]", lambda wide: unicodedata.normalize("NFKC", wide[0]), text
    ).translate(_QUOTES)


def _calls(text: str, pool: Pool) -> list[_Call]:
    headers = list(_HEADER.finditer(text)) or [
        header for header in _BARE_HEADER.finditer(text) if normal(header[1]) in pool
    ]
    openings = [(header, prefix) for header in headers if (prefix := _prefix(text, header))]
    ends = [start for _, (start, _) in openings[1:]] + [len(text)]
    calls = []
    for (header, (_, outputs)), end in zip(openings, ends, strict=False):
        signature = pool.get(normal(header[1]), ())
        body = text[header.end() : end]
        pairs, closed = read_arguments(body)
        if not closed and end == len(text):
            pairs = pairs[:-1]  # The text stops part-way through the last one.
        outputs = outputs or tuple(_ARROW.findall(body)[:1])
        # Prose may quote the pool, or name an action with a remark in brackets.
        quotes_the_pool = signature and [normal(value) for _, value in pairs] == [*signature]
        is_mention = (quotes_the_pool or header[0].endswith(" (")) and not any(key for key, _ in pairs)
        if outputs or not is_mention:
            calls.append(_Call(header[1].strip(" *`"), outputs, _by_key(pairs, signature), closed))
    return calls


def _prefix(text: str, header: re.Match[str]) -> tuple[int, tuple[str, ...]] | None:
    """Where the step starts, and its outputs. None if it is in a comment."""
    end = header.start(1) - text.startswith("<", header.start())
    before = text[max(0, end - _LOOK_BACK) : end].rstrip("*`")
    if _COMMENTED.search(before.rpartition("\n")[2]):
        return None
    assigned = _OUTPUTS.match(before[::-1])
    if not assigned:
        return end, ()
    return end - assigned.end(), tuple(re.findall(r"\w+", assigned[1][::-1]))


def _last_version(calls: list[_Call]) -> list[_Call]:
    """A protocol that starts over, and makes most of the same outputs again, was a draft until then."""
    made = [(normal(call.title), call.outputs) for call in calls]
    restart = max((place for place, each in enumerate(made) if each == made[0] and each[1]), default=0)
    draft = set(made[:restart])
    repeated = draft.intersection(made[restart:])
    return calls[restart:] if len(repeated) > max(1, len(draft) / 2) else calls


def _by_key(pairs: list[tuple[str, str]], signature: Sequence[str]) -> dict[str, str]:
    return {
        normal(key) or (signature[place] if place < len(signature) else f"argument {place + 1}"): value
        for place, (key, value) in enumerate(pairs)
    }


def _value(
    raw: str, index: int, made: Mapping[str, tuple[int, int]], first_made: Mapping[str, tuple[int, int]]
) -> Value:
    wires, literals = [], []
    adds_text = False
    for item in _ITEM.findall(re.sub(r"(?<=\w)\[[^\[\]]{0,40}\]", "", raw)):
        item = item.strip(" \t\n`")
        name = _NAME.fullmatch(unquote(item).casefold() if unquote(item) not in first_made else unquote(item))
        source = name and (made.get(name[1]) or first_made.get(name[1]))
        firm = bool(name and name[1] in made and item == unquote(item))
        if source and source[0] != index:
            wires.append(Wire(*source, firm))
        adds_text |= bool(item) and not source and not item.isidentifier()
        if item and not firm:
            literals.append(unquote(item))
    is_plain = raw[:1] not in "[(" and not any(wire.firm for wire in wires)
    return Value(
        unquote(raw),
        tuple(wires),
        unquote(raw) if is_plain else ", ".join(literals),
        adds_text and bool(wires),
    )
