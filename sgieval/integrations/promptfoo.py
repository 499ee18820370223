"""A Python assertion for promptfoo. Its options are the assertion's `config`."""

from collections.abc import Mapping
from typing import Any

from sgieval.batch.hosts import Sample, explained
from sgieval.integrations._scoring import Scoring
from sgieval.rubrics.fields import unpacked

__all__ = ["get_assert"]

_PASS_MARK = 0.5


def get_assert(output: object, context: Mapping[str, Any]) -> dict[str, Any]:
    """It passes by the rubric's verdict. With none, or with a `pass_mark`, it passes from that score."""
    options = dict(context.get("config") or {})
    rubric, pass_mark = options.pop("rubric", None), options.pop("pass_mark", None)
    scoring = Scoring.of(rubric, options, can_skip=False)
    sample = Sample(columns=context.get("vars") or {}, prompt=unpacked(context.get("prompt")), reply=output)
    (grade,) = scoring.grade([sample])
    (score,), is_unscored = scoring.values([grade]), scoring.is_unscored(grade)
    assert score is not None
    has_verdict = grade.passed is not None and pass_mark is None and not scoring.official
    return {
        "pass": grade.passed
        if has_verdict
        else score >= (_PASS_MARK if pass_mark is None else float(pass_mark)),
        "score": score,
        "reason": "Unscored, so this is the fallback. " * is_unscored + explained(grade),
        "named_scores": {"unscored": float(is_unscored)},
    }
