"""Reading a verdict from whatever a judge replies."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import json_repair

from sgieval.json_text import as_json
from sgieval.judge.forms import winners
from sgieval.rubrics.embedded_json import objects_in
from sgieval.rubrics.response import without_thinking
from sgieval.rubrics.scales import Checklist, Levels, Matching, Preference, Rating, Scale, YesNo
from sgieval.text import spelt

_MAX_REPAIRED_CHARS = 50_000
_MAX_QUOTES = 20
"""Three are asked for."""
_QUOTES = ("quotes", "quote", "quotations", "evidence", "citations")
_MET = ("met", "correct", "equivalent", "verdict", "passed", "pass")
_SCORE = ("score", "rating")
_LEVEL = ("level", "label", "verdict", *_SCORE)
_WINNER = ("winner", "better", "choice", "verdict")
_DECISIONS = (*_MET, *_LEVEL, *_WINNER)
_REASON = ("reason", "rationale", "reasoning", "explanation")
_YES_NO = {
    **dict.fromkeys(["true", "yes", "met", "correct", "pass", "1"], True),
    **dict.fromkeys(["false", "no", "not met", "unmet", "incorrect", "fail", "0"], False),
}
_LABELLED_LINE = re.compile(
    rf"(?im)^[ *#-]*({'|'.join(_DECISIONS)})[* ]*:[* ]*([\w./ ]{{1,20}}?)[*. ]*$",
)
_FENCE = re.compile(r"\A```\w*|```\Z")


class Unreadable(ValueError):
    """The reply holds no verdict on the scale. The message is sent back to the judge."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    score: float
    reason: str
    quotes: Sequence[str] = ()
    marks: Sequence[bool] = ()
    links: Sequence[tuple[int, ...]] = ()


def read_verdict(reply: str, scale: Scale, material: str) -> Verdict:
    """The one verdict in a reply. One that the judge only repeats from the material does not count."""
    verdicts = []
    problem = Unreadable("it holds no JSON verdict of its own")
    shown = spelt(material)  # A judge that repeats a text changes its spacing and markup.
    for signs, fields in _candidates(reply):
        if any(spelt(sign) in shown for sign in signs):
            continue
        try:
            verdicts.append(_on_scale(as_json(fields, "reply"), scale))
        except ValueError as error:
            problem = Unreadable(str(error))
    if not verdicts:
        raise problem
    if len({(verdict.score, *verdict.marks, *verdict.links) for verdict in verdicts}) > 1:
        raise Unreadable("it holds verdicts that disagree")
    return verdicts[-1]


def _unwrapped(fields: dict[str, Any]) -> dict[str, Any]:
    is_wrapped = len(fields) == 1 and isinstance(next(iter(fields.values())), dict)
    return next(iter(fields.values())) if is_wrapped else fields


def _decisions(fields: dict[str, Any]) -> list[str]:
    return [
        f"{key} {value}" for key, value in _unwrapped(fields).items() if key.strip().lower() in _DECISIONS
    ]


def _candidates(reply: str) -> Iterator[tuple[list[str], dict[str, Any]]]:
    """Each thing in a reply that may be a verdict: what would show it to be a repeat, and its fields.

    Among prose, it is enough that the material states the same decision. The judge is then asked again.
    """
    try:
        whole = json.loads(bare := _FENCE.sub("", reply.strip()).strip(), strict=False)
    except (ValueError, RecursionError):
        whole = None
    if isinstance(whole, dict):
        yield [bare], whole
        return
    reply = without_thinking(reply)[0][-_MAX_REPAIRED_CHARS:]
    prose, position = [], 0
    for start, end in objects_in(reply):
        prose.append(reply[position:start])
        position = end
        try:
            fields = json_repair.loads(reply[start:end])
        except (ValueError, RecursionError):
            continue
        if isinstance(fields, dict):
            yield [reply[start:end], *_decisions(fields)], fields
    rest = "".join([*prose, reply[position:]])
    for line in _LABELLED_LINE.finditer(rest):
        yield [line[0]], {line[1]: line[2], "reason": rest.replace(line[0], "").strip()}
    if not prose and re.fullmatch(r"(?i)\d{1,3}|yes|no", bare := rest.strip(" .*")):
        yield [], {"score" if bare.isdigit() else "met": bare}


