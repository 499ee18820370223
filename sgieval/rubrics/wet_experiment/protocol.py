"""A protocol as steps that pass their outputs on, read from any sensible layout in linear time."""

import html
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from sgieval.rubrics.wet_experiment.arguments import read_arguments, unquote

Pool = Mapping[str, Sequence[str]]
"""Each action, as `normal` spells it, with the names of its arguments."""

UNNAMED = "argument "
"""With its place, the key of a positional argument that no pool names."""

_LOOK_BACK = 300
_LONGEST_NAME = 1000
_HEADER = re.compile(r"<([^<>\n]{1,200})>[*` \t]{0,6}(?:\n[ \t]{0,20})?\(")
_BARE_HEADER = re.compile(r"(?m)(?:=|^)[ \t]{0,20}([^\W\d][\w /-]{0,200})\(")
_OUTPUTS = re.compile(r"\s{0,40}(?::?=|-<)[\s*`)\]]{0,40}(\w+(?:[*` ]*,[*` ]*\w+)*)")
"""Matched against the text before a step, reversed, so that it is tried at one place only."""
_COMMENTED = re.compile(r"(?:^|\s)(?:#|//)(?!#)(?! ?(?i:step)? ?\d)[^\"]*$")
_ARROW = re.compile(r"\)[ \t]*(?:->|→)[ \t]*(\w+)")
_POOL_ENTRY = re.compile(r"<([^<>\n]{1,200})>[ \t]*\(([^()]{0,1000})\)")
_ITEM = re.compile(r"""(?:"[^"]*"|'[^']*'|[^,+:\[\]{}()])+""")
_NAME = re.compile(r"(\w+)(?:\.\w+)?")
_INDEX = re.compile(r"(?<=\w)\[[^\[\]]{0,40}\]")
_WORD = re.compile(r"\w+")
_JOINERS = re.compile(r"[_*`-]")
_MARKDOWN = re.compile(r"(?m)\\(?=[_<>])|^> ?")
"""Its escapes and block quotes."""
_QUOTES = str.maketrans("“”„‘’", '"""\'\'')
_TYPESET = re.compile("[\uff01-\uff5e\u00a0“”„‘’]")
"""Only full-width forms are folded: folding all would turn 10⁶ into 106."""


class Wire(NamedTuple):
    """A use of a step's output."""

    step: int
    slot: int
    """Which output, where the step has several."""
    firm: bool
    """False if the name is quoted, or is defined only later, so that it may be plain text after all."""


class Value(NamedTuple):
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
    sources: frozenset[int]
    """The earlier steps on which this one depends."""

    def __str__(self) -> str:
        return f"{self.index + 1} <{self.title}>"


class _Call(NamedTuple):
    title: str
    action: str
    outputs: tuple[str, ...]
    arguments: dict[str, str]
    closed: bool


@lru_cache(maxsize=4096)
def normal(name: str) -> str:
    """An action or key without the differences of case, spaces and underscores."""
    return " ".join(_JOINERS.sub(" ", name).casefold().split())


