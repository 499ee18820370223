"""`deep_research`: 1 if the final answer rounds to the reference. Step accuracy is a judged metric."""

from collections.abc import Mapping

from pydantic import BaseModel, Field, model_validator

from sgieval.rubrics.answer.check import check_answer
from sgieval.rubrics.answer.magnitudes import Precision
from sgieval.rubrics.deep_research.official import exact_match
from sgieval.rubrics.fields import Filled, Lines, Tolerance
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
from sgieval.rubrics.scales import Checklist
from sgieval.rubrics.sgi_bench.leaderboard import SGI_BENCH
from sgieval.schemas import Criterion
from sgieval.wording import numbered

_STEPS = "step_accuracy"


class Solution(BaseModel):
    answer: Filled
    steps: Lines = []

    @model_validator(mode="before")
    @classmethod
    def _answer_alone(cls, value: object) -> object:
        return {"answer": value} if isinstance(value, str | int | float) else value


class ResearchParams(Params):
    tolerance: Tolerance | None = Field(
        default=None, description="Relative. By default a number must round to the reference as written."
    )
    step_accuracy: bool = Field(default=True, description="Have the judge mark the steps.")


def measure(case: Case[Solution, ResearchParams]) -> Measurement:
    submission, solution = case.submission, case.reference
    precision = Precision(question=submission.question, tolerance=case.params.tolerance, as_written=True)
    check = check_answer(read_response(submission), [solution.answer], precision)
    matched, approximate = exact_match(solution.answer, submission, check.extracted)

    inquiries = check.inquiries
    marks_steps = case.params.step_accuracy and bool(solution.steps)
    if marks_steps and check.extracted is not None:
        exhibits = {
            "question": submission.question,
            "reference_steps": numbered(solution.steps),
            "reference_answer": solution.answer,
            "response": submission.response or "",  # With its thinking, where the working often is.
        }
        instruction = prompt(__package__, "steps")
        inquiries.append(
            Inquiry(
                criterion=_STEPS, instruction=instruction, exhibits=exhibits, scale=Checklist(), counts=False
            )
        )

    def combine(rulings: Mapping[str, Ruling]) -> Assessment:
        answer = check.criterion(rulings)
        criteria = [answer]
        accuracy = 0.0 if marks_steps and case.has_judge else None
        if _STEPS in rulings:
            criteria.append(
                _with_a_wrong_step(rulings[_STEPS]) if answer.score == 0 else rulings[_STEPS].criterion
            )
            accuracy = criteria[-1].score
        return Assessment(
            score=answer.score,
            passed=passed(answer),
            criteria=criteria,
            extracted=check.extracted,
            metrics={_STEPS: accuracy},
            official={"exact_match": matched, "step_level_acc": accuracy},
            flags=[*check.flags, *["official_approximate"] * approximate],
        )

    return Measurement(inquiries=inquiries, combine=combine)


def _with_a_wrong_step(ruling: Ruling) -> Criterion:
    """A wrong final answer implies a wrong step, even if the judge found none."""
    criterion = ruling.criterion
    if criterion.score != 1:
        return criterion
    rationale = f"{criterion.rationale}\nThe final answer is wrong, so one step is counted as wrong."
    return criterion.model_copy(update={"score": 1 - 1 / len(ruling.marks), "rationale": rationale})


DEEP_RESEARCH = Rubric(
    name="deep_research",
    version="1",
    summary="1 if the final answer matches the reference to its written precision. Steps are judged apart.",
    reference=Solution,
    params=ResearchParams,
    measure=measure,
    leaderboard=SGI_BENCH,
    example={
        "id": "half-life",
        "question": "A sample falls to 25% of its activity in 11 h. Give its half-life in hours, to 0.1 h.",
        "response": "A quarter is two halvings, and 11 / 2 = 5.5.\n<answer>5.50 h</answer>",
        "reference": {"answer": "5.5", "steps": ["25% is two half-lives.", "11 h / 2 = 5.5 h."]},
    },
)
