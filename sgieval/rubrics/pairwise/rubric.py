"""`pairwise`: the share of votes that the response wins against a rival, over both orders."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field, RootModel

from sgieval.errors import InvalidSubmission
from sgieval.limits import MAX_RESPONSE_CHARS
from sgieval.rubrics.images import images_of
from sgieval.rubrics.response import Response, no_answer, read_response, response_flags
from sgieval.rubrics.rubric import Assessment, Case, Inquiry, Measurement, Rubric, Ruling, prompt
from sgieval.rubrics.scales import Preference
from sgieval.rubrics.tool_params import Kits, ToolParams
from sgieval.schemas import Criterion, Text

_NAME = "preference"


class Rival(RootModel[Annotated[Text, Field(max_length=MAX_RESPONSE_CHARS)]]):
    """The rival response."""


class PairwiseParams(ToolParams):
    criterion: str | None = Field(
        default=None, max_length=50_000, description="What makes one better, in place of overall quality."
    )
    tools: Kits = Field(default=[], description="What the judge may use: python, files, search, url.")


def measure(case: Case[Rival, PairwiseParams]) -> Measurement:
    submission, params = case.submission, case.params
    response = read_response(submission)
    rival = read_response(
        submission.model_copy(update={"response": case.reference.root, "finish_reason": None})
    )
    if not case.reference.root.strip():
        raise InvalidSubmission("reference", "is empty. It should be the rival response")
    ruled = _by_rule(response, rival)
    instruction = prompt(__package__, "better")
    inquiry = Inquiry(
        criterion=_NAME,
        instruction=f"{instruction}\n\nHere, better means this: {params.criterion}"
        if params.criterion
        else instruction,
        exhibits={"question": submission.question, "response": response.text, "reference": rival.text},
        scale=Preference(),
        images=images_of(submission),
        tools=params.tools,
    )

    def combine(rulings: Mapping[str, Ruling]) -> Assessment:
        criterion = ruled or rulings[_NAME].criterion
        score = criterion.score
        return Assessment(
            score=score,
            passed=None if score is None or score == 0.5 else score > 0.5,
            criteria=[criterion],
            flags=response_flags(response, answered=not response.is_blank),
        )

    return Measurement(inquiries=[] if ruled else [inquiry], combine=combine)


def _by_rule(response: Response, rival: Response) -> Criterion | None:
    if response.is_blank:
        return no_answer(_NAME, response)
    if rival.is_blank:
        return Criterion(name=_NAME, score=1, decided_by="rule", rationale="The rival holds no answer.")
    if response.text == rival.text:
        return Criterion(name=_NAME, score=0.5, decided_by="rule", rationale="The two are the same.")
    return None


PAIRWISE = Rubric(
    name="pairwise",
    version="1",
    summary="The share of votes won against a rival response, over both orders.",
    reference=Rival,
    params=PairwiseParams,
    measure=measure,
    example={
        "id": "seasons",
        "question": "Why does the Earth have seasons?",
        "response": "Its axis is tilted, so each hemisphere gets more direct sunlight for half of the year.",
        "reference": "It is closer to the Sun in summer.",
    },
)
