"""Finding the answer on which a response finally settles."""

import re
from dataclasses import dataclass

from sgieval.rubrics.response import answer_blocks, says_nothing
from sgieval.rubrics.values.notation import MAX_CHARS, plain
from sgieval.rubrics.values.units import read_unit

_MAX_BOXES = 50
_SHORT_WORDS = 4

_BOX = re.compile(r"\\(?:boxed|fbox) ?\{|<\|begin_of_box\|>")
_BRACE = re.compile(r"\\.|[{}]|<\|end_of_box\|>")
_IS = r"(?:is|are|was|should be|must be|would be|will be|becomes)\b"
_LABELLED = re.compile(
    r"(?:\b(?:final|exact|my|corrected|revised) (?:answers?|result|choice)|^[ \t>#*_-]{0,8}answers?|答案)"
    rf"[*_ ]{{0,4}}(?:[:：=是]|{_IS}:?|$)|^#### (?=[-\d$][\d,. ]*$)",
    re.IGNORECASE | re.MULTILINE,
)
_STATED = re.compile(
    rf"\b(?:(?:the|our|correct|right|best) (?:answers?|option|choice)[*_ ]{{1,4}}{_IS}:?|answer:"
    r"|I (?:choose|select|pick|go with)\b)",
    re.IGNORECASE,
)
_SUPPOSED = re.compile(r"(?i)\b(?:if|whether|suppose|unless|might think|may think|tempting to \w+)\b[^.\n]*$")
_SECOND_THOUGHT = re.compile(
    r"\b(?:wait|actually|correction|oops|sorry|scratch that|on (?:second thought|reflection|rechecking)"
    r"|i (?:made|have made) (?:a|an) (?:mistake|error)|i was wrong"
    r"|(?:that|this)(?: is|'s| was) (?:wrong|incorrect)"
    r"|let me (?:redo|correct|recalculate|recompute|reconsider))\b|\bno[,:]",
    re.IGNORECASE,
)
_RETRACTION = re.compile(
    r"(?i)\b(?:wrong|incorrect|mistake|error|reject|no[,:]|not right|scratch that|instead)"
)
_AMENDMENT = re.compile(
    rf"(?i)\b(?:it(?:['’]s| {_IS})|should be|make (?:that|it)|i (?:mean|meant|get)|correction:"
    rf"|correct (?:value|result) {_IS})(?! (?:wrong|incorrect|right|correct|fine|not|an?|the same)\b)"
)
_CONCLUSION = re.compile(r"(?i)[*_ ]*(?:so|therefore|thus|hence|in conclusion|finally|overall)\b[,: ]*")
_OR = re.compile(
    r"(?i)\W{0,12}(?:or|alternatively|(?:but )?(?:it )?(?:could|might|may) also be|maybe|possibly)\b"
)
_BETWEEN_ITEMS = re.compile(r"(?i)(?:\W|\\q?quad|\\text|\band\b|\b[a-h1-9]\))*")
_ITEM_SEPARATOR = re.compile(r"(?<!\\)[,;](?!\d{3}\b)|\band\b")
_BOLD = re.compile(r"(?<![\w*])\*\*([^*\n]{1,200})\*\*(?![\w*:])")
# A full stop ends a sentence, unless it follows an initial or a title, as in "E. coli" and "St. Louis".
_SENTENCE_END = re.compile(
    r"(?:(?<=\d [A-Z])|(?<=°[CF])|(?<!\b[A-Z])(?<!\b[SDM][trs])(?<!\bvs)(?<!approx))"
    r"[.!?][*_]{0,2} +(?=[A-Z*])|\n"
)
_REASON = re.compile(r"(?i),? (?:because|since)\b|, (?:which|as|where|given|so|not)\b|; ")
_LIST_ITEM = re.compile(r"[ *]*(?:[-•*] |\(?[a-h1-9][.)] |[^:=\n]{1,40}[:=][^=\n]{1,60}$)")


@dataclass(frozen=True)
class FinalAnswer:
    text: str
    marked: bool = True
    """The response itself sets it apart as the answer."""
    guessed: bool = False
    """Picked from running prose. If it does not match, the real answer may lie elsewhere."""
    doubted: bool = False
    """The response takes it back and puts nothing clear in its place."""


