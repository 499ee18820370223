"""`experimental_reasoning`: 1 if the right option is finally chosen. Its reasoning is a judged metric."""

from collections.abc import Mapping
from string import ascii_uppercase
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, ValidationInfo, field_validator

from sgieval.rubrics.answer.final import final_answer
from sgieval.rubrics.experimental_reasoning.choice import chosen_letters
from sgieval.rubrics.experimental_reasoning.official import multi_choice_accuracy
from sgieval.rubrics.fields import Lines, numbered
from sgieval.rubrics.images import images_of
from sgieval.rubrics.response import Response, cite, no_answer, read_response, response_flags, shorten
from sgieval.rubrics.rubric import (
    Assessment,
    Case,
    Inquiry,
    Measurement,
    Params,
    Rubric,
    Ruling,
    passed,
    prompt,
)
from sgieval.rubrics.scales import Rating, YesNo
from sgieval.schemas import Criterion

_CHOICE = "choice"
_VALIDITY = "reasoning_validity"


def _index(answer: object) -> object:
    letter = answer.strip(" ().").upper() if isinstance(answer, str) else ""
    return ascii_uppercase.index(letter) if len(letter) == 1 and letter in ascii_uppercase else answer


class Key(BaseModel):
    options: Annotated[Lines, Field(min_length=2, max_length=len(ascii_uppercase))]
    answer: Annotated[int, BeforeValidator(_index, json_schema_input_type=int | str)] = Field(
        description="A 0-based index or a letter."
    )
    steps: Lines = []

    @field_validator("answer")
    @classmethod
    def _is_an_option(cls, answer: int, info: ValidationInfo) -> int:
        count = len(info.data.get("options", ()))
        if count and not 0 <= answer < count:
            raise ValueError(f"should be 0 to {count - 1}, or A to {ascii_uppercase[count - 1]}")
        return answer

    @property
    def letter(self) -> str:
        return ascii_uppercase[self.answer]

    def labelled(self, index: int) -> str:
        return f"{ascii_uppercase[index]}. {self.options[index]}"


class ReasoningParams(Params):
    reasoning_validity: bool = Field(default=True, description="Have the judge rate the reasoning.")


def measure(case: Case[Key, ReasoningParams]) -> Measurement:
    submission, key = case.submission, case.reference
    response = read_response(submission)
    task = {"question": submission.question, "options": "\n".join(map(key.labelled, range(len(key.options))))}
    extracted, choice = _read_choice(response, key)

    inquiries = []
    if choice is None:
        inquiries.append(
            Inquiry(
                criterion=_CHOICE,
                instruction=prompt(__package__, "choice"),
                exhibits={**task, "right_option": key.labelled(key.answer), "response": response.text},
                scale=YesNo(),
                why="it names no option plainly",
            )
        )
    images = images_of(submission)
    if case.params.reasoning_validity and extracted is not None:
        inquiries.append(
            Inquiry(
                criterion=_VALIDITY,
                instruction=prompt(__package__, "validity"),
                exhibits={
                    **task,
                    "reference_steps": numbered(key.steps),
                    "response": submission.response or "",
                },
                scale=Rating(0, 10),
                images=images,
                counts=False,
            )
        )

    def combine(rulings: Mapping[str, Ruling]) -> Assessment:
        criteria = [choice or rulings[_CHOICE].criterion]
        flags = response_flags(response, answered=extracted is not None)
        validity = 0.0 if case.params.reasoning_validity and case.has_judge else None
        if _VALIDITY in rulings:
            criteria.append(rulings[_VALIDITY].criterion)
            validity = criteria[-1].score
            if validity is not None and not images:
                flags.append("official_approximate")
        return Assessment(
            score=criteria[0].score,
            passed=passed(criteria[0]),
            criteria=criteria,
            extracted=extracted,
            metrics={_VALIDITY: validity},
            official={"MCA": multi_choice_accuracy(key.letter, submission), "RV": validity},
            flags=flags,
        )

    return Measurement(inquiries=inquiries, combine=combine)


def _read_choice(response: Response, key: Key) -> tuple[str | None, Criterion | None]:
    """What was chosen, and the verdict if rules can give one."""
    answer = None if response.is_empty else final_answer(response.text)
    if answer is None or (response.truncated and not answer.marked):
        return None, no_answer(_CHOICE, response)
    letters = chosen_letters(answer, key.options)
    extracted = ", ".join(letters or ()) or shorten(answer.text)
    if letters is None:
        return extracted, None
    if len(letters) > 1:
        rationale = f"It hedges between {extracted}; the answer is {key.letter}."
    elif letters == [key.letter]:
        rationale = f"It chose {extracted}, which is right."
    else:
        rationale = f"It chose {extracted}; the answer is {key.letter}."
    return extracted, Criterion(
        name=_CHOICE,
        score=float(letters == [key.letter]),
        decided_by="rule",
        rationale=rationale,
        evidence=cite("response", answer.text, response.text),
    )


EXPERIMENTAL_REASONING = Rubric(
    name="experimental_reasoning",
    version="1",
    summary="1 if the right option is finally chosen. The reasoning is judged apart, with the images.",
    reference=Key,
    params=ReasoningParams,
    measure=measure,
    example={
        "id": "order",
        "question": "A plot of ln[A] against time is a straight line. What is the order of the reaction?",
        "response": "ln[A] = ln[A]0 - kt is the integrated first-order law, so \\boxed{\\text{B}}.",
        "reference": {
            "options": ["Zero", "First", "Second", "Third"],
            "answer": "B",
            "steps": ["Only a first-order decay is linear in ln[A]."],
        },
    },
)
