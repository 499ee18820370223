"""A reward function for OpenRLHF's `.py` form. The service has a route for its URL form."""

from collections.abc import Callable, Sequence
from typing import Any, Unpack

from sgieval.batch.rollouts import read_rollout, rollout_reply
from sgieval.integrations._scoring import Options, RubricOption, Scoring

__all__ = ["reward"]


def reward(rubric: RubricOption = None, **options: Unpack[Options]) -> Callable[..., dict[str, Any]]:
    """To be named `reward_func`."""
    scoring = Scoring.of(rubric, options, can_skip=False)

    def reward_func(
        queries: Sequence[str], prompts: Sequence[str], labels: Sequence[object]
    ) -> dict[str, Any]:
        grades = scoring.grade(
            read_rollout(*rollout) for rollout in zip(queries, prompts, labels, strict=True)
        )
        return rollout_reply(scoring.values(grades), list(map(scoring.is_unscored, grades)))

    return reward_func
