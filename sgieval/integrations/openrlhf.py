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
        rollouts = (read_rollout(*sample) for sample in zip(queries, prompts, labels, strict=True))
        rows = [scoring.row(columns, prompt=question, reply=reply) for columns, question, reply in rollouts]
        grades = [scoring.grader.grade(rows[0])] if len(rows) == 1 else scoring.grader.grade_many(rows)
        return rollout_reply(scoring.values(grades), list(map(scoring.is_unscored, grades)))

    return reward_func
