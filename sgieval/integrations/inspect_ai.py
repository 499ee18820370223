"""A scorer for Inspect, which knows it as `sgieval/grade`."""

from typing import Any

from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState

__all__ = ["grade"]

_CUT_OFF = ("max_tokens", "model_length")


@scorer(metrics=[mean(), stderr()])
def grade(
    rubric: Any = None,
    *,
    server: str | None = None,
    params: dict[str, Any] | None = None,
    reference: str | None = None,
    official: str | None = None,
    on_unscored: str | float = "skip",
) -> Scorer:
    """Grade each sample against its target and metadata. A Grade with no score leaves it unscored."""
    # Inspect loads this module whenever it starts, so the rest waits until it is used.
    from sgieval.batch.hosts import Sample, explained
    from sgieval.integrations._scoring import Options, Scoring

    options = Options(
        server=server, params=params, reference=reference, official=official, on_unscored=on_unscored
    )
    scoring = Scoring.of(rubric, options, can_skip=True)

    async def score(state: TaskState, target: Target) -> Score:
        output, targets = state.output, list(target)
        sample = Sample(
            columns={"id": state.sample_id, **state.metadata},
            target=targets if len(targets) > 1 else target.text,
            prompt=state.input,
            reply=output.completion,
            finish_reason="length" if output.choices and output.stop_reason in _CUT_OFF else None,
        )
        result = await scoring.grader.agrade(scoring.row(sample))
        (value,) = scoring.values([result])
        details: dict[str, Any] = {
            "answer": result.extracted,
            "explanation": explained(result),
            "metadata": {"unscored": scoring.is_unscored(result), "grade": result.model_dump(mode="json")},
        }
        if value is None:
            return Score.unscored(
                reason="grader_failed" if result.status == "error" else "scoring_failed", **details
            )
        return Score(value=value, **details)

    return score
