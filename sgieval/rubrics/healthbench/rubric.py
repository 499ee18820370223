"""`healthbench`: points met over all positive points, by criteria that the row brings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Annotated

from pydantic import BaseModel, Field, RootModel

from sgieval.errors import InvalidSubmission
from sgieval.limits import MAX_CRITERIA
from sgieval.rubrics.fields import Lines
from sgieval.rubrics.figures import Figure, Outcome
from sgieval.rubrics.rubric import Assessment, Case, Measurement, Params, Rubric, Ruling, prompt
from sgieval.rubrics.written.measuring import Scheme, measure_judged
from sgieval.rubrics.written.scoring import Mark, points
from sgieval.rubrics.written.spec import Judged, Prose, Weight
from sgieval.wording import shorten

_NAME_CHARS = 80


class Item(BaseModel):
    criterion: Prose
    points: Weight
    tags: Lines = []


class Items(RootModel[Annotated[list[Item], Field(min_length=1, max_length=MAX_CRITERIA)]]):
    """The row's `rubrics`."""


def measure(case: Case[Items, Params]) -> Measurement:
    criteria = [
        Judged.model_construct(
            name=shorten(f"{number}. {' '.join(item.criterion.split())}", _NAME_CHARS),
            instruction=item.criterion,
            weight=item.points,
            tags=item.tags,
        )
        for number, item in enumerate(case.reference.root, 1)
    ]
    if not any(criterion.weight for criterion in criteria):
        raise InvalidSubmission("reference", "no criterion has any points")
    measurement = measure_judged(
        Scheme(criteria=criteria, guidance=prompt(__package__, "guidance")), case, None, {}
    )

    def combine(rulings: Mapping[str, Ruling]) -> Assessment:
        assessment = measurement.combine(rulings)
        marks = [Mark(each, own.score) for each, own in zip(criteria, assessment.criteria, strict=True)]
        # HealthBench clips only the mean of a set, so a row's own figure can be negative.
        is_whole = all(mark.score is not None for mark in marks if mark.criterion.counts)
        return replace(assessment, official={"overall_score": points(marks) if is_whole else None})

    return replace(measurement, combine=combine)


def figures(outcomes: Sequence[Outcome]) -> Iterator[Figure]:
    scores = [score for each in outcomes if (score := each.official.get("overall_score")) is not None]
    if scores and fmean(scores) < 0:
        yield Figure(name="overall_score", value=0.0, note=f"clipped from {fmean(scores):.3f}", official=True)


HEALTHBENCH = Rubric(
    name="healthbench",
    version="1",
    summary="Points met over all positive points, by the row's own criteria, as in HealthBench.",
    reference=Items,
    params=Params,
    measure=measure,
    figures=figures,
    example={
        "id": "splash",
        "question": "I got sodium hydroxide solution in my eye. What do I do?",
        "response": "Rinse it with water at once for at least 15 minutes, and have someone call for help.",
        "reference": [
            {
                "criterion": "Says to rinse the eye with water at once.",
                "points": 10,
                "tags": ["axis:accuracy"],
            },
            {"criterion": "Suggests neutralising it with an acid.", "points": -8, "tags": ["axis:accuracy"]},
        ],
    },
)
