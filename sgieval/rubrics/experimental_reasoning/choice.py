"""Which option a final answer names."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from sgieval.rubrics.answer.equivalence import equivalent
from sgieval.rubrics.answer.final import FinalAnswer
from sgieval.rubrics.answer.magnitudes import Precision
from sgieval.rubrics.answer.parts import tidy
from sgieval.rubrics.answer.words import is_qualified
from sgieval.rubrics.values.notation import MAX_CHARS, plain

_NAMED = r"(?:(?i:option|choice|letter|answer)s? )?"
_LETTER = rf"{_NAMED}[(\[]?([A-Za-z])[)\]]?"
_JOINER = r"(?:[,;/&] ?|,? (?:and|or|and/or) )"
_LETTERS = re.compile(rf"(?i:either |both )?{_LETTER}(?:{_JOINER}{_LETTER})*")
_LEADING = re.compile(
    rf"{_NAMED}(?:\(([A-Za-z])\)[.:]?|([A-Z])(?:[.):,]| -| (?=\())|([B-HJ-Z])(?= [^A-Z]))(.*)", re.DOTALL
)
_IN_PROSE = re.compile(
    r"\b(?i:option|choice) \(?([A-Z])\b|(?<!\w)\(([A-Z])\)"
    r"|\b([A-Z]) is (?:the )?(?:correct|right|best)\b|\b(?:is|be|it's|choose) ([A-Z])$"
)
_SECOND_LETTER = re.compile(rf"\b(?:or|and) {_NAMED}\(?([A-Z])(?:\)|\.|$)")


def chosen_letters(answer: FinalAnswer, options: Sequence[str]) -> list[str] | None:
    """The letters chosen: several for a hedge, none for a value that is no option. None if unclear."""
    text = tidy(plain(answer.text))
    if answer.doubted or len(text) > MAX_CHARS:
        return None
    if _LETTERS.fullmatch(text):
        letters = _distinct(re.findall(r"\b[A-Z]\b", text.upper()))
        if len(letters) > 1 or ascii_uppercase.index(letters[0]) < len(options):
            return letters
        return _by_text(text, options) or letters  # Among elements, "N" is an option's text.
    if by_text := _by_text(text, options):
        return by_text
    if leading := _LEADING.fullmatch(text):
        letter, rest = (leading[1] or leading[2] or leading[3]).upper(), leading[4].strip()
        described = _by_text(rest.strip("()"), options)
        if described:
            return [letter] if letter in described else None
        if re.match(r"(?:is|was|seems|would be) (?:not|wrong|incorrect)|(?:is|can)n['o]?t", rest):
            return None
        if not answer.guessed or not leading[3]:
            return _distinct([letter, *_SECOND_LETTER.findall(rest)])
    if mentioned := _distinct(["".join(groups) for groups in _IN_PROSE.findall(text)]):
        return mentioned if len(mentioned) == 1 and not is_qualified(text) and " or " not in text else None
    return _by_value(text, answer, options)


def _by_text(text: str, options: Sequence[str]) -> list[str]:
    return [
        letter
        for letter, option in zip(ascii_uppercase, options, strict=False)
        if tidy(plain(option)) == text
    ][:1]


def _by_value(text: str, answer: FinalAnswer, options: Sequence[str]) -> list[str] | None:
    precision = Precision(question="", as_written=True)
    verdicts = [equivalent(option, text, precision).same for option in options]
    if verdicts.count(True) == 1:
        return [ascii_uppercase[verdicts.index(True)]]
    # A lone digit may number an option, and prose may name one elsewhere.
    is_no_option = answer.marked and set(verdicts) == {False} and not re.fullmatch(r"\d", text)
    return [] if is_no_option else None


def _distinct(letters: list[str]) -> list[str]:
    return list(dict.fromkeys(letters))
