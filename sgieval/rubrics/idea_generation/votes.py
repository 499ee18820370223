"""What the jury is asked of each dimension: a vote against the reference, or a rating if there is none."""

from collections.abc import Mapping

from sgieval.rubrics.ideas.reading import Idea
from sgieval.rubrics.ideas.reference import IdeaReference
from sgieval.rubrics.rubric import Inquiry, Ruling, prompt
from sgieval.rubrics.scales import Preference, Rating
from sgieval.schemas import Criterion
from sgieval.wording import as_text

DIMENSIONS = ("effectiveness", "novelty", "detailedness", "feasibility")


def name_of(dimension: str) -> str:
    return f"{dimension}.judged"


def votes_in(rulings: Mapping[str, Ruling]) -> dict[str, Criterion]:
    """By dimension."""
    return {name: rulings[name_of(name)].criterion for name in DIMENSIONS if name_of(name) in rulings}


def inquiry_on(
    dimension: str, idea: Idea, reference: IdeaReference, question: str, *, counts: bool, can_search: bool
) -> Inquiry:
    prior = {"related_work": reference.related_work, "existing_solutions": reference.existing_solutions}
    background = as_text(reference.background | {name: works for name, works in prior.items() if works})
    # SGI-Bench's question repeats its background.
    exhibits = {
        "question": "" if reference.background else question,
        "background": background,
        "response": str(idea),
    }
    meaning, _, anchors = prompt(__package__, dimension).partition("\n\n")
    compares = bool(reference.idea.text)
    return Inquiry(
        criterion=name_of(dimension),
        instruction=prompt(__package__, "compare" if compares else "rate").format(
            meaning=meaning, anchors=anchors
        ),
        exhibits=exhibits | ({"reference": str(reference.idea)} if compares else {}),
        scale=Preference(ties=False) if compares else Rating(),
        counts=counts,
        tools=["search"] * (can_search and dimension != "detailedness"),
    )
