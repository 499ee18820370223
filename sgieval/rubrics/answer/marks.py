"""The places where a response sets an answer apart: tags, boxes, labels and JSON."""

import re
from dataclasses import dataclass

from sgieval.rubrics.embedded_json import last_values
from sgieval.rubrics.response import answer_blocks, says_nothing
from sgieval.rubrics.values.notation import MAX_CHARS, plain
from sgieval.rubrics.values.units import read_unit

_MAX_MARKS = 50
"""Only the last so many of a kind are read."""
_SHORT_WORDS = 4

IS = r"(?:is|are|was|should be|must be|will be|becomes)\b"
LABELLED = re.compile(
    r"(?:\b(?:final|exact|my|corrected|revised) (?:answers?|result|choice)|^[ \t>#*_-]{0,8}answers?|答案)"
    rf"[*_ ]{{0,4}}(?:[:：=是]|{IS}:?|$)|^#### (?=[-\d$][\d,. ]*$)",
    re.IGNORECASE | re.MULTILINE,
)
STATED = re.compile(
    rf"\b(?:(?:the|our|correct|right|best) (?:answers?|option|choice)[*_ ]{{1,4}}{IS}:?|answer\**:"
    r"|I(?:['’]ll| will)? (?:choose|select|pick|go with|change (?:it )?to)\b)",
    re.IGNORECASE,
)
TENTATIVE = re.compile(r"(?i)\b(?:the|my|final) answer would be\b")
LIST_ITEM = re.compile(r"[ *]*(?:[-•*] |\(?[a-h1-9][.)] |[^:=\n]{1,40}[:=][^=\n]{1,60}$)")

_BOX = re.compile(r"(?:\\boxed|\\fbox|\x08oxed) ?\{|<\|begin_of_box\|>")
_BRACE = re.compile(r"\\.|[{}]|<\|end_of_box\|>")
_OBJECT = re.compile(r"\{[^:]*:")
_SUPPOSED = re.compile(r"(?i)\b(?:if|whether|suppose|unless|might think|may think|tempting to \w+)\b[^.\n]*$")
_POWER = re.compile(r" ?[*x] ?10\^[-+]?\d+")
# A full stop ends a sentence, unless it follows an initial or a title, as in "E. coli" and "St. Louis".
# A "!" after a digit stays with it, since it may be a factorial.
_SENTENCE_END = re.compile(
    r"(?:(?<=\d [A-Z])|(?<=°[CF])|(?<!\b[A-Z])(?<!\b[SDM][trs])(?<!\bvs)(?<!approx))"
    r"(?:[.?]|(?<!\d)!|(?<=\d!))[*_]{0,2} +(?=[A-Z*])"
    r"|(?<=[A-Z])\. (?=Wait|Hmm|No\b|Actually|However|But\b|Or\b)|\n"
)
_REASON = re.compile(
    r"(?i),? (?:because|since)\b|, (?:which|as|where|given|so|not|but)\b|; (?=I |this|it |see)"
)


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    text: str


def tags(text: str) -> list[Mark]:
    return [Mark(*block) for block in answer_blocks(text)[-_MAX_MARKS:]]


def boxes(text: str) -> list[Mark]:
    found: list[Mark] = []
    for opening in list(_BOX.finditer(text))[-_MAX_MARKS:]:
        depth = 1
        for brace in _BRACE.finditer(text, opening.end(), opening.end() + MAX_CHARS):
            depth += 1 if brace[0] == "{" else 0 if brace[0].startswith("\\") else -1
            if depth == 0:
                content = text[opening.end() : brace.start()].strip()
                if content and not (found and opening.start() < found[-1].end):
                    found.append(with_unit(Mark(opening.start(), brace.end(), content), text))
                break
    return found


def json_values(text: str) -> list[Mark]:
    """An object is left out: its unit or its sign may be under another key than its number."""
    values = last_values(text, "(?:final[_ ]?)?answer", _MAX_MARKS)
    return [Mark(start, end, value) for start, end, value in values if value and not _OBJECT.match(value)]


def statements(marker: re.Pattern[str], text: str) -> list[Mark]:
    """What follows each marker, up to the end of its clause or list."""
    found = []
    for match in list(marker.finditer(text))[-_MAX_MARKS:]:
        if _SUPPOSED.search(text[max(0, match.start() - 80) : match.start()]):
            continue
        following = text[match.end() : match.end() + MAX_CHARS]
        body = re.sub(r"^(?:[\s:]|[*_]+(?=[\s:]))*", "", following)
        statement = _block(body)
        if statement is None:
            body = re.sub(r"^(?:1\.|-) (?=\D)", "", body)
            statement = _REASON.split(sentences(body)[0], maxsplit=1)[0]
        if not says_nothing(statement):
            start = match.end() + len(following) - len(body)
            found.append(Mark(start, start + len(statement), statement.strip()))
    return found


def with_unit(mark: Mark, text: str) -> Mark:
    """A boxed or bold number with the power of ten or unit that stands just outside: 10 cm is not 10 m."""
    outside = re.match(
        r"[^\n,;.]{0,60}", text[mark.end : mark.end + 60].replace("\\,", "  ").replace("\\;", "  ")
    )
    if not outside or not outside[0].strip() or not re.search(r"[\d}]$", mark.text):
        return mark
    written = " " + plain(outside[0])
    power = _POWER.match(written)
    rest = written[power.end() if power else 0 :]
    unit, after_unit = read_unit(rest)
    taken = written.removesuffix(after_unit if unit else rest)
    return Mark(mark.start, mark.end + outside.end() * (taken == written), mark.text + taken)


def sentences(text: str) -> list[str]:
    pieces = [piece.strip() for piece in _SENTENCE_END.split(text)]
    return [piece for piece in pieces if piece.strip("$\\[]`-*_ ")] or [text.strip()]


def is_short(text: str) -> bool:
    return len(text.split(maxsplit=_SHORT_WORDS)) <= _SHORT_WORDS


def _block(text: str) -> str | None:
    """The list or displayed formula with which the text starts."""
    if display := re.match(r"\$\$.+?\$\$|\\\[.+?\\\]", text, re.DOTALL):
        return display[0]
    items, end = 0, 0
    for line in re.finditer(r"[^\n]*\S", text):
        is_other = LABELLED.search(line[0]) or STATED.search(line[0])
        if (
            is_other
            or not LIST_ITEM.match(line[0])
            or re.match(r"(?i)\W*(?:confidence|explan|reason|note)", line[0])
        ):
            break
        items, end = items + 1, line.end()
    return text[:end] if items > 1 else None