def final_answer(text: str, parts: int = 1) -> FinalAnswer | None:
    """The final answer in a response without think blocks. `parts` is how many values the task asks for."""
    blocks = [block for block in answer_blocks(text) if block[2].strip(". …") != "and"]
    if not blocks:
        return _marked(text, parts) or _unmarked(text)
    start, end, content = blocks[-1]
    if amended := _amendment(text[end:], parts):
        return amended
    if len(blocks) > 1 and _OR.match(text[blocks[-2][1] : start]):
        return FinalAnswer(f"{blocks[-2][2]} or {content}")
    found = _marked(content, parts) or _unmarked(content)
    if found is None:
        return FinalAnswer(content) if content.isalpha() else None  # "Solution" can be an answer.
    return FinalAnswer(found.text + _hedge(text[end:]), guessed=found.guessed, doubted=found.doubted)


def _marked(text: str, parts: int) -> FinalAnswer | None:
    """The last box or labelled answer, unless the response then thinks again."""
    boxes = _boxes(text)
    label = _last_statement(_LABELLED, text)
    if boxes and (label is None or boxes[-1][1] > label[0]):
        answer, end = _join_boxes(text, boxes, parts), boxes[-1][1]
    elif statement := label or _last_statement(_STATED, text):
        _, end, answer = statement
    else:
        return None
    after = text[end:]
    if amended := _amendment(after, parts):
        return amended
    doubted = bool(_SECOND_THOUGHT.search(after) and _RETRACTION.search(after))
    return FinalAnswer(answer + _hedge(after), doubted=doubted)


def _amendment(after: str, parts: int) -> FinalAnswer | None:
    """The answer that replaces an earlier one in the text that follows it."""
    thought = _SECOND_THOUGHT.search(after)
    if not thought:
        return None
    after = after[thought.start() :]
    if boxes := _boxes(after):
        return FinalAnswer(_join_boxes(after, boxes, parts))
    if statement := _last_statement(_LABELLED, after) or _last_statement(_STATED, after):
        return FinalAnswer(statement[2])
    if statement := _last_statement(_AMENDMENT, after):
        return FinalAnswer(statement[2], guessed=not _is_short(statement[2]))
    last = _sentences(after[-MAX_CHARS:])[-1]
    if lead := _CONCLUSION.match(last):
        return FinalAnswer(last[lead.end() :], guessed=True)
    bare = re.fullmatch(r"(?i)(?:(?:wait|no|sorry|oops|actually)\W+)+(-?\d.{0,20})", after.strip())
    return FinalAnswer(bare[1]) if bare else None


def _hedge(after: str) -> str:
    """A second answer offered straight after the first."""
    offer = _OR.match(after)
    if not offer:
        return ""
    return " or " + _SENTENCE_END.split(after[offer.end() :][:MAX_CHARS])[0].split(";")[0].strip(" ,)")


def _boxes(text: str) -> list[tuple[int, int, str]]:
    boxes: list[tuple[int, int, str]] = []
    for opening in list(_BOX.finditer(text))[-_MAX_BOXES:]:
        depth = 1
        for brace in _BRACE.finditer(text, opening.end(), opening.end() + MAX_CHARS):
            depth += 1 if brace[0] == "{" else 0 if brace[0].startswith("\\") else -1
            if depth == 0:
                content = text[opening.end() : brace.start()].strip()
                if content and not (boxes and opening.start() < boxes[-1][1]):
                    boxes.append((opening.start(), *_with_unit(content, text, brace.end())))
                break
    return boxes


def _with_unit(content: str, text: str, end: int) -> tuple[int, str]:
    """A boxed or bold number with the unit that stands just outside: 10 cm is not 10 m."""
    outside = re.match(r"(?:[^\n,;.]|\\[,;]){0,60}(?<!\\)", text[end : end + 120].replace("\\,", "  "))
    if outside and outside[0].strip() and re.search(r"[\d}]$", content):
        written = " " + plain(outside[0])
        unit, rest = read_unit(written)
        if unit:
            return end + (0 if rest else outside.end()), content + written.removesuffix(rest)
    return end, content


