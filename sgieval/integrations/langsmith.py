"""An evaluator for LangSmith."""

from collections.abc import Callable, Mapping
from typing import Any, Unpack

from sgieval.batch.hosts import Sample, explained
from sgieval.errors import SetupError
from sgieval.integrations._scoring import Options, RubricOption, Scoring
from sgieval.rubrics.rows.joining import REFERENCE_COLUMNS

__all__ = ["evaluator"]

_PROMPTS = ("question", "input", "prompt", "messages")
_REPLIES = ("response", "output", "answer", "completion", "messages")


def evaluator(
    rubric: RubricOption = None, *, response: str | None = None, **options: Unpack[Options]
) -> Callable[..., dict[str, Any]]:
    """For `evaluators`. `response` is the key of the outputs to grade, if that is not plain."""
    scoring = Scoring.of(rubric, options, can_skip=True)

    def evaluate(
        inputs: Mapping[str, Any], outputs: Mapping[str, Any], reference_outputs: Mapping[str, Any]
    ) -> dict[str, Any]:
        expected = reference_outputs or {}
        given = {
            name: value for name, value in inputs.items() if not expected or name not in REFERENCE_COLUMNS
        }
        target = next(iter(expected.values())) if len(expected) == 1 else None
        key = response or _key(outputs, _REPLIES)
        if outputs and key not in outputs:
            raise SetupError(f"Say which output to grade with response=KEY. There are: {', '.join(outputs)}.")
        reply = outputs[key] if outputs and key else None  # A target that crashed has no outputs.
        prompt = inputs.get(_key(inputs, _PROMPTS) or "")
        (grade,) = scoring.grade(
            [Sample(columns={**given, **expected}, prompt=prompt, reply=reply, target=target)]
        )
        (score,) = scoring.values([grade])
        metadata = {"status": grade.status, "flags": grade.flags, "unscored": scoring.is_unscored(grade)}
        return {"key": scoring.name, "score": score, "comment": explained(grade), "metadata": metadata}

    evaluate.__name__ = scoring.name
    return evaluate


def _key(values: Mapping[str, Any], usual: tuple[str, ...]) -> str | None:
    return next(iter(values)) if len(values) == 1 else next((key for key in usual if key in values), None)
