"""What a harness or a trainer hands over as a row, and what it gets back for a Grade that has no score."""

import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sgieval.batch.cells import by_field, structured
from sgieval.batch.sources import without_padding
from sgieval.errors import SetupError, UnscoredError
from sgieval.rubrics.rows.joining import paired
from sgieval.rubrics.rows.messages import asked, replied
from sgieval.rubrics.source.code import parse
from sgieval.schemas import Grade

OnUnscored = Literal["skip", "raise"] | float

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Sample:
    """One response, as a host has it."""

    columns: Mapping[str, Any]
    """The dataset's."""
    prompt: object
    reply: object
    target: object = None
    """The right answer, where the host keeps it apart. It overrules the columns."""
    finish_reason: object = None

    def row(self, rubric: object, params: object = None) -> dict[str, Any]:
        """The rubric and the params overrule the sample's own."""
        task = by_field(without_padding({str(name): cell for name, cell in self.columns.items()}), {})
        task = {name: cell for name, cell in task.items() if _is_ours(name, cell)}
        if self.target is not None and str(self.target).strip():
            task |= {"answer": self.target, "reference": None}
        answer = task.get("answer")
        whole = structured(answer) if isinstance(answer, str) else answer
        if isinstance(whole, list):
            task["answer"] = whole
        elif isinstance(whole, Mapping) and (rubric or task.get("rubric")) not in (None, "answer"):
            task["reference"] = task.get("reference") or whole
        question, response = asked(self.prompt), replied(self.reply)
        if task.get("rubrics") is not None:
            task.setdefault("prompt", self.prompt)  # HealthBench's own column, which trainers take.
        elif task.get("entry_point") and parse(question):
            task.setdefault("prompt", question)  # And HumanEval's.
        if isinstance(self.prompt, str) and self.prompt.rstrip().endswith("<think>"):
            response = f"<think>{response or ''}"
        given = {"question": question, "response": response, "finish_reason": self.finish_reason}
        return paired(task, given | {"rubric": rubric, "params": params}, default_rubric="answer")


def _is_ours(name: str, cell: object) -> bool:
    """A dataset may use one of our names for something else."""
    if name == "metadata":
        return isinstance(cell, Mapping)
    return name not in ("steps", "options") or (bool(cell) and not isinstance(cell, int | float))


def read_policy(on_unscored: object, *, can_skip: bool) -> OnUnscored:
    """A command line gives a number as text."""
    if on_unscored == "raise":
        return "raise"
    if on_unscored == "skip" and can_skip:
        return "skip"
    try:
        if math.isfinite(fallback := float(str(on_unscored))):
            return fallback
    except ValueError:
        pass
    words = '"skip", "raise"' if can_skip else '"raise"'
    raise SetupError(f"on_unscored should be {words} or the number to use instead, not {on_unscored!r:.40}.")


def value_of(grade: Grade, official: str | None) -> float | None:
    """The score, or the official metric that is asked for in its place."""
    if official is None or grade.status in ("error", "invalid"):
        return grade.score
    if not isinstance(value := grade.official.get(official, ()), int | float | None):
        numbers = [name for name, each in grade.official.items() if isinstance(each, int | float | None)]
        raise SetupError(
            f"official: {grade.rubric} has no {official!r}. It has: {', '.join(numbers) or 'none'}."
        )
    return None if value is None else float(value)


def settled(grades: Sequence[Grade], policy: OnUnscored, official: str | None = None) -> list[float | None]:
    """Each Grade's value. One that has none raises, or is logged and gets None or the fallback."""
    for error in (grade.error for grade in grades if grade.status == "invalid" and grade.error):
        if (error.field or "").partition(".")[0] in ("rubric", "params"):
            raise SetupError(error.message)  # No fallback, since it would hold for every row alike.
    values = [value_of(grade, official) for grade in grades]
    causes = Counter(explained(grade) for grade, value in zip(grades, values, strict=True) if value is None)
    if causes:
        ((cause, _),) = causes.most_common(1)
        problem = f"sgieval has no score for {causes.total()} of {len(grades)} responses. "
        problem += f"{cause.rstrip('.'):.1000}."
        if policy == "raise":
            raise UnscoredError(f"{problem} To go on with a fallback, set on_unscored to a number.")
        _log.warning("%s They %s.", problem, "are left unscored" if policy == "skip" else f"get {policy:g}")
    return [policy if value is None and not isinstance(policy, str) else value for value in values]


def explained(grade: Grade) -> str:
    """Why it has its score, or none."""
    if grade.error and grade.error.message.startswith("reference: is missing"):
        return "Invalid: the reference is missing. Name its column with the option `reference`."
    if grade.error:
        return f"{grade.status.capitalize()}: {grade.error.message.rstrip('.')}."
    reasons = [
        each.rationale if len(grade.criteria) == 1 else f"{each.name}: {each.rationale}"
        for each in grade.criteria
    ]
    return "\n".join(reasons)
