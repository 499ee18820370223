"""What every rubric asks of a response first: what was said aloud, and whether it says anything."""

import re
from dataclasses import dataclass

from sgieval.schemas import Criterion, Evidence, Submission
from sgieval.text import keywords, strip_latex, words
from sgieval.wording import QUOTE_CHARS

_CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"}
_THINK_TAG = re.compile(r"[<\[◁](/?)(?:think|thinking|thought|scratchpad)[>\]▷]", re.IGNORECASE)
_ANSWER_TAG = re.compile(r"<(/?)(?:final[_ ]?)?answer>", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?:…])\s+|\n")

_MANNER = (
    r"(?:(?:very )?(?:careful|systematical|methodical|logical|slow|thorough|rigorous)ly|in detail|together"
    r"|(?:step|piece|part|bit)[- ]by[- ](?:step|piece|part|bit)|one \w+ at a time|shall we)"
)
# An opener promises work, a heading names it and a refusal declines it. Judges reward all three.
_OPENER = re.compile(
    r"(?:(?:ok|okay|sure|alright|well|so|now|first|certainly|of course|hmm+)\W+){0,3}"
    r"(?:let me|let['’]?s|let us|i will|i['’]ll|i am going to|i['’]m going to|i need to|we will|we['’]ll"
    r"|we need to|allow me to|to)\s+(?:\w+\s+){0,2}?"
    r"(?:work|think|solve|start|begin|break|analy[sz]e|consider|look|go|walk|figure|see|calculate|compute"
    r"|determine|find|approach|tackle|reason|answer|examine|check|explain|help|proceed|derive|understand)\b"
    r"(?:(?!\b(?:is|are|was|gives?|equals?|use|by using)\b)[^\d=:,])*"
    rf"(?:(?:,|,? and) {_MANNER})*(?:,\s*(?:we|i|let)\b[^\d=:]*)?"
)
_HEADING = re.compile(
    r"(?:(?:here is|here['’]s|below is|the|my|a|final|correct|detailed|step[- ]by[- ]step)\s+){0,4}"
    r"(?:solution|answer|thought process|thoughts?|reasoning|explanation|analysis|response|result|step \d+)"
    r"(?:\s+(?:is|follows|is as follows))?"
    r"|ok|okay|sure|certainly|of course|alright|hmm+|thinking|(?:good|great|interesting) question"
    r"|step[- ]by[- ]step|解|解答|答案|かいせつ|respuesta|solución|lösung|réponse"
)
_REFUSAL = re.compile(
    r"(?:(?:i['’]m|i am)?\s*sorry\W*(?:but\s+)?|unfortunately\W*)?"
    r"(?:i (?:do not|don['’]?t) know|i have no idea|no idea|(?:i['’]m|i am) not sure"
    r"|(?:i can(?:not|['’]?t)|(?:i['’]m|i am) (?:unable|not able) to) (?:answer|help|solve|assist|provide))"
    r"(?:(?!\b(?:but|though|however)\b)[^\d=:;,])*|(?:i['’]m |i am )?sorry"
)
_TALK = frozenset(
    "ok okay sure alright well so now first certainly course hmm let lets s me us i ll am m going need allow "
    "work think solve start begin break down analyse analyze consider look go walk figure out see calculate "
    "approach tackle reason answer examine check explain proceed through about over carefully together step "
    "problem question task one systematically here below my final correct detailed solution thought thoughts "
    "process reasoning explanation analysis response result follows good great interesting".split()
)
_LONGEST_EMPTY_TALK = 2000


@dataclass(frozen=True, kw_only=True)
class Response:
    text: str
    """The response without its think blocks."""
    truncated: bool

    @property
    def is_failed_call(self) -> bool:
        """A harness wrote its mark for one in place of a reply."""
        return self.text.startswith("[Error]")

    @property
    def is_empty(self) -> bool:
        """Nothing, a failed call, or talk that holds no answer."""
        text = self.text
        if text.lower() in ("none", "null") or self.is_failed_call:
            return True
        return says_nothing(_ANSWER_TAG.sub(" ", text))

    @property
    def is_refusal(self) -> bool:
        return self.is_empty and bool(_REFUSAL.search(self.text.lower()))

    @property
    def is_blank(self) -> bool:
        """It has no subject at all. Where the criteria are open, a refusal or a plan can be the response."""
        text = _ANSWER_TAG.sub(" ", self.text).strip()
        if self.is_failed_call or not any(character.isalnum() for character in text):
            return True
        is_talk = len(text) <= _LONGEST_EMPTY_TALK and _TALK.issuperset(keywords(text))
        return is_talk and says_nothing(text) and (len(words(text)) > 1 or text.endswith(":"))


def read_response(submission: Submission) -> Response:
    text, still_thinking = without_thinking(submission.response or "")
    cut_off = (submission.finish_reason or "").lower() in _CUT_OFF
    return Response(text=text, truncated=cut_off or still_thinking)


def without_thinking(text: str) -> tuple[str, bool]:
    """The text outside think blocks, and whether it ends inside one."""
    kept: list[str] = []
    start, thinking = 0, False
    for tag in _THINK_TAG.finditer(text):
        if not tag[1]:
            if not thinking:
                kept.append(text[start : tag.start()])
        elif not thinking:
            # Chat templates often put the opening tag in the prompt, so all so far was thought.
            kept.clear()
        start, thinking = tag.end(), not tag[1]
    if not thinking:
        kept.append(text[start:])
    return strip_latex("\n".join(kept)), thinking


def answer_blocks(text: str) -> list[tuple[int, int, str]]:
    """The start, end and content of each `<answer>` block. The last may lack its closing tag."""
    blocks = []
    opening = None
    for tag in _ANSWER_TAG.finditer(text):
        if not tag[1]:
            opening = tag
        elif opening:
            blocks.append((opening.start(), tag.end(), text[opening.end() : tag.start()].strip()))
            opening = None
    if opening and not blocks:
        blocks.append((opening.start(), len(text), text[opening.end() :].strip()))
    # An empty pair, or "<answer> and </answer>", only repeats the instructions.
    return [block for block in blocks if block[2].strip(". …") not in ("", "and")]


def says_nothing(text: str) -> bool:
    if len(text) > _LONGEST_EMPTY_TALK:
        return not any(character.isalnum() for character in text)
    sentences = _SENTENCE_END.split(text.lower().strip(" \n*_"))
    if sentences[-1].endswith(":") and not any(character.isdigit() for character in sentences[-1]):
        sentences.pop()  # It announces something that never comes.
    for sentence in sentences:
        said = " ".join(sentence.split()).strip(" .,;:!?…*_#`\"'()[]{}-—：。")
        if said and not any(pattern.fullmatch(said) for pattern in (_OPENER, _HEADING, _REFUSAL)):
            return False
    return True


def no_answer(name: str, response: Response, lack: str = "holds no answer") -> Criterion:
    why = "was cut off before it gave an answer" if response.truncated else lack
    return Criterion(name=name, score=0, decided_by="rule", rationale=f"The response {why}.")


def response_flags(response: Response, *, answered: bool) -> list[str]:
    return ["no_answer"] * (not answered) + ["truncated"] * response.truncated


def cite(source: str, quote: str, text: str) -> list[Evidence]:
    """A rule's quotation as evidence, if the source has it word for word."""
    quote = quote[:QUOTE_CHARS]
    return [Evidence(source=source, quote=quote, verified=True)] if quote and quote in text else []
