"""`hle`: 1 if the final answer is right. The confidence that it states is a metric."""

import re
from dataclasses import replace
from string import ascii_uppercase

from sgieval.rubrics.answer.check import check_answer
from sgieval.rubrics.answer.final import settled_answer
from sgieval.rubrics.answer.magnitudes import Precision
from sgieval.rubrics.answer.rubric import Accepted, AnswerParams
from sgieval.rubrics.choice.check import check_choice
from sgieval.rubrics.hle.calibration import figures
from sgieval.rubrics.response import read_response
from sgieval.rubrics.rubric import Case, Measurement, Rubric

_CONFIDENCE = re.compile(
    r"""(?i)(?:[,;(] ?|[*_#]{1,4} ?)?"?(?:\bmy )?\b(?!(?<=\d% )(?-i:c))confidence(?: (?:score|level))?"""
    r"""[*_" ]{0,4}(?:[:：\n]|=(?=.{1,9}%))"""
    r"[^\d.]{0,24}?(\d{1,3}(?:\.\d{1,9})?|\.\d{1,9})(?!\d) ?(\\?%|/ ?100?\b)?(?:[*_$)}]|\\\)){0,4}"
)
"""The "95% confidence" of an interval is not the response's own."""
_OPTION = re.compile(r"(?m)^\(?([A-Z])[.)] +(.*)")


def measure(case: Case[Accepted, AnswerParams]) -> Measurement:
    submission, accepted = case.submission, case.reference.root
    response = read_response(submission)
    confidence, text = _confidence(_without_tool_calls(response.text))
    response = replace(response, text=text.strip())
    options = _options(submission.question)
    if len(accepted) == 1 and accepted[0].strip() in [*ascii_uppercase[: len(options)]]:
        answer, right = settled_answer(response), accepted[0].strip()
        check = check_choice(response, answer, question=submission.question, options=options, right=right)
    else:
        precision = Precision(question=submission.question, tolerance=case.params.tolerance)
        check = check_answer(response, accepted, precision)
    return check.measurement(metrics={"confidence": None if submission.response is None else confidence})


def _without_tool_calls(text: str) -> str:
    """What an agent's code prints is not its answer. X-Master writes a call as code, then its results."""
    *calls, last = text.split("</execution_results>")
    said = []
    for call in calls:
        before = call.partition("<execution_results>")[0]
        said.append(before.rpartition("<code>")[0] if "<code>" in before else before)
    before, unanswered, _ = last.partition("<code>\n")  # The run was cut off at a call.
    return "\n".join([*said, before if unanswered and last.rstrip().endswith("</code>") else last])


def _confidence(text: str) -> tuple[float, str]:
    """The last that is stated, or 1 if none is, and the text without it."""

    def rank(found: re.Match[str]) -> tuple[bool, int]:
        """One that has its sign or starts a line, as the format asks, comes before a mention in passing."""
        return bool(found[2]) or not found.start() or text[found.start() - 1] == "\n", found.start()

    stated = max(_CONFIDENCE.finditer(text), key=rank, default=None)
    if not stated:
        return 1, text
    number, sign = stated.groups("")
    # The format asks for a percent sign, so a number up to 1 without one is a share.
    whole = 10 if sign.endswith("10") else 1 if not sign and float(number) <= 1 else 100
    return min(1, float(number) / whole), text[: stated.start()] + text[stated.end() :]


def _options(question: str) -> list[str]:
    """Those of the question's last list that is lettered from A."""
    options: list[str] = []
    for letter, text in _OPTION.findall(question):
        if letter == "A":
            options = [text]
        elif ascii_uppercase.index(letter) == len(options):
            options.append(text)
    return options if len(options) > 1 else []


HLE = Rubric(
    name="hle",
    version="1",
    summary="As answer, with the stated confidence and the set's calibration, as in Humanity's Last Exam.",
    reference=Accepted,
    params=AnswerParams,
    measure=measure,
    figures=figures,
    example={
        "id": "isomers",
        "question": "How many structural isomers does hexane have?",
        "response": "Explanation: One straight chain and four branched.\nExact Answer: 5\nConfidence: 95%",
        "reference": "5",
    },
)
