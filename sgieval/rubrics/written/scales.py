"""A criterion's scale, as people write it."""

import re
from collections.abc import Mapping

from sgieval.rubrics.scales import Level, Levels, Rating, Scale, YesNo

_MAX_POINTS = 100
_MAX_LEVELS = 20
_YES_NO = re.compile(r"yes(?:[/_ -]| or | / )?no|pass[/_ -]fail|true[/_ -]false|binary|bool(?:ean)?")
_RANGE = re.compile(r"(\d{1,9}) ?(?:[-–—_]|\.\.|to) ?(\d{1,9})")
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)%?")
_GOOD = set(
    "yes true pass met excellent outstanding good best correct right strong supported full fully high always "
    "complete all thorough exact clear agree a".split()
)
_BAD = set(
    "no not false fail unmet poor bad worst incorrect wrong weak unsupported none low never missing absent "
    "incomplete unclear disagree c d e f".split()
)
_FORMS = "should be yes/no, a range such as 0-10, or a list of levels from worst to best"


def read_scale(value: object) -> Scale:
    if isinstance(value, list) and len(value) == 2 and all(str(end).isdecimal() for end in value):
        value = f"{value[0]}-{value[1]}"
    if isinstance(value, str):
        text = " ".join(value.lower().split())
        if _YES_NO.fullmatch(text):
            return YesNo()
        if not (ends := _RANGE.fullmatch(text)):
            raise ValueError(_FORMS)
        if not 0 < int(ends[2]) - int(ends[1]) <= _MAX_POINTS:
            raise ValueError(f"should run from low to high, over at most {_MAX_POINTS} points")
        return Rating(int(ends[1]), int(ends[2]))
    if isinstance(value, Mapping):
        if {"min", "max"} == value.keys():
            return read_scale(f"{value['min']}-{value['max']}")
        if any(value.values()) and (bare := [label for label, detail in value.items() if detail is None]):
            raise ValueError(
                f"the level {bare[0]!r:.60} has no meaning or score. Quote text that holds a comma"
            )
        return _levels([_labelled(label, detail) for label, detail in value.items()])
    if isinstance(value, list):
        return _levels([_listed(item) for item in value])
    raise ValueError(_FORMS)


def _listed(item: object) -> tuple[str, object, str]:
    if not isinstance(item, Mapping):
        return _labelled(item, None)
    if "label" in item:
        return _labelled(item["label"], {name: detail for name, detail in item.items() if name != "label"})
    if len(item) != 1:
        raise ValueError("a level should be a label, or an object with label, score and meaning")
    return _labelled(*next(iter(item.items())))


def _labelled(label: object, detail: object) -> tuple[str, object, str]:
    """The label, its score if one is given, and its meaning."""
    if not isinstance(label, str | int | float) or not 0 < len(name := _tidy(str(label))) <= 100:
        raise ValueError("each level needs a label of at most 100 characters")
    if isinstance(detail, Mapping) and detail.keys() <= {"score", "meaning"}:
        return name, detail.get("score"), str(detail.get("meaning") or "")
    if isinstance(detail, Mapping | list):
        raise ValueError(f"the level {name!r} takes a score, a meaning, or an object with those two")
    is_score = detail is not None and _NUMBER.fullmatch(str(detail))
    return (name, detail, "") if is_score else (name, None, " ".join(str(detail or "").split()))


def _tidy(label: str) -> str:
    return " ".join(label.strip("“”„‘’").split())  # To YAML, a word processor's quotes are letters.


def _levels(written: list[tuple[str, object, str]]) -> Levels:
    labels = [label.lower() for label, _, _ in written]
    if not 2 <= len(labels) <= _MAX_LEVELS or len(set(labels)) < len(labels):
        raise ValueError(f"should have from 2 to {_MAX_LEVELS} levels, each with a label of its own")
    given = [score for _, score, _ in written if score is not None]
    if not given and _is_best_first(labels):
        raise ValueError(
            "seems to list its best level first. List them from worst to best, or give each a score"
        )
    try:
        scores = [float(str(score)) for score in given] or [n / (len(labels) - 1) for n in range(len(labels))]
    except ValueError:
        scores = []
    if len(scores) < len(labels) or not all(0 <= score <= 1 for score in scores):
        raise ValueError("give every level a score from 0 to 1, such as 0.5, or give none a score")
    return Levels(
        tuple(
            Level(label, score, meaning) for (label, _, meaning), score in zip(written, scores, strict=True)
        )
    )


def _is_best_first(labels: list[str]) -> bool:
    if all(label.isdecimal() for label in labels):
        return int(labels[0]) > int(labels[-1])
    first, last = (set(re.split(r"[ _-]", label)) for label in (labels[0], labels[-1]))
    return bool(first & _GOOD and not first & _BAD and last & _BAD)
