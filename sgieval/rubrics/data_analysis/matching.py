"""Whether an answer is the gold value, by that value's type."""

import re
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Context, Decimal

from sgieval.rubrics.answer.magnitudes import Finding
from sgieval.rubrics.answer.parts import tidy
from sgieval.rubrics.answer.words import is_qualified
from sgieval.rubrics.values.notation import MAX_CHARS, plain
from sgieval.rubrics.values.quantities import read_quantity

_CATEGORY_WORDS = 6
"""A longer text, such as a title, can be put in other words."""

_CANNOT = (
    r"(?:not[ _]possible|impossible|unanswerable|not answerable|insufficient data"
    r"|(?:cannot|can['’]t|can not) be (?:determined|answered|computed|calculated))\b"
)
_ABSTENTION = re.compile(
    rf"(?i)\W*(?:[^\d.,;:]{{0,60}}\b(?:is|it['’]s|it|this|question|answer|value) )?{_CANNOT}"
)
_GUESS = re.compile(r"(?i)^\W*or\b|\b(?:but|maybe|perhaps|probably|otherwise|guess|estimate)\b")
_HEDGE = re.compile(r"(?i)\b(?:or|and|either|neither|not|maybe)\b|n['’]t|[,;/|]")
_DOUBT = re.compile(r"(?i)\b(?:not|if|unless|or|maybe)\b|n['’]t")
_LEAD = re.compile(r"(?is)(?:.*?(?:\b(?:is|was|are|equals)\b:?|[:=])|about|approximately|roughly|[~≈]) *")
_REMARK = re.compile(r"(?is) \([^()]*\d[^()]*\)\W*$|,? (?:because|since|with \d|p ?[<=>]).*")
_TOKEN = re.compile(r"(?<!\w)-?\d+(?:\.\d+)?(?!\w)|[^\W_]+(?:-(?!\w))?|[+<>≤≥#]")
_TRUTH = {"yes": True, "true": True, "no": False, "false": False}


def abstains(answer: str) -> bool:
    """A reason may follow, but no guess."""
    opening = _ABSTENTION.match(answer)
    return opening is not None and not _GUESS.search(answer[opening.end() :])


def same_integer(gold: Decimal, answer: str) -> Finding:
    value = _number(answer)
    return value if isinstance(value, Finding) else Finding(value == gold, "an integer must be exact")


def same_float(gold: Decimal, answer: str, asked_figures: int) -> Finding:
    """At one figure fewer than was asked for. The gold value is rounded, so its 5 can go either way."""
    value, figures = _number(answer), max(1, asked_figures - 1)
    if isinstance(value, Finding):
        return value
    golds = {Context(figures, rounding).plus(gold) for rounding in (ROUND_HALF_UP, ROUND_HALF_DOWN)}
    as_asked = Context(asked_figures, ROUND_HALF_UP)
    same = Context(figures, ROUND_HALF_UP).plus(value) in golds or as_asked.plus(value) == as_asked.plus(gold)
    return Finding(same, f"at {figures} significant figure{'s' * (figures > 1)}")


def same_truth(gold: bool, answer: str) -> Finding:
    said = re.match(
        r"(?i)\W*(yes|no|true|false)\b(?! +(?!we\b|it\b|there\b|the\b|because\b|since\b|or\b)\w)", answer
    )
    if not said:
        said = re.search(r"(?i)(?:\bis|:) \W*(yes|no|true|false)\W*$", answer)
    if not said:
        return Finding(None if len(answer.split()) > 2 else False, "it says neither yes nor no")
    if re.search(
        r"(?i)\b(?:yes|no|true|false)(?: (?:or|and) | ?[/,] ?)(?:maybe )?(?:yes|no|true|false)\W*$", answer
    ):
        return Finding(False, "it hedges")
    return Finding(_TRUTH[said[1].lower()] == gold)


def same_text(gold: str, answer: str) -> Finding:
    """The category is named, in whole words, and no other."""
    if (truth := _TRUTH.get(gold.strip().lower())) is not None:
        return same_truth(truth, answer)
    expected = tokens(gold) or [gold.strip()]
    stated = _REMARK.sub("", answer[:MAX_CHARS])
    lead = _LEAD.match(stated)
    readings = [answer, stated, *([stated[lead.end() :]] if lead and not _DOUBT.search(lead[0]) else [])]
    if any((tokens(text) or [text.strip()]) == expected for text in readings):
        return Finding(True)
    if re.fullmatch(r"-?\d+(?:\.\d+)?", gold) and _number(answer) == Decimal(gold):
        return Finding(True)
    if len(expected) > _CATEGORY_WORDS:
        return Finding(None, "it may say the same in other words")
    if f" {' '.join(expected)} " not in f" {' '.join(tokens(answer))} ":
        return Finding(False)
    others = readings[-1].casefold().replace(gold.casefold(), " ")
    if _HEDGE.search(others) and len(tokens(others)) <= _CATEGORY_WORDS - 2:
        return Finding(False, "it names another too, or denies this one")
    return Finding(None, "its other words may name another category")


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.casefold())


def _number(answer: str) -> Decimal | Finding:
    """The one value that is stated, or else the finding."""
    text = _REMARK.sub("", tidy(plain(answer[:MAX_CHARS])))
    quantity = read_quantity(text)
    if quantity is None and (lead := _LEAD.match(text)) and not _DOUBT.search(lead[0]):
        quantity = read_quantity(re.sub(r"^(?:about|approximately|roughly|[~≈]) *", "", text[lead.end() :]))
    if quantity is None:
        return Finding(None if re.search(r"\d", text) else False, "it states no number plainly")
    if re.match(r"\s*(?:or|to|and|[-–,;/])\s*[-+.]?\d", quantity.rest):
        return Finding(False, "it gives more than one value")
    if re.search(r"\d", quantity.rest) or is_qualified(quantity.rest) or _GUESS.search(quantity.rest):
        return Finding(None, "what follows the number may change it")
    return quantity.value
