"""Reward functions for verl. Their options are its `reward_kwargs`."""

from collections.abc import Mapping, Sequence
from typing import Any

from sgieval.batch.hosted import with_target
from sgieval.integrations._scoring import RubricOption, Scoring
from sgieval.schemas import Grade

__all__ = ["compute_score", "compute_score_batch"]

_VERLS_OWN = ("reward_router_address", "reward_model_tokenizer")


def compute_score(
    data_source: object,
    solution_str: str,
    ground_truth: object,
    extra_info: Mapping[str, Any] | None = None,
    *,
    rubric: RubricOption = None,
    **options: Any,
) -> dict[str, float | None]:
    """`score`, and `unscored`, which is 1 where the score is the fallback. verl passes no prompt."""
    scoring = _scoring(rubric, options)
    return _results(scoring, [scoring.grader.grade(_row(scoring, solution_str, ground_truth, extra_info))])[0]


def compute_score_batch(
    data_sources: object,
    solution_strs: Sequence[str],
    ground_truths: Sequence[object],
    extra_infos: Sequence[Mapping[str, Any] | None],
    *,
    rubric: RubricOption = None,
    **options: Any,
) -> list[dict[str, float | None]]:
    """The same for the `batch` reward manager, graded concurrently."""
    scoring = _scoring(rubric, options)
    samples = zip(solution_strs, ground_truths, extra_infos, strict=True)
    return _results(scoring, scoring.grader.grade_many(_row(scoring, *sample) for sample in samples))


def _scoring(rubric: RubricOption, options: Mapping[str, Any]) -> Scoring:
    ours = {name: value for name, value in options.items() if name not in _VERLS_OWN}
    return Scoring.of(rubric, ours, can_skip=False)


def _row(
    scoring: Scoring, reply: str, ground_truth: object, extra_info: Mapping[str, Any] | None
) -> dict[str, Any]:
    columns = with_target(extra_info or {}, ground_truth)
    return scoring.row(columns, prompt=columns.get("prompt"), reply=reply)


def _results(scoring: Scoring, grades: Sequence[Grade]) -> list[dict[str, float | None]]:
    return [
        {"score": value, "unscored": float(scoring.is_unscored(grade))}
        for grade, value in zip(grades, scoring.values(grades), strict=True)
    ]
