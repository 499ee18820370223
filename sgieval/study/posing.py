"""A question as a model under test gets it: the task, what the task comes with, and the answer's format.

What is shown is named here field by field, so nothing else of a reference can reach that model.
"""

from collections.abc import Callable
from typing import Any

from sgieval.errors import InvalidSubmission
from sgieval.rubrics.choice.check import labelled
from sgieval.rubrics.ideas.reference import IdeaReference
from sgieval.rubrics.registry import is_built_in
from sgieval.rubrics.rubric import Case, prompt
from sgieval.wording import as_text


def _idea(reference: Any) -> dict[str, str]:
    known = {name: as_text(getattr(reference, name)) for name in ("related_work", "existing_solutions")}
    return {
        name.replace("_", " ").capitalize(): text for name, text in (reference.background | known).items()
    }


_SHOWN: dict[str, Callable[[Any], dict[str, str]]] = {
    "experimental_reasoning": lambda key: {"Options": "\n".join(labelled(key.options))},
    "plan_choice": lambda key: {"Plans": "\n\n".join(labelled(key.shown))},
    "wet_experiment": lambda protocol: {"Action pool": "\n".join(protocol.action_pool)},
    "dry_experiment": lambda task: {
        "The program": task.incomplete_main_code,
        "Functions to complete": ", ".join(task.incomplete_functions),
    },
    "code_tests": lambda suite: {"Code to complete": suite.prompt or "", "Function": suite.entry_point or ""},
    "idea_generation": _idea,
    "novelty": _idea,
}
_FORMATS = {
    "answer": "answer",
    "deep_research": "answer",
    "hle": "confident_answer",
    "experimental_reasoning": "option",
    "plan_choice": "option",
    "wet_experiment": "protocol",
    "dry_experiment": "code",
    "code_tests": "code",
    "idea_generation": "idea",
    "novelty": "idea",
    "data_analysis": "value",
}
_PROBE_CHARS = 200
_CHANCE_CHARS = 30
"""A shorter text may be in the question by chance."""


def pose(rubric: str, case: Case[Any, Any]) -> str:
    """A benchmark's question often holds some of its parts already, and those are not repeated."""
    question, is_ours = (
        case.submission.question.strip(),
        is_built_in(rubric) and case.submission.rubric == rubric,
    )
    shown = _SHOWN[rubric](case.reference) if is_ours and rubric in _SHOWN else {}
    said = "".join(question.split())
    parts = [
        f"{title}:\n{text}"
        for title, text in shown.items()
        if text.strip() and (len(text) < _CHANCE_CHARS or "".join(text.split())[-_PROBE_CHARS:] not in said)
    ]
    if not question and (not parts or rubric in ("experimental_reasoning", "wet_experiment")):
        raise InvalidSubmission("question", "is missing, so there is nothing to ask a model")
    ending = [prompt(__package__, f"formats/{_FORMATS[rubric]}")] if is_ours and rubric in _FORMATS else []
    return "\n\n".join(filter(None, [question, *parts, *ending]))


def gist(case: Case[Any, Any]) -> str:
    """What a question is about. An idea's question opens with instructions that all share."""
    background = case.reference.background.values() if isinstance(case.reference, IdeaReference) else ()
    return " ".join(background) or case.submission.question or pose(str(case.submission.rubric), case)
