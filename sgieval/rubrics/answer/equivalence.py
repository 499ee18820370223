"""Whether an answer equals a reference. Rules speak only where they are safe, and otherwise say so."""

import re
from collections.abc import Sequence

from sgieval.rubrics.answer.magnitudes import Finding, Precision, same_magnitude
from sgieval.rubrics.answer.parts import Part, Parts, alternatives, split_parts, tidy
from sgieval.rubrics.answer.words import DIRECTIONS, content_words, is_qualified, same_words
from sgieval.rubrics.values.formulas import read_formula, same_formula
from sgieval.rubrics.values.notation import MAX_CHARS, plain
from sgieval.rubrics.values.quantities import read_ratio
from sgieval.text import strip_latex

_MAX_PHRASE_WORDS = 4
"""A reference with more words than this around its value is a statement, not a value."""
_MAX_UNORDERED = 30
"""Beyond this many parts, every pairing is not tried."""

_UNSURE = Finding(None, "the wording differs")
_DECIMAL_COMMA = re.compile(r"(?<![\d,.])(\d+),(\d{1,2}|\d{4,}|(?<=\b0,)\d{3})(?![\d,.])")
_OPERATOR = re.compile(r"[-+*/^(√]|\d ?[^\W\d]")
_SYMBOL = re.compile(r"[^\W\d]\w{0,2}(?:_\w+)?'*(?:\([\w, ]+\))?")


def equivalent(reference: str, answer: str, precision: Precision) -> Finding:
    reference, answer = tidy(plain(strip_latex(reference))), tidy(plain(answer.strip()))
    if reference == answer:
        return Finding(True)
    if max(len(reference), len(answer)) > MAX_CHARS:
        return Finding(None, "it is too long to be read as a value")
    if not re.search(r"\d", reference) and same_words(reference, answer):
        return Finding(True)
    accepted, offered = alternatives(reference), alternatives(answer)
    if len(accepted) > 1:
        return _compare_choices(accepted, answer, precision)
    if len(offered) > 1:
        return _compare_hedge(reference, answer, offered, precision)
    return _compare_lists(reference, answer, precision)


def count_parts(reference: str) -> int:
    return len(split_parts(tidy(plain(reference))[:MAX_CHARS]).items)


def _compare_hedge(reference: str, answer: str, offered: list[str], precision: Precision) -> Finding:
    findings = [_compare_lists(reference, each, precision) for each in offered[:_MAX_UNORDERED]]
    verdicts = {finding.same for finding in findings}
    if len(verdicts) == 1 and len(offered) <= _MAX_UNORDERED:
        return findings[0]  # "1/2 or 0.5" is one answer, said twice.
    # "Vitamin E (or tocopherol)" may be a second name, which only a judge can tell from a second guess.
    is_gloss = False not in verdicts and re.search(r"(?:\(|, )or ", answer)
    if True in verdicts and not is_gloss and all(_is_phrase(each) for each in offered[1:]):
        return Finding(False, "it hedges between answers")
    return Finding(False, "it hedges between answers") if verdicts == {True, False} else _UNSURE


def _compare_choices(accepted: list[str], answer: str, precision: Precision) -> Finding:
    """A reference with "or" gives one value in two ways, or all the solutions of a problem."""
    if len(accepted) > _MAX_UNORDERED:
        return _UNSURE
    if all(_compare_lists(accepted[0], each, precision).same for each in accepted[1:]):
        return equivalent(accepted[0], answer, precision)
    both = _compare_lists(" and ".join(accepted), " and ".join(alternatives(answer)), precision)
    return both if both.same else Finding(None, 'the reference has an "or"')


def _compare_lists(reference: str, answer: str, precision: Precision) -> Finding:
    expected, given = split_parts(reference), split_parts(answer)
    finding = _compare_parts(expected, given, precision)
    if finding.same:
        return finding
    # A comma between digits may group thousands, part a list or mark decimals.
    decimal = [split_parts(_DECIMAL_COMMA.sub(r"\1.\2", text)) for text in (reference, answer)]
    if len(expected.items) != len(given.items):
        unspaced = split_parts(reference, thousands=False), split_parts(answer, thousands=False)
        if (
            len(unspaced[0].items) == len(unspaced[1].items)
            and max(len(expected.items), len(given.items)) > 1
        ):
            return _compare_parts(*unspaced, precision)
        if decimal[1] != given and len(decimal[1].items) == len(expected.items):
            return _compare_parts(expected, decimal[1], precision)
    if decimal[0] != expected and _compare_parts(decimal[0], decimal[1], precision).same:
        return Finding(None, "the comma in the reference may mark decimals or part a list; write a point")
    return finding


