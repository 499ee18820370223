"""Whether two quantities are the same, given how precise the answer has to be."""

import math
import re
from dataclasses import dataclass, replace
from decimal import Decimal

from sgieval.rubrics.values.notation import plain
from sgieval.rubrics.values.quantities import Quantity, in_units_of, with_rounded_zero
from sgieval.rubrics.values.units import Unit, read_unit

DEFAULT_TOLERANCE = 0.01
"""Three significant figures, and rounding on the way to them, stay within this."""

_NOISE = Decimal("1e-12")
"""The relative gap that floating point leaves in one computed value. It tells 10^11 + 1 from 10^11."""
_TENTH, _HALF = Decimal("0.1"), Decimal("0.5")
_RADIANS_PER_DEGREE = Decimal(math.pi) / 180
_QUESTION_CHARS = 5000
_ENDING_CHARS = 200
_COUNT = re.compile(
    r"(?i)\bhow many( \w+)|\bnumber of( \w+)|\b(?:what|which) year\b|\bwhen (?:did|was|were)\b"
)
_MEASURE = re.compile(r"(?:\d[ $~]*(?:\\(?:mathrm|text)\{[ ~]*)?|\bin (?:units of )?)([^\W\d]+|[%°])")
_DIGITS_ASKED = re.compile(
    r"(?i)decimal places?|significant (?:fig|digit)|\bsig\.? ?figs?\b"
    r"|to the nearest|\bto 0\.0*1\b|\d ?(?:d\.p|s\.f)\b"
)
_DOSES = {"Gy": "absorbed", "Sv": "equivalent"}
_INTERVAL = re.compile(r"(?i)change|difference|rise|increase|decrease|drop|elevation|depression|Δ|\\Delta")


@dataclass(frozen=True)
class Finding:
    same: bool | None
    """None where rules cannot tell."""
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class Precision:
    question: str
    tolerance: float | None = None
    """A relative tolerance that the user set."""
    as_written: bool = False
    """Unless a tolerance is set, the answer must round to the reference."""

    def asks_for_count(self) -> bool:
        asked = list(_COUNT.finditer(self.question[-_QUESTION_CHARS:]))
        # "How many grams" asks for a measure.
        return bool(asked) and not read_unit(asked[-1][1] or asked[-1][2] or "")[0]

    @property
    def request(self) -> str:
        """The question's last sentence."""
        return re.split(r"[.?!]\s", self.question.strip()[-_ENDING_CHARS:])[-1]

    def asks_for_digits(self) -> bool:
        return bool(_DIGITS_ASKED.search(self.question[-_QUESTION_CHARS:]))

    def unit_asked_for(self) -> Unit | None:
        """The unit of a bare number, where the question ends on "in seconds" or the like."""
        ending = plain(self.question[-_ENDING_CHARS:])
        units = (
            read_unit(ending[named.end() :])[0] for named in re.finditer(r"\bin(?: units of)?(?= )", ending)
        )
        return next(filter(None, reversed(list(units))), None)

    def mentions_units(self) -> bool:
        return any(read_unit(f" {word}")[0] for word in _MEASURE.findall(self.question[-_QUESTION_CHARS:]))


def same_magnitude(reference: Quantity, answer: Quantity, precision: Precision) -> Finding:
    if bool(reference.unit) != bool(answer.unit) and (asked := precision.unit_asked_for()):
        with_unit = reference if reference.unit else answer
        if in_units_of(with_unit, asked) and not asked.is_percent:
            reference, answer = (replace(each, unit=each.unit or asked) for each in (reference, answer))
    if reference.unit and answer.unit:
        values = in_units_of(answer, reference.unit)
        if not values:
            if _may_be_shorthand(reference.unit, answer.unit):
                return Finding(None, "one unit may be shorthand for the other")
            return Finding(False, "the units measure different things")
        if not precision.as_written:
            values = with_rounded_zero(values, reference.unit, answer.unit)
    elif reference.unit and reference.unit.is_percent:
        values = [answer.value, answer.value * 100]
    elif answer.unit and answer.unit.is_percent:
        # Against 0.42, "0.42%" is a hundred times too small, unless a percentage was asked for.
        bare_is_percent = abs(reference.value) >= 1 or re.search(r"(?i)%|per ?cent", precision.question)
        values = [answer.value / 100, *([answer.value] if bare_is_percent else [])]
    elif _is_degrees(answer.unit) and reference.step is None:
        values = [answer.value, answer.value * _RADIANS_PER_DEGREE]
    elif _is_degrees(reference.unit) and answer.step is None:
        values = [answer.value, answer.value / _RADIANS_PER_DEGREE]
    else:
        values = [answer.value]

    findings = [_close(reference, answer, value, precision) for value in values]
    match = next((finding for finding in findings if finding.same), None)
    if doubt := (_doubt_of_match if match else _doubt)(reference, answer, precision):
        return Finding(None, doubt)
    return match or findings[0]


