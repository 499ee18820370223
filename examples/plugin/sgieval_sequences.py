"""`dna_identity`: the share of positions at which the response's DNA sequence is the reference's."""

import re
from statistics import median
from typing import Annotated

from pydantic import Field, RootModel

from sgieval.rubrics import Assessment, Figure, Measurement, Params, Rubric


def measure(case):
    expected = case.reference.root
    given = (re.findall(r"\b[ACGT]{4,}\b", case.submission.response or "") or [""])[-1]
    longer = max(len(expected), len(given))
    same = sum(one == other for one, other in zip(expected, given, strict=False))
    assessment = Assessment(
        score=same / longer, criteria=[], extracted=given or None, metrics={"mismatches": longer - same}
    )
    return Measurement(combine=lambda rulings: assessment)


def figures(outcomes):
    counts = [outcome.metrics["mismatches"] for outcome in outcomes if outcome.score is not None]
    yield Figure(name="median mismatches", value=median(counts) if counts else None)


DNA_IDENTITY = Rubric(
    name="dna_identity",
    version="1",
    summary="The share of bases that match the reference sequence.",
    reference=RootModel[Annotated[str, Field(pattern="^[ACGT]+$")]],
    params=Params,
    measure=measure,
    figures=figures,
    example={"response": "The reverse complement is GATTACA.", "reference": "GATTACA"},
)