def _compare_parts(expected: Parts, given: Parts, precision: Precision) -> Finding:
    wanted, stated = expected.items, given.items
    if len(wanted) == 1 and wanted[0].text.lower() in ("yes", "no", "true", "false"):
        stated = stated[:1] if not re.search(r"(?i)\b(?:yes|no|but)\b", _text(stated[1:])) else stated
    if all(part.quantity for part in wanted):
        valued = tuple(part for part in stated if part.quantity or re.search(r"\d", part.text))
        if len(valued) == len(wanted) and not is_qualified(_text([p for p in stated if p not in valued])):
            stated = valued
    if len(wanted) != len(stated):
        return _compare_uneven(expected, stated, precision)

    if len(wanted) > 1 and sorted(p.label for p in wanted) == sorted(p.label for p in stated):
        wanted, stated = (tuple(sorted(parts, key=lambda part: part.label)) for parts in (wanted, stated))
    findings = [_compare_part(one, other, precision) for one, other in zip(wanted, stated, strict=True)]
    if len(findings) == 1:
        return findings[0]
    if all(finding.same for finding in findings):
        if expected.brackets and given.brackets and expected.brackets != given.brackets:
            return Finding(None, "the brackets differ, which matters for an interval")
        return Finding(None, "the labels may be swapped") if _labels_cross(wanted, stated) else findings[0]
    return _compare_out_of_place(wanted, stated, findings, expected.ordered, precision)


def _compare_out_of_place(
    wanted: Sequence[Part],
    stated: Sequence[Part],
    in_place: list[Finding],
    ordered: bool,
    precision: Precision,
) -> Finding:
    """Lists of one length that do not agree position by position."""
    labels = [[content_words(part.label + " " + part.lead) for part in parts] for parts in (wanted, stated)]
    named_alike = labels[0] == labels[1] and len(set(map(frozenset, labels[0]))) > 1
    wrong = next((index for index, finding in enumerate(in_place) if finding.same is False), None)
    if wrong is not None and (named_alike or (ordered and not any(labels[1]))):
        return Finding(False, f"part {wrong + 1} should be {wanted[wrong].text}")
    if len(wanted) > _MAX_UNORDERED:
        return _UNSURE
    table = [[_compare_part(one, other, precision).same for other in stated] for one in wanted]
    for part, row in zip(wanted, table, strict=True):
        if all(verdict is False for verdict in row):
            return Finding(False, f"{part.text} is missing")
    # Where the reference names its values, their order carries the names.
    if not ordered and len(set(map(frozenset, labels[0]))) == 1 and _pairs_off(table):
        return Finding(True, "in any order")
    return _UNSURE


def _compare_uneven(expected: Parts, stated: Sequence[Part], precision: Precision) -> Finding:
    wanted = expected.items
    if len(wanted) * len(stated) > _MAX_UNORDERED**2 or not all(_is_phrase(p.value) for p in wanted):
        return _UNSURE
    table = [[_compare_part(one, other, precision).same for one in wanted] for other in stated]
    numeric = all(part.quantity for part in (*wanted, *stated))
    if len(stated) < len(wanted):
        # "5 h and 30 min" is one value in two parts, and "Akron, Ohio" is one place.
        units = {part.quantity.unit for part in wanted if part.quantity and part.quantity.unit}
        compound = len({unit.meanings[0].dimensions for unit in units}) < len(units)
        is_list = not expected.ordered or any(part.quantity for part in wanted)
        if not compound and (numeric or (is_list and _pairs_off(table))):
            return Finding(False, f"it gives {len(stated)} of {len(wanted)} parts")
    elif numeric:
        if len(wanted) == 1 and all(row == [True] for row in table):
            return Finding(True)
        if any(all(row[index] is False for row in table) for index in range(len(wanted))):
            return Finding(False, "none of its values matches")
        if not any(part.label or part.lead for part in stated) and None not in sum(table, []):  # noqa: RUF017
            return Finding(False, f"it offers {len(stated)} values for {len(wanted)}")
    return _UNSURE


