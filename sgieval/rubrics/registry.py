"""Rubrics by name: the built-in ones, and those of the `sgieval.rubrics` entry point."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from sgieval.errors import InvalidSubmission, Outage
from sgieval.rubrics.rubric import Rubric

_GROUP = "sgieval.rubrics"
_BUILT_IN = {
    "answer": "sgieval.rubrics.answer.rubric:ANSWER",
    "code_tests": "sgieval.rubrics.code_tests.rubric:CODE_TESTS",
    "data_analysis": "sgieval.rubrics.data_analysis.rubric:DATA_ANALYSIS",
    "dry_experiment": "sgieval.rubrics.dry_experiment.rubric:DRY_EXPERIMENT",
    "deep_research": "sgieval.rubrics.deep_research.rubric:DEEP_RESEARCH",
    "experimental_reasoning": "sgieval.rubrics.experimental_reasoning.rubric:EXPERIMENTAL_REASONING",
    "healthbench": "sgieval.rubrics.healthbench.rubric:HEALTHBENCH",
    "hle": "sgieval.rubrics.hle.rubric:HLE",
    "idea_generation": "sgieval.rubrics.idea_generation.rubric:IDEA_GENERATION",
    "novelty": "sgieval.rubrics.novelty.rubric:NOVELTY",
    "pairwise": "sgieval.rubrics.pairwise.rubric:PAIRWISE",
    "plan_choice": "sgieval.rubrics.plan_choice.rubric:PLAN_CHOICE",
    "wet_experiment": "sgieval.rubrics.wet_experiment.rubric:WET_EXPERIMENT",
}


@cache
def _entries() -> dict[str, EntryPoint]:
    # Built-in names win, so that installing a package cannot change their scores.
    installed = {entry.name: entry for entry in entry_points(group=_GROUP)}
    built_in = {name: EntryPoint(name, place, _GROUP) for name, place in _BUILT_IN.items()}
    return installed | built_in


def rubric_names() -> list[str]:
    return sorted(_entries())


def is_built_in(name: object) -> bool:
    return isinstance(name, str) and name in _BUILT_IN


@cache
def find_rubric(name: str) -> Rubric[Any, Any]:
    entry = _entries().get(name) or _entries().get(canonical(name))
    if entry is None:
        raise no_such_rubric(name, rubric_names())
    try:
        rubric = entry.load()
        if not isinstance(rubric, Rubric):
            raise TypeError(f"{entry.value} is not a Rubric")
    except Exception as error:
        raise Outage(
            "rubric_failed", f"The rubric {name!r} does not load: {error}", retryable=False
        ) from error
    return rubric


def canonical(name: str) -> str:
    return "_".join(name.lower().replace("-", " ").split())


def no_such_rubric(name: str, names: list[str]) -> InvalidSubmission:
    return InvalidSubmission("rubric", f"there is no {name[:80]!r}. Use one of: {', '.join(names)}")
