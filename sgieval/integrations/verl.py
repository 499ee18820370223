"""Reward functions for verl. Their options are its `reward_kwargs`."""

from collections.abc import Mapping, Sequence
from typing import Any

from sgieval.batch.hosts import Sample
from sgieval.integrations._scoring import RubricOption, Scoring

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
    return compute_score_batch(
        [data_source], [solution_str], [ground_truth], [extra_info], rubric=rubric, **options
    )[0]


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
    ours = {name: value for name, value in options.items() if name not in _VERLS_OWN}
    scoring = Scoring.of(rubric, ours, can_skip=False)
    grades = scoring.grade(
        Sample(columns=extra or {}, prompt=(extra or {}).get("prompt"), reply=reply, target=truth)
        for reply, truth, extra in zip(solution_strs, ground_truths, extra_infos, strict=True)
    )
    return [
        {"score": value, "unscored": float(scoring.is_unscored(grade))}
        for grade, value in zip(grades, scoring.values(grades), strict=True)
    ]
