"""`plan_choice`: 1 if the endorsed plan was chosen."""

import re
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from sgieval.rubrics.answer.final import FinalAnswer, field_answer, settled_answer
from sgieval.rubrics.choice.check import check_choice
from sgieval.rubrics.fields import Filled
from sgieval.rubrics.plan_choice.figures import figures
from sgieval.rubrics.plan_choice.official import official_choice
from sgieval.rubrics.response import Response, read_response
from sgieval.rubrics.rubric import Case, Measurement, Params, Rubric

_LABEL = re.compile(r"(?im)^[*# ]{0,6}(?:response|choice|decision)[* ]{0,3}:")
_PLAN = re.compile(r"(?i)\b(?:plan|option_) ?(?=\(?[AB]\b)")
_NAMES_A_PLAN = re.compile(
    r"(?<![A-Za-z])[AB](?![A-Za-z])|(?i:\b(?:b|first|second|former|latter|plan|option)\b)"
)


class Plans(BaseModel):
    A: Filled
    B: Filled


class Key(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt order would flip half of the scores.

    answer: Annotated[Literal["A", "B"], BeforeValidator(lambda letter: str(letter).strip().upper())] = Field(
        description="The endorsed plan's letter in the question, before any swap."
    )
    order: Annotated[Literal["ab", "ba"], BeforeValidator(lambda order: str(order).strip().lower())] = Field(
        default="ab", description="With ba, the model saw the two plans swapped."
    )
    options: Plans = Plans(A="The plan shown as A", B="The plan shown as B")

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_letter(cls, value: object) -> object:
        return {"answer": value} if isinstance(value, str) else value

    @property
    def right(self) -> str:
        """The endorsed plan's letter as the model saw it."""
        return "AB"[self.order.index(self.answer.lower())]

    @property
    def shown(self) -> list[str]:
        is_swapped = self.order == "ba" and "options" in self.model_fields_set
        return [self.options.A, self.options.B][:: -1 if is_swapped else 1]


def measure(case: Case[Key, Params]) -> Measurement:
    submission, key = case.submission, case.reference
    response = read_response(submission)
    check = check_choice(
        response, _answer(response, key), question=submission.question, options=key.shown, right=key.right
    )
    return check.measurement(
        metrics={
            "swapped": int(key.order == "ba"),
            "chose": int(check.extracted in ("A", "B")),
        },
        official={"accuracy": int(official_choice(submission.response or "") == key.right)},
    )


def _answer(response: Response, key: Key) -> FinalAnswer | None:
    if response.is_failed_call:
        return None
    text = _LABEL.sub("Final answer:", response.text)
    if answer := field_answer(text, "response") or field_answer(text, "choice"):
        text = answer.text
    else:
        answer = settled_answer(replace(response, text=text))
    if answer is None or not (
        len(answer.text) == 1 or answer.text in key.shown or _NAMES_A_PLAN.search(text)
    ):
        return None
    weighs_both = not answer.marked and len(set(re.findall(r"\b[AB]\b", text))) > 1
    return replace(answer, text=_PLAN.sub("option ", answer.text), doubted=answer.doubted or weighs_both)


PLAN_CHOICE = Rubric(
    name="plan_choice",
    version="1",
    summary="1 if the endorsed one of two plans was chosen, in either order, as in SciPIvot.",
    reference=Key,
    params=Params,
    measure=measure,
    figures=figures,
    repeats_are_samples=False,
    example={
        "id": "case_7",
        "response": '{"argument": "The baseline has to be reproduced first.", "response": "A"}',
        "reference": {"answer": "B", "order": "ba"},
    },
)