def _compare_part(expected: Part, given: Part, precision: Precision) -> Finding:
    if expected.text == given.text:
        return Finding(True)
    if is_qualified(given.label) or len(content_words(expected.label)) > _MAX_PHRASE_WORDS:
        return _UNSURE
    if expected.quantity and given.quantity:
        return _compare_quantities(expected, given, precision)
    ratios = read_ratio(expected.value), read_ratio(given.value)
    if all(ratios) and ratios[0] != ratios[1]:  # Equal shares are not enough: 1:30 may be a time.
        return Finding(False)
    if (verdict := same_words(expected.text, given.text)) is not None:
        return Finding(verdict)
    # "It is B" states B. A reference with a label in words is a claim about that label.
    symbolic = not expected.label or _SYMBOL.fullmatch(expected.label)
    if symbolic and not _other_symbol(expected, given):
        verdict = same_words(expected.value, given.value)
        if verdict is None and any(_OPERATOR.search(part.value) for part in (expected, given)):
            verdict = _same_formulas(expected.value, given.value)
        if verdict is not None and (verdict or not given.label or _SYMBOL.fullmatch(given.label)):
            return Finding(verdict)
    if "=" in expected.text and "=" in given.text and _same_formulas(expected.text, given.text):
        return Finding(True)
    return _UNSURE


def _same_formulas(reference: str, answer: str) -> bool | None:
    one, other = read_formula(reference), read_formula(answer)
    if not one or not other:
        return None
    return same_formula(one, other, up_to_a_factor="=" in reference)


def _compare_quantities(expected: Part, given: Part, precision: Precision) -> Finding:
    assert expected.quantity and given.quantity
    rests = [re.sub(r"\([^()]*\)", "", quantity.rest) for quantity in (expected.quantity, given.quantity)]
    wanted, stated = (
        content_words(f"{p.lead} {rest}") for p, rest in zip((expected, given), rests, strict=True)
    )
    if len(wanted) > _MAX_PHRASE_WORDS or _other_symbol(expected, given):
        return _UNSURE
    if wanted != stated and is_qualified(f"{expected.label} {expected.lead} {given.lead} {' '.join(rests)}"):
        return Finding(None, "the value is qualified")
    units = expected.quantity.unit, given.quantity.unit
    if any(
        own and not other and content_words(rest)
        for own, other, rest in zip(units, units[::-1], rests[::-1], strict=True)
    ):
        return Finding(None, "one of the units is not known")
    finding = same_magnitude(expected.quantity, given.quantity, precision)
    if wanted <= stated | content_words(given.label):
        # "Falls by 5" may be the same as -5.
        signed = (stated - wanted) and abs(given.quantity.value) == abs(expected.quantity.value)
        return Finding(None, "words may carry the sign") if signed and not finding.same else finding
    # The reference's own words may be left off, unless they name something or point somewhere.
    if content_words(expected.lead) or (finding.same and (wanted & DIRECTIONS or content_words(rests[1]))):
        return _UNSURE
    return finding if finding.same or not wanted & DIRECTIONS else _UNSURE


def _other_symbol(expected: Part, given: Part) -> bool:
    """As in x = 3 against y = 3, or Ka against Kb."""
    one, other = (part.label.lower().replace("_", "") for part in (expected, given))
    return 0 < len(one) == len(other) <= 3 and one != other and "=" in given.text


def _labels_cross(wanted: Sequence[Part], stated: Sequence[Part]) -> bool:
    """Whether a part of the answer is named more like another part of the reference than like its own."""
    names = [content_words(part.text) for part in wanted]
    for own, part in zip(names, stated, strict=True):
        words = content_words(part.text)
        if any(len(words & other) > len(words & own) for other in names[:_MAX_UNORDERED]):
            return True
    return False


def _pairs_off(table: list[list[bool | None]]) -> bool:
    """Whether each row can take a column of its own in which it matches."""
    holders: dict[int, int] = {}

    def seat(row: int, tried: set[int]) -> bool:
        """In a free column, or in one whose holder can move."""
        for column, verdict in enumerate(table[row]):
            if verdict and column not in tried:
                tried.add(column)
                if column not in holders or seat(holders[column], tried):
                    holders[column] = row
                    return True
        return False

    return all(seat(row, set()) for row in range(len(table)))


def _is_phrase(text: str) -> bool:
    return len(content_words(text)) <= _MAX_PHRASE_WORDS


def _text(parts: Sequence[Part]) -> str:
    return " ".join(part.text for part in parts)
