"""Whether a program printed what the reference printed."""

import difflib
import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from sgieval.rubrics.answer.words import same_words
from sgieval.rubrics.response import shorten

MARKER = "[Final Output]"

_NOISE = Decimal("1e-12")
"""A float printed in full differs in its last digits with the order of a sum."""
_DIFFERENCE_LINES = 12
_COMPARED_LINES = 200
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4}(?!\d))?|(?<!\w)-?(?:nan|inf)\b")
_WRAPPER = re.compile(r"\bnp\.[a-z]+\d*_?(?=\()|\bnp\.(?=True_|False_)|(?<=True)_|(?<=False)_")
_WARNING = re.compile(r"(?m)^\S[^\n:]*:\d+: \w*Warning: .*\n(?:  .*\n)?")
_WORD = re.compile(r"\w+|[<>%]")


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


def compare_output(expected: str, printed: str, tolerance: float | None) -> Match:
    # The reference was recorded together with its standard error.
    expected = _WARNING.sub("", expected.replace("\r\n", "\n") + "\n")
    if markers := expected.count(MARKER):
        if MARKER not in printed:
            return Match(False, MARKER + expected.partition(MARKER)[2], printed[-len(expected) :].strip())
        expected, printed = expected.partition(MARKER)[2], MARKER.join(printed.rsplit(MARKER, markers)[1:])
    expected, printed = expected.strip(), printed.strip()
    return Match(expected == printed or _same(expected, printed, tolerance), expected, printed)


def _same(expected: str, printed: str, tolerance: float | None) -> bool | None:
    if not printed or not expected:
        return False
    (wanted, wanted_words), (given, given_words) = _read(expected), _read(printed)
    if len(wanted) != len(given):
        # Other numbers around the right ones may be stray prints, or may be a spread of guesses.
        rest = iter(given)
        return None if all(any(_agrees(one, other, tolerance) for other in rest) for one in wanted) else False
    if not all(_agrees(one, other, tolerance) for one, other in zip(wanted, given, strict=True)):
        return False
    if len(wanted_words) != len(given_words):
        return None
    verdicts = {
        same_words(one, other) for one, other in zip(wanted_words, given_words, strict=True) if one != other
    }
    return False if False in verdicts else None if verdicts else True


def _read(text: str) -> tuple[list[str], list[str]]:
    """The numbers and the words. NumPy 2 prints `np.float64(1.5)` where NumPy 1 printed `1.5`."""
    text = _WRAPPER.sub("", text)
    return _NUMBER.findall(text), _WORD.findall(_NUMBER.sub(" ", text))


def _agrees(reference: str, printed: str, tolerance: float | None) -> bool:
    wanted, given = Decimal(reference), Decimal(printed)
    if not wanted.is_finite() or not given.is_finite():
        return wanted == given or (wanted.is_nan() and given.is_nan())
    gap = abs(given - wanted)
    if reference.lstrip("+-").isdigit():  # A count has no rounded digit.
        return gap <= abs(wanted) * Decimal(str(tolerance or 0))
    half_step = Decimal(5).scaleb(int(wanted.as_tuple().exponent) - 1)
    # NumPy prints "2." for 2.00000000.
    if reference.endswith("."):
        half_step = Decimal("5e-9")
    return gap <= max(half_step, abs(wanted) * max(_NOISE, Decimal(str(tolerance or 0))))
