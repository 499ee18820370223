"""A reward class for ms-swift."""

from collections.abc import Sequence
from typing import Any, Unpack

from sgieval.batch.hosts import Sample
from sgieval.integrations._scoring import Options, RubricOption, Scoring, by_row

__all__ = ["reward_class"]


def reward_class(rubric: RubricOption = None, **options: Unpack[Options]) -> type[Any]:
    """For `orms`. A batch is graded concurrently.

    An unscored completion raises unless `on_unscored` is set, because ms-swift sums a None as 0.
    """
    scoring = Scoring.of(rubric, {"on_unscored": "raise", **options}, can_skip=True)

    class Reward:
        def __init__(self, args: object = None, **_: object) -> None:
            self.args = args

        def __call__(self, completions: Sequence[object], **columns: Any) -> list[float | None]:
            samples = (
                Sample(
                    columns=row,
                    prompt=row.get("messages"),
                    reply=reply,
                    finish_reason=row.get("finish_reason"),
                )
                for row, reply in zip(by_row(columns, len(completions)), completions, strict=True)
            )
            return scoring.values(scoring.grade(samples))

    Reward.__name__ = scoring.name  # ms-swift logs the rewards under it.
    return Reward
