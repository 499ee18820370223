"""Assembling a Grade: its status, its provenance, and the rule that a failure is never a score."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from sgieval.errors import InvalidSubmission, Outage
from sgieval.json_text import as_json
from sgieval.rubrics.rows.intake import to_fields
from sgieval.rubrics.rubric import Measurement, Rubric, Ruling
from sgieval.rubrics.written.spec import DEFAULT_NAME
from sgieval.schemas import Failure, Grade, Provenance, Status, Submission, TraceStep, Usage
from sgieval.version import VERSION


def fingerprint(submission: Submission, rubric: Rubric[Any, Any], judge_settings: object) -> str:
    # Defaults are left out, so that a field added in a later release leaves stored grades standing.
    return _digest([submission.model_dump(exclude_defaults=True), rubric.version, judge_settings])[:32]


def problem_of(submission: Submission) -> str | None:
    """What the samples of one question share. A reference alone does not tell: many answers are "4"."""
    question = submission.question.strip() or submission.id
    if not question:
        return None
    return _digest([question, submission.reference, [item.data for item in submission.attachments]])[:16]


def assemble(
    submission: Submission,
    rubric: Rubric[Any, Any],
    measurement: Measurement,
    rulings: Mapping[str, Ruling],
    *,
    flags: Sequence[str],
    trace: Sequence[TraceStep],
    usage: Usage,
    provenance: Provenance,
) -> Grade:
    assessment = measurement.combine(rulings)
    counting = [rulings[inquiry.criterion].criterion for inquiry in measurement.inquiries if inquiry.counts]
    error = next((criterion.error for criterion in counting if criterion.error), None)
    undecided = any(criterion.score is None for criterion in counting)
    status: Status = "error" if error else "partial" if undecided else "graded"
    return Grade(
        id=submission.id,
        rubric=rubric.name,
        rubric_version=rubric.version,
        status=status,
        score=None if error else assessment.score,
        passed=None if error else assessment.passed,
        extracted=assessment.extracted,
        metrics=dict(assessment.metrics),
        official=as_json(assessment.official, "official"),
        flags=list(dict.fromkeys([*assessment.flags, *flags])),
        criteria=list(assessment.criteria),
        trace=list(trace),
        diagram=assessment.diagram,
        provenance=provenance,
        usage=usage,
        error=error,
        metadata=submission.metadata,
    )


def failed(row: object, cause: Failure | Outage | InvalidSubmission) -> Grade:
    """The Grade of a row that could not be measured, with as much of its identity as can be read."""
    failure = cause if isinstance(cause, Failure) else Failure.of(cause)
    fields: Mapping[str, Any] = dict(row) if isinstance(row, Submission | Mapping) else {}
    with suppress(InvalidSubmission):
        fields = to_fields(fields)
    if isinstance(written := fields.get("rubric"), Mapping):
        fields = {**fields, "rubric": written.get("name", DEFAULT_NAME)}
    named = {}
    for name, kinds in (("id", (str, int, float)), ("rubric", str), ("metadata", dict)):
        with suppress(InvalidSubmission):
            if isinstance(fields.get(name), kinds):
                named[name] = as_json(fields[name] if name == "metadata" else str(fields[name]), name)
    status: Status = "invalid" if failure.code == "invalid_submission" else "error"
    return Grade(status=status, error=failure, provenance=Provenance(version=VERSION), **named)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
