"""Whether two stated values agree: by their quantities where that decides it, and otherwise by a judge."""

import re
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache

from sgieval.rubrics.values.notation import MAX_CHARS, plain
from sgieval.rubrics.values.quantities import (
    Quantity,
    in_units_of,
    read_quantity,
    read_ratio,
    with_rounded_zero,
)
from sgieval.rubrics.values.units import Meaning, Unit, read_unit

_MAX_QUANTITIES = 50
_NUMBER_START = re.compile(r"(?<![\w.^-])-?\.?\d")
_WORD = re.compile(r"[^\W_]+|[+<>≤≥]|(?<=\w)-(?!\w)")
_BLANKS = ("", "none", "null", "n/a", "tbd")
_RANGE_WORDS = ("to", "or", "and")
"""A unit after the second of two numbers that these join is the first one's too."""
_FAMILIES = [
    {frozenset(dimensions.items()) for dimensions in family}
    for family in (
        [{"second": -1}, {"meter": 1, "second": -2}],
        [{"gram": 1}, {"mole": 1}],
        [{}, {"gram": 1, "meter": -3}, {"mole": 1, "meter": -3}],
    )
]
# Spellings of the bench that are no units to Pint.
_LAB_SPELLINGS = [
    (re.compile(r"(?<=\d) ?(?:[x*] ?g|rcf)\b", re.IGNORECASE), " standard_gravity"),
    (re.compile(r"(?<=\d) ?[xX*](?![\w(]| ?\d)"), " fold"),
    (re.compile(r"(?<=\d)-fold"), " fold"),
    (re.compile(r"(?<=\d) ?- ?(?=\d)"), " to "),
    (re.compile(r"(?<=\d)-(?=[a-z])"), " "),
]


def same_literal(reference: str, given: str, key: str, tolerance: float) -> bool | None:
    """None if the two differ in words, which may be a rewording or a wrong reagent."""
    if reference == given:
        return True
    if given.strip(" .…?").lower() in _BLANKS:
        return reference.strip(" .…?").lower() in _BLANKS
    if max(len(reference), len(given)) > MAX_CHARS:
        return None
    if (ratio := read_ratio(reference)) and (other := read_ratio(given)):
        return ratio == other
    (wanted, wanted_words), (stated, stated_words) = _read(reference), _read(given)
    if not wanted or not stated:
        return (not wanted and not stated and wanted_words == stated_words) or None
    implied = _unit_in(key)
    if len(wanted) == len(stated):
        verdicts = [_same(one, other, implied, tolerance) for one, other in zip(wanted, stated, strict=True)]
        if all(verdicts):
            return wanted_words == stated_words or None
        if wanted_words == stated_words and False in verdicts:
            return False
    # Whatever the words, "0.1 M NaOH" is not "17 M sodium hydroxide". More numbers could add up to it.
    if len(wanted) == len(stated) == 1 and wanted[0].unit and stated[0].unit:
        return _same(wanted[0], stated[0], implied, tolerance)
    return None


def spelling(text: str) -> str:
    """A value without its differences of case and spacing."""
    return "".join(text.casefold().split())


@lru_cache(maxsize=4096)
def gist(text: str) -> tuple[str, ...]:
    """A value's words, and its quantities in base units: what two spellings of it are likely to share."""
    quantities, words = _read(text[:MAX_CHARS])
    meanings = [each.unit.meanings[-1] if each.unit else Meaning(1, 0, frozenset()) for each in quantities]
    sizes = (
        float(each.value) * unit.factor + unit.offset for each, unit in zip(quantities, meanings, strict=True)
    )
    return (*(f"{size:.3e}" for size in sizes), *words)


@lru_cache(maxsize=4096)
def _read(text: str) -> tuple[tuple[Quantity, ...], tuple[str, ...]]:
    """The quantities in a value, and its other words."""
    text = plain(text)
    for pattern, replacement in _LAB_SPELLINGS:
        text = pattern.sub(replacement, text)
    quantities: list[Quantity] = []
    words = []
    while len(quantities) < _MAX_QUANTITIES and (start := _NUMBER_START.search(text)):
        quantity = read_quantity(text[start.start() :])
        if quantity:
            if quantities and not quantities[-1].unit and text[: start.start()].strip() in _RANGE_WORDS:
                quantities[-1] = replace(quantities[-1], unit=quantity.unit)
            quantities.append(quantity)
        words.append(text[: start.start() if quantity else start.end()])
        text = quantity.rest if quantity else text[start.end() :]
    tokens = [token for token in _WORD.findall(" ".join([*words, text])) if token != "of"]
    # Case tells CO from Co.
    return tuple(quantities), tuple(token if len(token) == 2 else token.casefold() for token in tokens)


def _unit_in(key: str) -> Unit | None:
    """The unit of a bare number, where the key gives it, as `minutes` and `volume_mL` do."""
    last = key.rpartition(" ")[2]
    unit, rest = read_unit(f" {last}") if len(last) > 2 or last in ("h", "s") else (None, "")
    return None if rest else unit


def _same(wanted: Quantity, stated: Quantity, implied: Unit | None, tolerance: float) -> bool | None:
    if implied:
        if wanted.unit is None and in_units_of(stated, implied):
            wanted = replace(wanted, unit=implied)
        elif stated.unit is None and in_units_of(wanted, implied):
            stated = replace(stated, unit=implied)
    values = in_units_of(stated, wanted.unit) if wanted.unit else [stated.value]
    if not values:
        return None if _may_convert(wanted, stated) else False
    if wanted.unit and stated.unit:
        values = with_rounded_zero(values, wanted.unit, stated.unit)
    percents = [quantity.unit is not None and quantity.unit.is_percent for quantity in (wanted, stated)]
    if any(percents) and not (wanted.unit and stated.unit):
        values.append(stated.value * 100 if percents[0] else stated.value / 100)
    is_count = wanted.whole and not wanted.unit and not stated.unit
    allowed = 0 if is_count else abs(wanted.value) * Decimal(str(tolerance))
    return any(abs(value - wanted.value) <= allowed for value in values)


def _may_convert(one: Quantity, other: Quantity) -> bool:
    """3000 rpm is 1000 x g on some rotor, and 1 mg/mL is 15 µM of some protein."""
    kinds = {each.unit.meanings[0].dimensions for each in (one, other) if each.unit}
    return any(kinds <= family for family in _FAMILIES)
