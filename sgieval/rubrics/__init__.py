"""What is measured. These names are all that a rubric in another package needs."""

from sgieval.rubrics.figures import Figure, Outcome
from sgieval.rubrics.rubric import Assessment, Case, Inquiry, Measurement, Params, Rubric, Ruling
from sgieval.rubrics.scales import Checklist, Rating, YesNo

__all__ = [
    "Assessment",
    "Case",
    "Checklist",
    "Figure",
    "Inquiry",
    "Measurement",
    "Outcome",
    "Params",
    "Rating",
    "Rubric",
    "Ruling",
    "YesNo",
]
