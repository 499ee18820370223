"""Units. Pint knows what each name is worth; the spellings that join names are read here.

Pint's own parser is not given the text, because it evaluates exponents and reads `J/mol K` as J·K/mol.
"""

import re
import threading
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice, product
from math import isfinite, prod
from typing import Any

_MAX_TERMS = 8
_MAX_READINGS = 8

# Each spelling, with all that scientists mean by it.
_MEANINGS = {
    "C": "coulomb degC",
    "F": "farad degF",
    "°C": "degC",
    "°F": "degF",
    "°K": "kelvin",
    "°R": "degR",
    **dict.fromkeys(["°", "deg", "degree", "degrees"], "degree degC degF"),
    **dict.fromkeys(["lb", "lbs", "pound", "pounds"], "pound force_pound"),
    **dict.fromkeys(["ton", "tons"], "short_ton metric_ton"),
    **dict.fromkeys(["rpm", "RPM", "bpm"], "per_minute"),
    **dict.fromkeys(["bp", "nt"], "base_pair"),
    **dict.fromkeys(["kb", "kbp"], "kilobase_pair"),
    "%": "percent",
    "‰": "permille",
    "AU": "astronomical_unit absorbance_unit",
    "G": "lab_gauss",
    "centigrade": "degC",
    "gm": "gram",
    "wk": "week",
    "KJ": "kJ",
    "Kg": "kg",
    "Km": "km",
    "KW": "kW",
    "KHz": "kHz",
    "kPA": "kPa",
    "hz": "Hz",
    "ev": "eV",
    "BTU": "Btu",
    "HP": "hp",
    "Ohm": "ohm",
    "Cal": "kcal",
    "Calorie": "kcal cal",
    "Calories": "kcal cal",
    "gauss": "lab_gauss",
}
_DEFINITIONS = [
    "per_minute = 1 / minute",
    "ppb = 1e-9",
    "base_pair = [sequence_length]",
    "lab_gauss = 1e-4 * tesla",
    "jansky = 1e-26 * watt / meter ** 2 / hertz = Jy",
]
# Pint reads these as attoseconds, technical atmospheres and the like. In an answer they are words.
_WORDS = frozenset("am as at are has mass pi point points count counts turn turns cycle cycles".split())
_LETTERS = frozenset("msghlLKJNVAWCFTMHSGDUΩÅ%‰°")
_SPACED_LETTERS = frozenset("deut")
"""`2 d` is two days, while `2d` is algebra."""
_POWER_WORDS = {"square": 2, "sq": 2, "cubic": 3, "cu": 3}

_PHRASES = re.compile(
    r"(?i)\b(?:deg(?:rees?)?\.? ?(celsius|centigrade|fahrenheit|kelvin|[CFK])\b|per cent\b)"
)
_COMPOUNDS = re.compile(r"(?i)\b(light|electron|astronomical|watt|kilowatt)[ -](year|volt|unit|hour)")
_TOKEN = re.compile(
    r"(?P<gap> ?)(?:(?P<name>°[CFKR]\b|[%‰°]|[^\W\d_]+(?:_[a-z]{4,})?)(?P<digits>-?[1-9](?![\w.]\w|\w))?"
    r"|\^(?P<power>[-+]?\d(?!\d))|(?P<sign>[/*().-])|1(?= ?/))"
)
_PRODUCT = re.compile("(k?[NJV])([msK])")
_RATIO = re.compile("([ck]?m|k?g|k?J|mol|W)(s|L|mol|c?m)")
"""Read as two names before a negative power, as in ms^-1 and gcm^-3."""
_PINT = threading.Lock()


@dataclass(frozen=True)
class Meaning:
    """One meaning of a unit: base value = value × factor + offset."""

    factor: float
    offset: float
    dimensions: frozenset[tuple[str, float]]


@dataclass(frozen=True)
class Unit:
    terms: tuple[tuple[str, int], ...]
    """Names and their powers, as written."""
    meanings: tuple[Meaning, ...]

    @property
    def is_percent(self) -> bool:
        return self.meanings[0] == Meaning(0.01, 0, frozenset())


