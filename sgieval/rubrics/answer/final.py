"""Finding the answer on which a response finally settles."""

import re
from dataclasses import dataclass, replace

from sgieval.rubrics.answer import marks
from sgieval.rubrics.answer.marks import LABELLED, LIST_ITEM, STATED, TENTATIVE, Mark, is_short, sentences
from sgieval.rubrics.embedded_json import after_object, last_values
from sgieval.rubrics.response import Response, says_nothing
from sgieval.rubrics.values.notation import MAX_CHARS

_SECOND_THOUGHT = re.compile(
    r"(?i)(?:^|[.!?\n,;—-])[\s*_$]{0,9}(?:but |oh,? )?"
    r"(?:wait|actually|hmm+|correction|oops|sorry|no(?=[,:.]))\b"
    r"|\b(?:scratch that|on (?:second thought|reflection|rechecking)|looking again|i forgot|i was wrong"
    r"|i (?:have )?made an? (?:mistake|error)|(?:that|this)(?: is|['’]s| was) (?:wrong|incorrect|not right)"
    r"|let me (?:redo|correct|recalculate|recompute|reconsider))\b"
)
_RETRACTION = re.compile(
    r"(?i)\b(?:wrong|incorrect|mistake|error|reject|forgot|missed|redo\w*|scratch that|instead|no(?=[,:.])"
    r"|(?:not|n['’]t) (?:look |seem |be )?(?:right|correct))\b|n['’]t (?:look|seem|be) right"
)
_CHECKING = re.compile(r"(?i)\b(?:check|verif|confirm|stands|holds|consistent|yes\b)")
_AMENDMENT = re.compile(
    rf"(?i)\b(?:it(?:['’]s| {marks.IS})|that should be|make (?:that|it)|i (?:mean|meant|get)|correction:"
    rf"|correct (?:value|result) {marks.IS})(?! (?:wrong|incorrect|right|correct|fine|not|an?|the same)\b)"
    r"|\b(?:wait|no|sorry|oops|actually)[,.:!](?= *(?:-?\d|(?-i:[A-Z])\W*$))"
)
_CONCLUSION = re.compile(r"(?i)[*_ ]*(?:so|therefore|thus|hence|in conclusion|finally|overall)\b[,: ]*")
_OR = re.compile(
    r"(?i)\W{0,12}(?:or|alternatively"
    r"|(?:(?:but|though|although|however,) )?(?:it )?(?:could|might|may) also be"
    r"|maybe|possibly)\b"
)
ALSO_POSSIBLE = re.compile(r"(?i)\b(?:equally|also|all|both) (?:possible|plausible|likely|valid)\b")
_BETWEEN_ITEMS = re.compile(r"(?i)(?:\W|\\q?quad|\\text|\band\b|\b[a-h1-9]\))*")
_NEXT_PART = re.compile(r"(?im)(?<!\w)\(?[b-h2-9]\)|^\W*[2-9]\. |\bpart \w\b")
_ITEM_SEPARATOR = re.compile(r"(?<!\\)[,;](?!\d{3}\b)|\band\b|\n+")
_BOLD = re.compile(r"(?<![\w*])\*\*([^*\n]{1,200})\*\*(?![\w*:])")


@dataclass(frozen=True)
class FinalAnswer:
    text: str
    marked: bool = True
    """The response itself sets it apart as the answer."""
    guessed: bool = False
    """Picked from running prose. If it does not match, the real answer may lie elsewhere."""
    doubted: bool = False
    """What follows may take it back, so only a judge can say whether it stands."""


def settled_answer(response: Response, parts: int = 1) -> FinalAnswer | None:
    answer = None if response.is_empty else final_answer(response.text, parts)
    # In a response that was cut off, the last value is a step of the working.
    return None if answer and response.truncated and not answer.marked else answer


def final_answer(text: str, parts: int = 1) -> FinalAnswer | None:
    """The final answer in a response without think blocks. `parts` is how many values the task asks for."""
    blocks = marks.tags(text)
    if not blocks:
        return _marked(text, parts) or _unmarked(text)
    content = _join(text, blocks, parts)
    found = _marked(content, parts) or _unmarked(content)
    if found is None:
        return FinalAnswer(content) if content.isalpha() else None  # "Solution" can be an answer.
    return _after(replace(found, marked=True), text[blocks[-1].end :], parts)


def field_answer(text: str, key: str) -> FinalAnswer | None:
    """For a task that asks for JSON: the key's last value, unless what follows the object replaces it."""
    for _, end, value in last_values(text, key, 1):
        after = after_object(text, end)
        if (later := final_answer(after)) and later.marked:
            return later
        return _after(FinalAnswer(value), after, 1) if _SECOND_THOUGHT.search(after) else FinalAnswer(value)
    return None


def _marked(text: str, parts: int) -> FinalAnswer | None:
    boxes, labels = marks.boxes(text), marks.statements(LABELLED, text)
    # After a box, "the final answer is rounded to 2 figures" is a remark, not another answer.
    if boxes and not (labels and labels[-1].start > boxes[-1].end and is_short(labels[-1].text)):
        found = boxes
    else:
        found = (
            labels
            or _standing_json(text)
            or marks.statements(STATED, text)
            or marks.statements(TENTATIVE, text)
        )
    if not found:
        return None
    last, answer = found[-1], _join(text, found, parts)
    paragraph = text[last.start : last.start + MAX_CHARS].partition("\n\n")[0]
    is_prose = found is not boxes and re.search(r"\b(?:is|are)\b", answer) and "\n" not in answer
    if is_prose and re.search(r"\d", " ".join(sentences(paragraph)[1:])):
        return FinalAnswer(sentences(paragraph)[-1], guessed=True)  # The label heads a passage of working.
    return _after(FinalAnswer(answer), text[last.end :], parts)


