"""What a harness or a trainer hands over as a row, and what it gets back for a Grade that has no score."""

import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from sgieval.batch.cells import by_field, structured
from sgieval.batch.sources import without_padding
from sgieval.errors import SetupError, UnscoredError
from sgieval.rubrics.messages import asked, replied
from sgieval.rubrics.pairing import paired
from sgieval.schemas import Grade

OnUnscored = Literal["skip", "raise"] | float

_log = logging.getLogger(__name__)


def hosted_row(
    columns: Mapping[str, Any],
    *,
    prompt: object,
    reply: object,
    finish_reason: object = None,
    **chosen: object,
) -> dict[str, Any]:
    """`columns` are the dataset's. `chosen` has the `rubric` and the `params`, which overrule them."""
    task = by_field(without_padding({str(name): cell for name, cell in columns.items()}), {})
    if isinstance(answer := task.get("answer"), str):
        task["answer"] = structured(answer)
    if isinstance(prompt, str) or task.get("rubrics") is not None:
        task.setdefault("prompt", prompt)  # HumanEval's and HealthBench's own column.
    given = {"question": asked(prompt), "response": replied(reply), "finish_reason": finish_reason, **chosen}
    return paired(task, given, default_rubric="answer")


def with_target(columns: Mapping[str, Any], target: object) -> dict[str, Any]:
    """The columns, with the one value that a host keeps as the right answer.

    An object is the whole reference. Anything else is the `answer`, which can complete a benchmark's row.
    """
    target = structured(target) if isinstance(target, str) else target
    if target is None or (isinstance(target, str) and not target.strip()):
        return dict(columns)
    return {**columns, "reference" if isinstance(target, Mapping) else "answer": target}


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
    if grade.error:
        return f"{grade.status.capitalize()}: {grade.error.message.rstrip('.')}."
    reasons = [
        each.rationale if len(grade.criteria) == 1 else f"{each.name}: {each.rationale}"
        for each in grade.criteria
    ]
    return "\n".join(reasons)