def _join_boxes(text: str, boxes: list[tuple[int, int, str]], parts: int) -> str:
    """The last box, with those before it that belong to the same answer."""
    start, _, answer = boxes[-1]
    count = len(_ITEM_SEPARATOR.findall(answer)) + 1
    for earlier_start, earlier_end, earlier in reversed(boxes[:-1]):
        between = text[earlier_end:start]
        if earlier == answer or _SECOND_THOUGHT.search(between) or _LABELLED.search(between):
            break
        if _OR.match(between) or re.fullmatch(r"[^.\n]{0,30}\bor\b[^.\n]{0,20}", between):
            answer = f"{earlier} or {answer}"
        elif count < parts or (len(between) < 20 and _BETWEEN_ITEMS.fullmatch(between)):
            answer, count = f"{earlier}; {answer}", count + 1
        else:
            break
        start = earlier_start
    return answer


def _last_statement(marker: re.Pattern[str], text: str) -> tuple[int, int, str] | None:
    """The start, end and words of the last answer that a marker introduces."""
    for match in reversed(list(marker.finditer(text))[-_MAX_BOXES:]):
        if _SUPPOSED.search(text[max(0, match.start() - 80) : match.start()]):
            continue
        following = text[match.end() : match.end() + MAX_CHARS]
        body = re.sub(r"^(?:[\s:]|[*_]+(?=[\s:]))*", "", following)
        statement = _list_block(body) or _first_clause(body)
        if not says_nothing(statement):
            start = match.end() + len(following) - len(body)
            return start, start + len(statement), statement.strip()
    return None


def _list_block(text: str) -> str | None:
    """The list or displayed formula with which the text starts."""
    if display := re.match(r"\$\$.+?\$\$|\\\[.+?\\\]", text, re.DOTALL):
        return display[0]
    lines = text.split("\n")
    count = next((index for index, line in enumerate(lines) if not _LIST_ITEM.match(line)), len(lines))
    is_list = count > 1 and not re.match(r"(?i)\W*(?:confidence|explanation|reason|note)", lines[1])
    return "\n".join(lines[:count]) if is_list else None


def _first_clause(text: str) -> str:
    sentence = _SENTENCE_END.split(text, maxsplit=1)[0]
    for reason in _REASON.finditer(sentence):
        if reason[0] != "; " or re.match(r"(?:I|this|it|see)\b", sentence[reason.end() :]):
            return sentence[: reason.start()]
    return sentence


def _unmarked(text: str) -> FinalAnswer | None:
    sentences = _sentences(text[-MAX_CHARS:])
    if says_nothing(text):
        return None
    if _SECOND_THOUGHT.search(text, 1) and (amended := _amendment(text[1:], 1)):
        return amended
    lines = [line for line in text.split("\n") if line.strip()]
    if len(lines) > 1 and all(_LIST_ITEM.match(line) or _is_short(line) for line in lines):
        return FinalAnswer(text, marked=False, guessed="=" in text)
    last = sentences[-1]
    bold = [span for span in _BOLD.finditer(last) if not span[1].rstrip().endswith(":")]
    if len(bold) == 1 and not re.search(r"(?i)\b(?:not|or|than|never|no)\b|n't", _BOLD.sub("", last)):
        inside = last.strip(". ") != bold[0][0]
        return FinalAnswer(_with_unit(bold[0][1], last, bold[0].end())[1], marked=False, guessed=inside)
    if lead := _CONCLUSION.match(last):
        return FinalAnswer(last[lead.end() :], marked=False)
    if len(sentences) == 1 or _is_short(last):
        return FinalAnswer(last, marked=False, guessed=len(sentences) > 1)
    first = _sentences(text[:MAX_CHARS])[0]
    leads = _is_short(first) and not says_nothing(first) and not _SECOND_THOUGHT.search(text, len(first))
    return FinalAnswer(first if leads else last, marked=False, guessed=True)


def _sentences(text: str) -> list[str]:
    pieces = [piece.strip() for piece in _SENTENCE_END.split(text)]
    return [piece for piece in pieces if piece.strip("$\\[]`-*_ ")] or [text.strip()]


def _is_short(text: str) -> bool:
    return len(text.split(maxsplit=_SHORT_WORDS)) <= _SHORT_WORDS
