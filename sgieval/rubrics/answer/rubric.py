"""`answer`: 1 if the final answer is equivalent to the reference."""

from typing import Annotated

from pydantic import Field, RootModel

from sgieval.rubrics.answer.check import check_answer
from sgieval.rubrics.answer.magnitudes import Precision
from sgieval.rubrics.fields import Filled, Tolerance, one_or_many
from sgieval.rubrics.response import read_response
from sgieval.rubrics.rubric import Case, Measurement, Params, Rubric


class Accepted(RootModel[Annotated[list[Filled], Field(min_length=1, max_length=1000), one_or_many]]):
    """A string or number, or a list of accepted alternatives."""


class AnswerParams(Params):
    tolerance: Tolerance | None = Field(default=None, description="Relative. The default is 0.01.")


def measure(case: Case[Accepted, AnswerParams]) -> Measurement:
    precision = Precision(question=case.submission.question, tolerance=case.params.tolerance)
    return check_answer(read_response(case.submission), case.reference.root, precision).measurement()


ANSWER = Rubric(
    name="answer",
    version="1",
    summary="1 if the final answer is equivalent to the reference.",
    reference=Accepted,
    params=AnswerParams,
    measure=measure,
    example={
        "id": "q17",
        "question": "What is the enthalpy of the transition?",
        "response": "The peak integrates to 42 J for 0.01 mol. Final answer: **4200 J/mol**",
        "reference": "4.2 kJ/mol",
    },
)