def _close(reference: Quantity, answer: Quantity, value: Decimal, precision: Precision) -> Finding:
    target = reference.value
    gap = abs(value - target)
    computed = reference.step is None or answer.step is None or value != answer.value
    if gap == 0 or (computed and gap <= abs(target) * _NOISE):
        return Finding(True)
    unitless = not reference.unit and not answer.unit
    unitless_integer = unitless and reference.whole
    if precision.tolerance is None and precision.as_written and reference.step is not None:
        half = reference.step / 2
        rounds = gap < half or (gap == half and abs(value) < abs(target))
        return Finding(rounds, "at the reference's written precision")
    if unitless and target == target.to_integral_value() and precision.asks_for_count():
        return Finding(False, "a count or a year must be exact")
    may_be_exact = False
    if precision.tolerance is None:
        is_measure = _is_rounding(target, value) or precision.mentions_units()
        may_be_exact = unitless and answer.whole and not is_measure
        if may_be_exact and reference.whole:
            return Finding(False, "a count or a year must be exact")
        if answer.step is None and (reference.step is None or unitless_integer):
            return Finding(False, "exact forms must be equal")
        if precision.as_written and answer.step and value == answer.value and gap > answer.step / 2:
            return Finding(False, "at the answer's written precision")
    tolerance = DEFAULT_TOLERANCE if precision.tolerance is None else precision.tolerance
    is_near = gap <= abs(target) * Decimal(str(tolerance))
    # pandas saves the integers of a column that has a gap or a fraction as 1905.0.
    if is_near and may_be_exact and reference.step == _TENTH and target == target.to_integral_value():
        return Finding(None, "the reference may be a count or a year that was saved as a decimal")
    if precision.tolerance is None and not precision.as_written and reference.step:
        rounds = gap <= reference.step / 2
        if answer.step is None and rounds and abs(target) >= 10 * reference.step:
            return Finding(True, "at the reference's written precision")
        is_rounded = answer.step is not None and value == answer.value and gap <= answer.step / 2
        if is_near != (rounds or is_rounded) and precision.asks_for_digits():
            return Finding(None, "the question asks for a precision of its own")
    return Finding(is_near, f"at a tolerance of {tolerance * 100:g}%")


def _is_rounding(one: Decimal, other: Decimal) -> bool:
    """As 101300 is of 101325. Below six digits, trailing zeros do not show that a number was rounded."""
    places = [int(number.normalize().as_tuple().exponent) for number in (one, other)]
    return abs(one) >= 100_000 and max(places) >= 2 and abs(one - other) <= Decimal(5).scaleb(max(places) - 1)


def _is_degrees(unit: Unit | None) -> bool:
    return unit is not None and unit.terms[0][0] in ("°", "deg", "degree", "degrees")


def _doubt_of_match(reference: Quantity, answer: Quantity, precision: Precision) -> str | None:
    """A reading under which two values that agree could still differ."""
    if not reference.unit or not answer.unit or reference.unit.terms == answer.unit.terms:
        return None
    if {_DOSES.get(unit.terms[0][0][-2:]) for unit in (reference.unit, answer.unit)} == {*_DOSES.values()}:
        return "a gray is a sievert only for some kinds of radiation"
    if in_units_of(answer, reference.unit) == in_units_of(answer, reference.unit, as_interval=True):
        return None
    if _INTERVAL.search(precision.request):
        return "it may be a temperature interval, which converts with no offset"
    # 1% of 310 K is three degrees, and 1% of 37 °C is a third of one.
    back = with_rounded_zero(in_units_of(reference, answer.unit), reference.unit, answer.unit)
    slack = max(abs(answer.value) * Decimal(DEFAULT_TOLERANCE), (answer.step or 0) * Decimal("0.5"), _HALF)
    if precision.tolerance is None and all(abs(value - answer.value) > slack for value in back):
        return "the temperatures are close on only one of their two scales"
    return None


def _doubt(reference: Quantity, answer: Quantity, precision: Precision) -> str | None:
    """A reading under which two values that differ could still be the same."""
    if reference.unit and answer.unit:
        intervals = in_units_of(answer, reference.unit, as_interval=True)
        close = any(_close(reference, answer, value, precision).same for value in intervals)
        return "it may be a temperature interval" if close and _INTERVAL.search(precision.question) else None
    units = [unit for unit in (reference.unit, answer.unit) if unit]
    if (units and not units[0].is_percent) or reference.multiplied != answer.multiplied:
        for power in (-12, -9, -6, -3, 3, 6, 9, 12):
            if _close(reference, answer, answer.value.scaleb(power), precision).same:
                return "only one has a unit, and the other may be in a multiple of it"
    return None


def _may_be_shorthand(one: Unit, other: Unit) -> bool:
    """As kJ is for kJ/mol, Hz for rad/s, and "mm" for "mM" in a careless hand."""
    first, second = ({(name.lower(), power) for name, power in unit.terms} for unit in (one, other))
    if first <= second or second <= first:
        return not any(name in ("s", "h", "min") for name, _ in first ^ second)
    differences = (a.dimensions ^ b.dimensions for a in one.meanings for b in other.meanings)
    return any(
        {name for name, _ in difference} <= {"radian", "mole", "count"} for difference in differences
    ) and all(meaning.dimensions for meaning in one.meanings + other.meanings)