@lru_cache(maxsize=4096)
def read_unit(text: str) -> tuple[Unit | None, str]:
    """The unit with which plain text starts, and the text after it."""
    text = _COMPOUNDS.sub(r"\1_\2", _PHRASES.sub(_symbol, text)).replace("mm Hg", "mmHg")
    terms: list[tuple[str, int]] = []
    groups: list[tuple[int, int]] = []
    side, times, raised_from, position, end = 1, 1, 0, 0, 0
    while len(terms) < _MAX_TERMS and (token := _TOKEN.match(text, position)):
        position, name = token.end(), token["name"]
        power = token["power"] or {"squared": "2", "cubed": "3"}.get(name)
        if power and terms:
            terms[raised_from:] = [(each, exponent * int(power)) for each, exponent in terms[raised_from:]]
            end = position
        elif name == "per" or token["sign"] == "/":
            side = -1  # All that follows a slash is below the line, as in J/mol K.
        elif name in _POWER_WORDS:
            times = _POWER_WORDS[name]
        elif name and (names := _names(token, text)):
            terms += [(each, side) for each in names[:-1]]
            terms.append((names[-1], side * times * int(token["digits"] or 1)))
            times, raised_from, end = 1, len(terms) - 1, position
        elif token["sign"] == "(" and not (terms and token["gap"] and side == 1):
            groups.append((side, len(terms)))
        elif token["sign"] == ")" and groups:
            side, raised_from = groups.pop()
            end = position
        elif name or power or token["sign"] in ("(", ")") or (token["sign"] and not terms):
            break
    meanings = _compound(terms) if terms else ()
    return (Unit(tuple(terms), meanings), text[end:]) if meanings else (None, text)


def _symbol(phrase: re.Match[str]) -> str:
    return f"°{phrase[1][0].upper()}" if phrase[1] else "%"


def _names(token: re.Match[str], text: str) -> list[str]:
    """The unit names in a run of letters: none, one, or two set close as in `Nm` and `JK^-1`."""
    name, after = token["name"], text[token.end() :]
    if name in _WORDS or (name == "in" and re.match(r" [\w(]", after) and not token["digits"]):
        return []
    if len(name) == 1:
        return [name] if name in _LETTERS or (name in _SPACED_LETTERS and token["gap"]) else []
    joined = _PRODUCT.fullmatch(name) or (after.startswith("^-") and _RATIO.fullmatch(name))
    if joined:
        return list(joined.groups())
    return [name] if _meanings(name) else []


def _compound(terms: list[tuple[str, int]]) -> tuple[Meaning, ...]:
    meanings = []
    for choice in islice(product(*(_meanings(name) for name, _ in terms)), _MAX_READINGS):
        powered = [(meaning, power) for meaning, (_, power) in zip(choice, terms, strict=True)]
        dimensions: Counter[str] = Counter()
        for meaning, power in powered:
            dimensions.update({name: exponent * power for name, exponent in meaning.dimensions})
        try:
            factor = prod(meaning.factor**power for meaning, power in powered)
        except OverflowError:
            continue
        # Inside a compound, such as J/°C, a temperature is an interval and has no offset.
        offset = choice[0].offset if [power for _, power in terms] == [1] else 0
        if factor and isfinite(factor):
            meanings.append(
                Meaning(factor, offset, frozenset(item for item in dimensions.items() if item[1]))
            )
    return tuple(meanings)


@lru_cache(maxsize=4096)
def _meanings(name: str) -> tuple[Meaning, ...]:
    # Case tells mM from mm, but a spelt-out name is the same in any case.
    for spelling in [name, name.lower()] if len(name) > 3 else [name]:
        with _PINT:
            found = [_look_up(meaning) for meaning in _MEANINGS.get(spelling, spelling).split()]
        if meanings := tuple(meaning for meaning in found if meaning):
            return meanings
    return ()


def _look_up(name: str) -> Meaning | None:
    from pint import PintError

    registry = _registry()
    try:
        full_name = registry.get_name(name)
        if not full_name:
            return None
        if full_name.startswith(("decibel", "neper", "octave", "decade")):
            return Meaning(1, 0, frozenset({(full_name, 1)}))  # Logarithmic, so no factor converts it.
        factor, root = registry.get_root_units(full_name, check_nonmult=False)
        offset = registry.Quantity(0, full_name).to_root_units().magnitude
    except PintError:
        return None
    return Meaning(float(factor), float(offset), frozenset(registry.Quantity(1, root).unit_items()))


@cache
def _registry() -> Any:
    from pint import UnitRegistry

    registry: Any = UnitRegistry()
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry
