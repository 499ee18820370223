"""The `choice` criterion, shared by the rubrics whose questions have lettered options."""

from collections.abc import Sequence
from string import ascii_uppercase

from sgieval.rubrics.answer.check import AnswerCheck
from sgieval.rubrics.answer.final import FinalAnswer
from sgieval.rubrics.choice.reading import chosen_letters
from sgieval.rubrics.response import Response, cite, no_answer, response_flags
from sgieval.rubrics.rubric import Inquiry, prompt
from sgieval.rubrics.scales import YesNo
from sgieval.schemas import Criterion
from sgieval.wording import shorten

_NAME = "choice"


def labelled(options: Sequence[str]) -> list[str]:
    return [f"{letter}. {option}" for letter, option in zip(ascii_uppercase, options, strict=False)]


def check_choice(
    response: Response, answer: FinalAnswer | None, *, question: str, options: Sequence[str], right: str
) -> AnswerCheck:
    """`right` is the letter of the right option."""
    flags = response_flags(response, answered=answer is not None)
    if answer is None:
        return AnswerCheck(extracted=None, flags=flags, outcome=no_answer(_NAME, response))
    letters = chosen_letters(answer, options)
    extracted = ", ".join(letters or ()) or shorten(answer.text)
    if letters is None:
        inquiry = Inquiry(
            criterion=_NAME,
            instruction=prompt(__package__, "choice"),
            exhibits={
                "question": question,
                "options": "\n".join(labelled(options)),
                "right_option": labelled(options)[ascii_uppercase.index(right)],
                "response": response.text,
            },
            scale=YesNo(),
            why="it names no option plainly",
        )
        return AnswerCheck(extracted=extracted, flags=flags, outcome=inquiry)
    if len(letters) > 1:
        rationale = f"It hedges between {extracted}; the answer is {right}."
    elif letters == [right]:
        rationale = f"It chose {extracted}, which is right."
    else:
        rationale = f"It chose {extracted}; the answer is {right}."
    criterion = Criterion(
        name=_NAME,
        score=float(letters == [right]),
        decided_by="rule",
        rationale=rationale,
        evidence=cite("response", answer.text, response.text),
    )
    return AnswerCheck(extracted=extracted, flags=flags, outcome=criterion)
