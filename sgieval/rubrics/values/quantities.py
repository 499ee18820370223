"""A number with its unit and its written precision."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from sgieval.rubrics.values.formulas import read_formula
from sgieval.rubrics.values.units import Unit, read_unit

THOUSANDS = r"(?<![\d.])[1-9]\d{0,2}(?:,\d{3})+(?!\d)"

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_MULTIPLES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}

_EXPONENT = r"[-+]?\d{1,4}(?!\d|\.\d)"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?:10\^(?P<alone>{_EXPONENT})"
    rf"|(?P<digits>(?:{THOUSANDS}|[1-9]\d{{0,2}}(?: \d{{3}})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)"
    rf"(?:[eE](?P<e>{_EXPONENT})|(?: ?[*xX] ?| )10\^(?P<power>{_EXPONENT}))?)(?:st|nd|rd|th)?",
    re.ASCII,
)
_MIXED = re.compile(r"([-+]?)(\d+) (\d+/\d+)")
_SPELT = re.compile(rf"(?:({'|'.join(_TENS)})\b[- ]?)?(?:({'|'.join(_SMALL)})\b(?!-))?", re.IGNORECASE)
_MULTIPLE = re.compile(rf" ?({'|'.join(_MULTIPLES)})s?\b", re.IGNORECASE)
_UNCERTAINTY = re.compile(
    r"^(?:\(([-+]?[\d.]+) ?(?:±|\+/-) ?[\d.]+\)|([-+]?[\d.]+) ?(?:±|\+/-) ?[\d.]+|([-+]?\d+\.\d+)\(\d\d?\))"
)
"""As in (6.67 ± 0.02) × 10^-11, 6.67 ± 0.02 and 6.67(2)."""
_ARITHMETIC = re.compile(
    r" ?(?:[-+*/^] ?(?:[\d(.π√-]|pi\b|sqrt|e\b|ln|log)|[π√!]|pi\b|sqrt|ln\b|e\^|a?(?:cos|sin|tan))|\("
)
_MAX_CUTS = 8
_ROUNDED_ZERO = Decimal("0.15")
"""Many take 0 °C as 273 K."""


@dataclass(frozen=True, kw_only=True)
class Quantity:
    value: Decimal
    step: Decimal | None
    """The worth of the last digit written. None for an exact form, such as 3π/4."""
    whole: bool
    """Written as a plain integer."""
    unit: Unit | None
    multiplied: bool
    """Written with a word such as "million"."""
    rest: str
    """The text that follows."""


def read_quantity(text: str) -> Quantity | None:
    """The quantity with which plain text starts."""
    text = _UNCERTAINTY.sub(r"\1\2\3", text)
    read = _digits(text) or _exact(text) or _spelt(text)
    if not read:
        return None
    value, step, rest = read
    whole = step == 1 and not re.search(r"\d[.eE^]-?\d", text[: len(text) - len(rest)])
    if multiple := _MULTIPLE.match(rest):
        power = _MULTIPLES[multiple[1].lower()]
        value, step, rest = value.scaleb(power), step and step.scaleb(power), rest[multiple.end() :]
    unit, rest = read_unit(rest) if rest else (None, "")
    if re.match(r"[\w^/*+]|:\d|-(?!fold\b)\w", rest) and not (unit and re.match(r"/ ?[^\W\d]{3}", rest)):
        return None  # Part of a name or a formula: 2-propanol, 16S, 2x.
    return Quantity(
        value=value, step=step, whole=whole and not multiple, unit=unit, multiplied=bool(multiple), rest=rest
    )


def _digits(text: str) -> tuple[Decimal, Decimal | None, str] | None:
    number = _NUMBER.match(text)
    if not number or _ARITHMETIC.match(text, number.end()) or _MIXED.match(text):
        return None
    digits = re.sub("[, ]", "", number["digits"] or "1")
    value = Decimal(f"{number['sign']}{digits}e{number['alone'] or number['e'] or number['power'] or 0}")
    step = None if number["alone"] else Decimal(1).scaleb(int(value.as_tuple().exponent))
    return value, step, text[number.end() :]


def _exact(text: str) -> tuple[Decimal, None, str] | None:
    """The longest start of the text that is arithmetic with no variables."""
    if "=" in text or not re.search(r"[\dπ]|\bpi\b|^e$", text):
        return None
    if mixed := _MIXED.match(text):
        text = f"{mixed[1]}({mixed[2]}+{mixed[3]}){text[mixed.end() :]}"
    ends = [gap.start() for gap in re.finditer(r" |%|°$|$", text)]
    for end in sorted(ends[-_MAX_CUTS:], key=lambda end: (text[:end].endswith("°"), -end)):
        formula = read_formula(text[:end])
        if formula and not formula.variables:
            value = None if formula.ambiguous or re.match(r" ?[-+*/^]", text[end:]) else formula.at({})
            return None if value is None else (Decimal(repr(value)), None, text[end:])
    return None


def _spelt(text: str) -> tuple[Decimal, Decimal, str] | None:
    words = _SPELT.match(text)
    if (
        not words
        or not words[0]
        or re.search(r"(?i)\b(?:half|thirds?|quarters?|dozen|point|\w+ths?)\b", text)
    ):
        return None
    tens = 20 + 10 * _TENS.index(words[1].lower()) if words[1] else 0
    ones = _SMALL.index(words[2].lower()) if words[2] else 0
    return Decimal(tens + ones), Decimal(1), text[len(words[0].rstrip()) :]


def read_ratio(text: str) -> list[Fraction] | None:
    """The share of each term in a ratio such as 9:3:3:1."""
    if not re.fullmatch(r"\d{1,9}(?:\.\d{1,9})?(?: ?: ?\d{1,9}(?:\.\d{1,9})?){1,20}", text):
        return None
    terms = [Fraction(term.strip()) for term in text.split(":")]
    return [term / (sum(terms) or 1) for term in terms]


def in_units_of(quantity: Quantity, target: Unit, *, as_interval: bool = False) -> list[Decimal]:
    """The value in another unit, once for each way of reading the two that gives them one dimension."""
    if quantity.unit is None or quantity.unit.terms == target.terms:
        return [quantity.value]
    values = []
    for source in quantity.unit.meanings:
        for goal in target.meanings:
            if source.dimensions == goal.dimensions:
                shift = 0 if as_interval else _clean(source.offset - goal.offset)
                base = quantity.value * _clean(source.factor) + shift
                values.append(base / _clean(goal.factor))
    return values


def with_rounded_zero(values: list[Decimal], one: Unit, other: Unit) -> list[Decimal]:
    """Between kelvin and Celsius, also what a conversion gives with 273 for 273.15."""
    if {round(unit.meanings[-1].offset, 2) for unit in (one, other)} != {0, 273.15}:
        return values
    return values + [value + shift for value in values[:1] for shift in (_ROUNDED_ZERO, -_ROUNDED_ZERO)]


def _clean(number: float) -> Decimal:
    """Without the binary noise that makes a litre 0.0010000000000000002 cubic metres."""
    return Decimal(f"{number:.14g}")