def read_pool(text: str) -> dict[str, list[str]]:
    return {
        normal(title): [
            normal(name.partition("=")[0].partition(":")[0]) for name in names.split(",") if name.strip()
        ]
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
        sources = frozenset([wire.step for value in arguments.values() for wire in value.wires if wire.firm])
        steps.append(Step(index, call.title, call.action, call.outputs, arguments, call.closed, sources))
        for slot, name in enumerate(call.outputs):
            made[name] = index, slot
    return steps


def _clean(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\\" in text or "\n>" in text or text.startswith(">"):
        text = _MARKDOWN.sub("", text)
    if "&lt;" in text and not _HEADER.search(text):
        text = html.unescape(text)
    return _TYPESET.sub(lambda sign: unicodedata.normalize("NFKC", sign[0]).translate(_QUOTES), text)


def _calls(text: str, pool: Pool) -> list[_Call]:
    headers = list(_HEADER.finditer(text)) or [
        header for header in _BARE_HEADER.finditer(text) if normal(header[1]) in pool
    ]
    openings = [(header, prefix) for header in headers if (prefix := _prefix(text, header))]
    ends = [start for _, (start, _) in openings[1:]] + [len(text)]
    calls = []
    for (header, (_, outputs)), end in zip(openings, ends, strict=False):
        signature = pool.get(action := normal(header[1]), ())
        body = text[header.end() : end]
        pairs, closed = read_arguments(body)
        if not closed and end == len(text):
            pairs = pairs[:-1]  # The text stops part-way through the last one.
        outputs = outputs or tuple(_ARROW.findall(body)[:1])
        if outputs or not _is_mention(header, pairs, signature):
            calls.append(_Call(header[1].strip(" *`"), action, outputs, _by_key(pairs, signature), closed))
    return calls


def _is_mention(header: re.Match[str], pairs: list[tuple[str, str]], signature: Sequence[str]) -> bool:
    """Prose may quote the pool, or name an action with a remark in brackets."""
    quotes_the_pool = bool(signature) and [normal(value[:_LONGEST_NAME]) for _, value in pairs] == [
        *signature
    ]
    return (quotes_the_pool or header[0].endswith(" (")) and not any(key for key, _ in pairs)


def _prefix(text: str, header: re.Match[str]) -> tuple[int, tuple[str, ...]] | None:
    """Where the step starts, and its outputs. None if it is in a comment."""
    end = header.start(1) - text.startswith("<", header.start())
    before = text[max(0, end - _LOOK_BACK) : end].rstrip("*`")
    line = before.rpartition("\n")[2]
    if ("#" in line or "//" in line) and _COMMENTED.search(line):
        return None
    assigned = _OUTPUTS.match(before[::-1])
    if not assigned:
        return end, ()
    return end - assigned.end(), tuple(_WORD.findall(assigned[1][::-1]))


def _last_version(calls: list[_Call]) -> list[_Call]:
    """A protocol that starts over, and makes most of the same outputs again, was a draft until then."""
    made = [(call.action, call.outputs) for call in calls]
    restart = max((place for place, each in enumerate(made) if each == made[0] and each[1]), default=0)
    draft = set(made[:restart])
    repeated = draft.intersection(made[restart:])
    return calls[restart:] if len(repeated) > max(1, len(draft) / 2) else calls


def _by_key(pairs: list[tuple[str, str]], signature: Sequence[str]) -> dict[str, str]:
    return {
        normal(key) or (signature[place] if place < len(signature) else f"{UNNAMED}{place + 1}"): value
        for place, (key, value) in enumerate(pairs)
    }


def _value(
    raw: str, index: int, made: Mapping[str, tuple[int, int]], first_made: Mapping[str, tuple[int, int]]
) -> Value:
    if raw in made:
        return Value(raw, (Wire(*made[raw], True),), "", False)
    text, wires, literals = unquote(raw), [], []
    if " " in text and raw[0] == '"' and '"' not in text and "[" not in text:
        return Value(text, (), text, False)  # A quoted phrase, which can name no output.
    adds_text = is_wired = False
    for item in _ITEM.findall(_INDEX.sub("", raw) if "[" in raw else raw):
        item = item.strip(" \t\n`")
        bare = text if item == raw else unquote(item)
        name = _NAME.fullmatch(bare if bare in first_made else bare.casefold())
        source = name and (made.get(name[1]) or first_made.get(name[1]))
        firm = bool(name and name[1] in made and item == bare)
        if source and source[0] != index:
            wires.append(Wire(*source, firm))
            is_wired |= firm
        adds_text |= bool(item) and not source and not item.isidentifier()
        if item and not firm:
            literals.append(bare)
    is_plain = raw[:1] not in "[(" and not is_wired
    return Value(text, tuple(wires), text if is_plain else ", ".join(literals), adds_text and bool(wires))
