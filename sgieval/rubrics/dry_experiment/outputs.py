"""Whether a program printed what the reference printed."""

import difflib
import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from sgieval.rubrics.answer.words import same_words
from sgieval.wording import shorten

MARKER = "[Final Output]"

_NOISE = Decimal("1e-12")
"""A float printed in full differs in its last digits with the order of a sum."""
_DIFFERENCE_LINES = 12
_COMPARED_LINES = 200
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4}(?!\d))?|(?<!\w)-?(?:nan|inf)\b")
_WRAPPER = re.compile(r"\bnp\.(?:[a-z]+\d*_?\(([^()]*)\)|(True|False)_)")
_WARNING = re.compile(r"(?m)^\S[^\n:]*:\d+: \w*Warning: .*\n(?:  .*\n)?")
_TOKEN = re.compile(r"\w+|(?<!\s)=(?![\s\0])|[^\s\w,;:='\"]")
"""Commas, colons, quotes and the = of a label are layout."""
_BRACKETS = str.maketrans("(){}", "[][]")
_EXACT = re.compile(r"[-+]?(?:\d+\.0?|\d[eE][-+]?\d+)")
_EXACT_DIGITS = 7
_FULL_DIGITS = 15
_RESIDUE = Decimal("1e-14")
"""What rounding leaves of a difference that should be zero."""


@dataclass(frozen=True)
class Match:
    same: bool | None
    """None if the numbers agree and the wording does not."""
    expected: str
    printed: str

    @property
    def difference(self) -> str:
        """The first lines that differ, the reference's marked - and the program's +."""
        wanted, given = self.expected.splitlines(), self.printed.splitlines()
        pairs = enumerate(zip(wanted, given, strict=False))
        start = next((place for place, (one, other) in pairs if one != other), min(len(wanted), len(given)))
        wanted, given = (lines[start : start + _COMPARED_LINES] for lines in (wanted, given))
        changes = (
            line for line in islice(difflib.unified_diff(wanted, given, n=0), 2, None) if line[:2] != "@@"
        )
        return "\n".join(f"{line[0]} {shorten(line[1:])}" for line in islice(changes, _DIFFERENCE_LINES))


def compare_output(expected: str, printed: str, tolerance: float | None, *, stderr: str = "") -> Match:
    # The reference was recorded after its own standard error.
    expected = _WARNING.sub("", expected.replace("\r\n", "\n") + "\n")
    if logged := stderr.strip():
        expected = expected.removeprefix(logged + "\n") if expected.strip() != logged else expected
    if markers := expected.count(MARKER):
        if MARKER not in printed:
            return Match(False, MARKER + expected.partition(MARKER)[2], printed[-len(expected) :].strip())
        expected, printed = expected.partition(MARKER)[2], MARKER.join(printed.rsplit(MARKER, markers)[1:])
    expected, printed = expected.strip(), printed.strip()
    return Match(expected == printed or _same(expected, printed, tolerance), expected, printed)


def _same(expected: str, printed: str, tolerance: float | None) -> bool | None:
    if not printed or not expected:
        return False
    wanted, given = _Printed(expected), _Printed(printed)
    if len(wanted.numbers) != len(given.numbers):
        return None if _has_every_line(expected, printed, tolerance) else False
    if not all(
        _agrees(*one, other, tolerance) for one, (other, _) in zip(wanted.numbers, given.numbers, strict=True)
    ):
        return False
    if wanted.tokens == given.tokens:
        return True
    if wanted.words == given.words:
        return None if wanted.structure == given.structure else False
    pairs = zip(wanted.words, given.words, strict=False) if len(wanted.words) == len(given.words) else ()
    return False if any(same_words(one, other) is False for one, other in pairs) else None


def _has_every_line(expected: str, printed: str, tolerance: float | None) -> bool:
    """The other lines may be stray prints or a spread of guesses, which only a judge can tell apart."""
    rest = map(_Printed, printed.splitlines())
    return all(
        any(
            line.tokens == other.tokens
            and all(_agrees(*a, b, tolerance) for a, (b, _) in zip(line.numbers, other.numbers, strict=True))
            for other in rest
        )
        for line in map(_Printed, filter(str.strip, expected.splitlines()))
    )


class _Printed:
    def __init__(self, text: str) -> None:
        # NumPy 2 prints np.float64(1.5) for NumPy 1's 1.5.
        text = _WRAPPER.sub(r"\1\2", text).replace("\0", "")
        self.numbers = [pair for line in text.splitlines() for pair in _with_precision(line)]
        self.tokens = _TOKEN.findall(_NUMBER.sub("\0", text))
        """Words, signs, brackets, and a NUL for each number."""
        self.words = [token for token in self.tokens if token[0].isalnum()]
        self.structure = "".join(token for token in self.tokens if not token[0].isalnum()).translate(
            _BRACKETS
        )


def _with_precision(line: str) -> list[tuple[str, int]]:
    """Each number, and the decimal place of its last digit. An array leaves trailing zeros off."""
    numbers = _NUMBER.findall(line)
    places = [exponent if isinstance(exponent := Decimal(n).as_tuple().exponent, int) else 0 for n in numbers]
    if line.lstrip().startswith("[") or ": [" in line:
        places = [min(places, default=0)] * len(places)
    # Python prints 1.0 and 1e-05, and NumPy 2., only for what is exactly that.
    exact = [bool(_EXACT.fullmatch(number)) for number in numbers]
    return [
        (n, place - _EXACT_DIGITS * is_exact)
        for n, place, is_exact in zip(numbers, places, exact, strict=True)
    ]


def _agrees(reference: str, place: int, printed: str, tolerance: float | None) -> bool:
    wanted, given = Decimal(reference), Decimal(printed)
    if not wanted.is_finite() or not given.is_finite():
        return wanted == given or (wanted.is_nan() and given.is_nan())
    gap, allowed = abs(given - wanted), abs(wanted) * Decimal(str(tolerance or 0))
    if reference.lstrip("+-").isdigit():  # A count has no rounded digit.
        return gap <= allowed
    is_in_full = max(len(wanted.as_tuple().digits), len(given.as_tuple().digits)) >= _FULL_DIGITS
    if is_in_full and max(abs(wanted), abs(given)) < _RESIDUE:
        return True
    return gap <= max(allowed, Decimal(5).scaleb(place - 1), abs(wanted) * _NOISE)
