"""`experimental_reasoning`: 1 if the right option is finally chosen. Its reasoning is a judged metric."""

from collections.abc import Mapping
from string import ascii_uppercase
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, ValidationInfo, field_validator

from sgieval.rubrics.answer.final import settled_answer
from sgieval.rubrics.choice.check import check_choice, labelled
from sgieval.rubrics.experimental_reasoning.official import multi_choice_accuracy
from sgieval.rubrics.fields import Lines
from sgieval.rubrics.images import images_of
from sgieval.rubrics.response import read_response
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
from sgieval.rubrics.scales import Rating
from sgieval.rubrics.sgi_bench.leaderboard import SGI_BENCH
from sgieval.wording import numbered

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


class ReasoningParams(Params):
    reasoning_validity: bool = Field(default=True, description="Have the judge rate the reasoning.")


def measure(case: Case[Key, ReasoningParams]) -> Measurement:
    submission, key = case.submission, case.reference
    response = read_response(submission)
    choice = check_choice(
        response,
        settled_answer(response),
        question=submission.question,
        options=key.options,
        right=key.letter,
    )
    inquiries = choice.inquiries
    images = images_of(submission)
    if case.params.reasoning_validity and choice.extracted is not None:
        inquiries.append(
            Inquiry(
                criterion=_VALIDITY,
                instruction=prompt(__package__, "validity"),
                exhibits={
                    "question": submission.question,
                    "options": "\n".join(labelled(key.options)),
                    "reference_steps": numbered(key.steps),
                    "response": submission.response or "",
                },
                scale=Rating(0, 10),
                images=images,
                counts=False,
            )
        )

    def combine(rulings: Mapping[str, Ruling]) -> Assessment:
        criteria = [choice.criterion(rulings)]
        flags = list(choice.flags)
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
            extracted=choice.extracted,
            metrics={_VALIDITY: validity},
            official={"MCA": multi_choice_accuracy(key.letter, submission), "RV": validity},
            flags=flags,
        )

    return Measurement(inquiries=inquiries, combine=combine)


EXPERIMENTAL_REASONING = Rubric(
    name="experimental_reasoning",
    version="2",
    summary="1 if the right option is finally chosen. The reasoning is judged apart, with the images.",
    reference=Key,
    params=ReasoningParams,
    measure=measure,
    leaderboard=SGI_BENCH,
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
