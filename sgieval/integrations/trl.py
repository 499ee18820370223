"""A reward function for TRL's trainers."""

from collections.abc import Callable, Sequence
from typing import Any, Unpack

from sgieval.batch.hosts import Sample
from sgieval.integrations._scoring import Options, RubricOption, Scoring, by_row

__all__ = ["reward"]


def reward(rubric: RubricOption = None, **options: Unpack[Options]) -> Callable[..., list[float | None]]:
    """For `reward_funcs`. A batch is graded concurrently, and an unscored completion gets None."""
    return _Reward(Scoring.of(rubric, options, can_skip=True))


class _Reward:
    def __init__(self, scoring: Scoring) -> None:
        self._scoring, self.__name__ = scoring, scoring.name

    def __call__(
        self,
        *,
        completions: Sequence[object],
        prompts: Sequence[object] | None = None,
        log_metric: Callable[[str, float], None] | None = None,
        **columns: Any,
    ) -> list[float | None]:
        scoring, count = self._scoring, len(completions)
        samples = zip(by_row(columns, count), prompts or [""] * count, completions, strict=True)
        grades = scoring.grade(
            Sample(columns=row, prompt=prompt, reply=reply) for row, prompt, reply in samples
        )
        if log_metric and grades:
            log_metric(f"rewards/{self.__name__}/unscored", sum(map(scoring.is_unscored, grades)) / count)
        return scoring.values(grades)