def _on_scale(fields: dict[str, Any], scale: Scale) -> Verdict:
    fields = _unwrapped(fields)
    reason = str(_field(fields, _REASON) or "")
    quotes = list(dict.fromkeys(_quotes([_field(fields, [name]) for name in _QUOTES])))
    if len(quotes) > _MAX_QUOTES:
        raise Unreadable('"quotes" must hold at most three passages')
    marks: list[bool] = []
    links: list[tuple[int, ...]] = []
    match scale:
        case YesNo():
            score = float(_yes_or_no(fields))
        case Rating(low, high):
            stated = re.fullmatch(
                rf"(-?\d+(?:\.\d+)?)(?: ?(?:/|out of) ?{high})?", str(_field(fields, _SCORE))
            )
            if not stated or not low <= float(stated[1]) <= high:
                raise Unreadable(f'"score" must be a number from {low} to {high}')
            score = (float(stated[1]) - low) / (high - low)
        case Checklist(length):
            items = _field(fields, ("items",))
            if not isinstance(items, list) or not items or len(items) != (length or len(items)):
                raise Unreadable(f'"items" must be a list of {length or "one or more"} objects')
            items = [item if isinstance(item, dict) else {"met": item} for item in items]
            marks = [_yes_or_no(item) for item in items]
            lines = (
                f"{number}. {'yes' if mark else 'no'}: {item.get('item', '')}".removesuffix(": ")
                for number, (mark, item) in enumerate(zip(marks, items, strict=True), 1)
            )
            score, reason = sum(marks) / len(marks), "\n".join([reason, *lines]).strip()
        case Levels(levels):
            score = _chosen(fields, _LEVEL, {level.label: level.score for level in levels})
        case Preference():
            score = _chosen(fields, _WINNER, winners(scale))
        case Matching():
            links = _links(_field(fields, ("matches",)), scale)
            marks = list(map(bool, links))
            score = sum(marks) / len(marks)
    return Verdict(score=score, reason=reason, quotes=quotes, marks=marks, links=links)


def _field(fields: dict[str, Any], names: Sequence[str]) -> Any:
    lowered = {key.strip().lower(): value for key, value in fields.items()}
    return next((lowered[name] for name in names if name in lowered), None)


def _links(matches: object, scale: Matching) -> list[tuple[int, ...]]:
    problem = Unreadable(
        f'"matches" must have one object for each "reference" from 1 to {scale.items}, '
        f'whose "response" is a list of numbers from 1 to {scale.options}'
    )
    if not isinstance(matches, list) or not all(
        isinstance(each, dict) and "response" in each for each in matches
    ):
        raise problem
    given = {str(_field(each, ("reference",))): each["response"] or [] for each in matches}
    items, options = ([str(n + 1) for n in range(count)] for count in (scale.items, scale.options))
    if len(matches) != scale.items or given.keys() != set(items):
        raise problem
    chosen = [set(map(str, own if isinstance(own := given[item], list) else [own])) for item in items]
    if not set(options).issuperset(number for own in chosen for number in own):
        raise problem
    return [tuple(sorted(int(number) - 1 for number in own)) for own in chosen]


def _quotes(value: object) -> list[str]:
    """In whatever shape they come, so that none slips past the check."""
    if isinstance(value, list):
        return [quote for item in value for quote in _quotes(item)]
    if isinstance(value, dict):  # Such as a source with its passage.
        named = _field(value, ("quote", "text", "excerpt", "passage"))
        return _quotes(named) or sorted(_quotes(list(value.values())), key=len)[-1:]
    return [] if value is None or not str(value).strip() else [str(value)]


def _chosen(fields: dict[str, Any], names: Sequence[str], scores: dict[str, float]) -> float:
    given = _field(fields, names)
    said = "" if given is None else " ".join(str(given).lower().split())
    for label, score in scores.items():
        if label.lower() in (said, re.sub(r"^(?:candidate|opinion)[ _]", "", said)):
            return score
    raise Unreadable(f'"{names[0]}" must be one of: {", ".join(scores)}')


def _yes_or_no(fields: dict[str, Any]) -> bool:
    verdict = _YES_NO.get(str(_field(fields, _MET)).strip().lower())
    if verdict is None:
        raise Unreadable('"met" must be true or false')
    return verdict
