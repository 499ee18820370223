"""Which option a final answer names."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from sgieval.rubrics.answer.equivalence import equivalent
from sgieval.rubrics.answer.final import ALSO_POSSIBLE, FinalAnswer
from sgieval.rubrics.answer.magnitudes import Precision
from sgieval.rubrics.answer.parts import tidy
from sgieval.rubrics.answer.words import is_qualified
from sgieval.rubrics.values.notation import MAX_CHARS, plain

_NAMED = r"(?:(?i:option|choice|letter|answer)s? )?"
_LETTER = rf"{_NAMED}[(\[]?[A-Za-z][)\]]?"
_MAYBE = r"(?:maybe|perhaps|possibly) "
_JOINER = rf"(?: ?[,;/&] ?(?:{_MAYBE})?|,? \(?(?:and|or|and/or) (?:{_MAYBE})?)"
_LETTERS = re.compile(rf"(?i:either |both )?{_LETTER}(?:{_JOINER}{_LETTER})*")
_RIVALS = re.compile(
    rf"(?i:either )?{_NAMED}\(?[A-Z]\)?(?:{_JOINER}{_NAMED}\(?[A-HJ-Z]\b\)?)+(?!\w| (?:is|would)\b)"
)
_LEADING = re.compile(
    rf"(?s){_NAMED}(?:\(([A-Za-z])\)[.:]?|([A-Z])(?:[.):,]| -|(?= \(| (?:is|seems|fits|as|with|for)\b)))(.*)"
)
_IN_PROSE = re.compile(
    r"\b(?i:option|choice) \(?([A-Z])\)?(?:$| is (?:the )?(?:correct|right|best|most)\b)"
    r"|\b([A-Z]) is (?:the )?(?:correct|right|best)\b|\b(?:is|be|it's|choose) \(?([A-Z])\)?$"
)
_NO_ENDORSEMENT = re.compile(
    r"(?is)(?:is|seems)\b(?! (?:clearly |therefore |thus |the |my |our )*"
    r"(?:correct|right|true|best|better|stronger|answer|choice|option|only|closest|most)\b(?!.*\bbut\b))"
)
"""What is said of an option may be why it is not chosen."""
_DISMISSAL = re.compile(r"(?i)\b(?:eliminat|exclud|reject|rules? out|ruled out|discard|dismiss)")


def chosen_letters(answer: FinalAnswer, options: Sequence[str]) -> list[str] | None:
    """The letters chosen: several for a hedge, none for a value that is no option. None if unclear."""
    text = tidy(plain(answer.text))
    if answer.doubted or len(text) > MAX_CHARS:
        return None
    letters = _distinct(re.findall(r"\b[A-Z]\b", text.upper()))
    is_offered_letter = len(text) == 1 and letters and ascii_uppercase.index(letters[0]) < len(options)
    if not is_offered_letter and (by_text := _by_text(text, options)):
        return by_text  # As "Both A and B" may be, or "N" among elements.
    if _LETTERS.fullmatch(text):
        return letters
    if rivals := _RIVALS.match(text):
        return _distinct(re.findall(r"\b[A-Z]\b", rivals[0]))
    if leading := _LEADING.fullmatch(text):
        return _led_by((leading[1] or leading[2]).upper(), leading[3].strip(), options)
    if mentioned := _distinct(["".join(groups) for groups in _IN_PROSE.findall(text)]):
        is_plain = not (is_qualified(text) or _DISMISSAL.search(text) or " or " in text)
        return mentioned if len(mentioned) == 1 and is_plain else None
    return _by_value(text, answer, options)


def _led_by(letter: str, rest: str, options: Sequence[str]) -> list[str] | None:
    """A letter, then the option's text or a remark."""
    if described := _by_text(rest.strip("()"), options):
        return [letter] if letter in described else None
    others = re.findall(r"\b[A-HJ-Z]\b", rest)
    if others and ALSO_POSSIBLE.search(rest):
        return _distinct([letter, *others])
    denied = re.match(r"(?i)(?:not|wrong|incorrect)\b", rest) or _NO_ENDORSEMENT.match(rest)
    goes_through_the_options = re.search(r"\n\(?[A-Z][.):]|\bor \(?[A-Z]\b", rest)
    return None if denied or goes_through_the_options else [letter]


def _by_text(text: str, options: Sequence[str]) -> list[str]:
    """Case tells Co from CO, but not "both A and B" from "Both A and B"."""
    spelt = [tidy(plain(option)) for option in options]
    same = [each == text or (" " in text and each.casefold() == text.casefold()) for each in spelt]
    return [ascii_uppercase[same.index(True)]] if any(same) else []


def _by_value(text: str, answer: FinalAnswer, options: Sequence[str]) -> list[str] | None:
    precision = Precision(question="", as_written=True)
    verdicts = [equivalent(option, text, precision).same for option in options]
    if verdicts.count(True) == 1 and not answer.guessed:
        return [ascii_uppercase[verdicts.index(True)]]
    # A lone digit may number an option, a "!" may be no factorial, and prose may name one elsewhere.
    is_no_option = answer.marked and set(verdicts) == {False} and not re.fullmatch(r"\d|.*!", text)
    return [] if is_no_option and not answer.guessed else None


def _distinct(letters: list[str]) -> list[str]:
    return list(dict.fromkeys(letters))