def _standing_json(text: str) -> list[Mark]:
    """JSON that a stated answer follows was only a draft, or a line of an agent's code."""
    found = marks.json_values(text)
    later = found and marks.statements(STATED, after_object(text, found[-1].end))
    return [] if later and is_short(later[-1].text) else found


def _after(answer: FinalAnswer, after: str, parts: int) -> FinalAnswer:
    """The answer as the text that follows it leaves it: replaced, doubted, hedged or standing."""
    thought = _SECOND_THOUGHT.search(after)
    if thought is None:
        if offer := _OR.match(after):
            second = sentences(after[offer.end() :][:MAX_CHARS])[0].split(";")[0].strip(" ,)")
            return replace(answer, text=f"{answer.text} or {second}")
        same_sentence = re.split(r"\.\s|\n", after[:MAX_CHARS], maxsplit=1)[0]
        wavers = ALSO_POSSIBLE.search(after) or re.search(r", or [-\d]", same_sentence)
        return replace(answer, doubted=True) if wavers else answer
    after = after[thought.start() :]
    if amended := _amendment(after, parts):
        return amended
    is_confirmed = _CHECKING.search(sentences(after[-MAX_CHARS:])[-1]) and not _RETRACTION.search(after)
    return answer if is_confirmed else replace(answer, doubted=True)


def _amendment(text: str, parts: int) -> FinalAnswer | None:
    """The answer that plainly replaces an earlier one, in text that starts with a second thought."""
    if found := marks.boxes(text) or marks.statements(LABELLED, text) or marks.statements(STATED, text):
        if is_short(found[-1].text) or marks.boxes(text):
            return _after(
                FinalAnswer(_join(text, found, parts)), text[found[-1].end :][: MAX_CHARS // 10], parts
            )
        return None
    # "It is 3 s" corrects the answer only as the last word, and not in the course of a check.
    found = marks.statements(_AMENDMENT, text)
    if found and is_short(found[-1].text) and says_nothing(text[found[-1].end :]):
        is_a_check = _CHECKING.search(text) and not _RETRACTION.search(text)
        return None if is_a_check else FinalAnswer(found[-1].text)
    return None


def _join(text: str, found: list[Mark], parts: int) -> str:
    """The last mark, with those before it that are other parts of the answer, or rivals to it."""
    start, answer = found[-1].start, found[-1].text
    count = len(_ITEM_SEPARATOR.findall(answer)) + 1
    for earlier in reversed(found[:-1]):
        between = text[earlier.end : start]
        is_next_part = count < parts and _NEXT_PART.search(between)
        repeats = earlier.text == answer or LABELLED.search(between)
        if _SECOND_THOUGHT.search(between) or (repeats and not is_next_part):
            break
        is_other_case = count >= parts and re.fullmatch(
            r"(?i)\W*(?:but |and )?(?:if|otherwise)\b[^.\n]*", between
        )
        if is_other_case or _OR.match(between) or re.fullmatch(r"[^.\n]{0,30}\bor\b[^.\n]{0,20}", between):
            answer = f"{earlier.text} or {answer}"
        elif count < parts or (
            text[start] == "\\" and len(between) < 20 and _BETWEEN_ITEMS.fullmatch(between)
        ):
            answer, count = f"{earlier.text}; {answer}", count + 1
        else:
            break
        start = earlier.start
    return answer


def _unmarked(text: str) -> FinalAnswer | None:
    if says_nothing(text):
        return None
    thought = _SECOND_THOUGHT.search(text, 1)
    if thought and (amended := _amendment(text[thought.start() :], 1)):
        return amended
    lines = [line for line in text.split("\n") if line.strip()]
    if len(lines) > 1 and all(LIST_ITEM.match(line) or is_short(line) for line in lines):
        return FinalAnswer(text, marked=False, guessed="=" in text or "```" in text)
    ending = sentences(text[-MAX_CHARS:])
    last = ending[-1]
    bold = [span for span in _BOLD.finditer(last) if not span[1].rstrip().endswith(":")]
    if len(bold) == 1 and not re.search(r"(?i)\b(?:not|or|than|never|no)\b|n't", _BOLD.sub("", last)):
        value = marks.with_unit(Mark(*bold[0].span(), bold[0][1]), last)
        return FinalAnswer(value.text, marked=False, guessed=last.strip(". ") != bold[0][0])
    if lead := _CONCLUSION.match(last):
        return FinalAnswer(last[lead.end() :], marked=False)
    if len(ending) == 1 or is_short(last):
        return FinalAnswer(last, marked=False, guessed=len(ending) > 1)
    first = sentences(text[:MAX_CHARS])[0]
    leads = is_short(first) and not says_nothing(first) and not thought
    return FinalAnswer(first if leads else last, marked=False, guessed=True)
