"""Whether an answer is the gold value, by that value's type."""

import re
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Context, Decimal

from sgieval.rubrics.answer.magnitudes import Finding
from sgieval.rubrics.answer.parts import tidy
from sgieval.rubrics.answer.words import is_qualified
from sgieval.rubrics.values.notation import MAX_CHARS, plain
from sgieval.rubrics.values.quantities import read_quantity

_CATEGORY_WORDS = 3
"""A longer text, such as a title, can be put in other words."""
_HEDGE_WORDS = 4

_CANNOT = re.compile(
    r"(?i)\b(?:not[ _]possible|impossible|unanswerable|not answerable|insufficient (?:data|information)"
    r"|(?:cannot|can['’]t|can not|unable to) (?:be )?(?:determine|answer|compute|calculate)(?:e?d)?)\b"
    r"|^\W*n/a\W*$"
)
_VALUE_BEFORE = re.compile(r"(?i)^\W{0,9}\d|\bor\W{0,9}$")
_GUESS = re.compile(
    r"(?i)^\W{0,9}or\b|\b(?:guess|maybe|perhaps)\b"
    r"|\b(?:probably|likely|roughly|about|approximately|is|was) "
    r"-?\d++(?>(?:\.\d++)?)(?! (?:rows?|files?|values?)\b)"
)
_HEDGE = re.compile(r"(?i)\b(?:or|and|either|neither|not|maybe)\b|n['’]t|[,;/|]")
_DOUBT = re.compile(r"(?i)\b(?:not|if|unless|or|maybe)\b|n['’]t")
_LEAD = re.compile(
    r"(?is)(?:.*?(?:\b(?:is|was|are|equals)\b:?|[:=])|yes\b[,.]?|about|approximately|roughly|[~≈]) *"
)
_COUNT = r"(?:[np] ?[<=>] ?[\d.e-]+|\d+ (?:rows?|files?|times|occurrences|s\.?f\.?|sig\w*\.? fig\w*))"
_REMARK = re.compile(rf"(?is)(?: \({_COUNT}\)|, {_COUNT})\W{{0,9}}$|,? (?:because|since)\b.*")
_TOKEN = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?|[^\W\d_]+(?:-(?!\w))?|[+<>≤≥#]")
_TRUTH = {"yes": True, "true": True, "no": False, "false": False}


def abstains(answer: str) -> bool:
    """A reason may go with it, but no value and no guess."""
    said = _CANNOT.search(text := plain(answer[-MAX_CHARS:]))
    if said is None:
        return False
    return not _VALUE_BEFORE.search(text[: said.start()]) and not _GUESS.search(text[said.end() :])


def same_integer(gold: Decimal, answer: str) -> Finding:
    value = _number(answer)
    return value if isinstance(value, Finding) else Finding(value == gold, "an integer must be exact")


def same_float(gold: Decimal, answer: str, asked_figures: int) -> Finding:
    """At one figure fewer than was asked for. The gold value is rounded, so a last 5 may round down."""
    value, figures = _number(answer), max(1, asked_figures - 1)
    if isinstance(value, Finding):
        return value
    same = value == Context(figures, ROUND_HALF_DOWN).plus(gold) or any(
        Context(count, ROUND_HALF_UP).plus(value) == Context(count, ROUND_HALF_UP).plus(gold)
        for count in (figures, asked_figures)
    )
    return Finding(same, f"at {figures} significant figure{'s' * (figures > 1)}")


def same_truth(gold: bool, answer: str) -> Finding:
    said = re.match(
        r"(?i)\W*(yes|no|true|false)\b(?! +(?!we\b|it\b|there\b|the\b|because\b|since\b|or\b)\w)", answer
    )
    if not said:
        said = re.search(r"(?i)(?:\bis|:) \W{0,9}(yes|no|true|false)\W*$", answer)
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
    if len(expected) > _CATEGORY_WORDS and not {*expected}.isdisjoint(tokens(answer)):
        return Finding(None, "it may say the same in other words")
    if f" {' '.join(expected)} " not in f" {' '.join(tokens(answer))} ":
        return Finding(False)
    others = readings[-1].casefold().replace(gold.casefold(), " ")
    if _HEDGE.search(others) and len(tokens(others)) <= _HEDGE_WORDS:
        return Finding(False, "it names another too, or denies this one")
    return Finding(None, "its other words may name another category")


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.casefold())


def _number(answer: str) -> Decimal | Finding:
    """The one value that is stated, or else the finding."""
    text = _REMARK.sub("", tidy(plain(answer[:MAX_CHARS])).rstrip("!"))  # A statistic is no factorial.
    quantity = read_quantity(text)
    if quantity is None and (lead := _LEAD.match(text)) and not _DOUBT.search(lead[0]):
        quantity = read_quantity(re.sub(r"^(?:about|approximately|roughly|[~≈]) *", "", text[lead.end() :]))
    if quantity is None:
        return Finding(None if re.search(r"\d", text) else False, "it states no number plainly")
    if re.match(r"[\s(]*(?:or|maybe|to|and|[-–,;/])\s*[-+.]?\d", quantity.rest):
        return Finding(False, "it gives more than one value")
    if re.search(r"\d", quantity.rest) or is_qualified(quantity.rest) or _DOUBT.search(quantity.rest):
        return Finding(None, "what follows the number may change it")
    return quantity.value
