"""Functions for a task of lm-evaluation-harness.

It scores one document at a time. So `process_results` only writes down what is to be graded, and the first
aggregation grades all of it at once.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any, Unpack

from sgieval.batch.hosts import Sample, explained
from sgieval.integrations._scoring import Options, RubricOption, Scoring

__all__ = ["mean_score", "process_results", "process_results_with", "unscored_share"]

Entry = dict[str, Any]
"""A request, and later its result. The harness logs this very object, so its samples show the result."""


def process_results_with(
    rubric: RubricOption = None, **options: Unpack[Options]
) -> Callable[[Mapping[str, Any], Sequence[object]], dict[str, Entry]]:
    """A `process_results` that has these options."""
    scoring = Scoring.of(rubric, options, can_skip=True)

    def process(doc: Mapping[str, Any], results: Sequence[object]) -> dict[str, Entry]:
        reply = results[0]
        if isinstance(reply, list) and len(reply) == 1:  # As a filter leaves it.
            reply = reply[0]
        if not isinstance(reply, str):
            raise ValueError(
                "sgieval grades one text a document. Use generate_until, and take_first last in a filter."
            )
        entry = {
            "scoring": asdict(scoring),
            "row": scoring.row(Sample(columns=doc, prompt=doc.get("prompt"), reply=reply)),
        }
        return {"score": entry, "unscored": entry}

    return process


def process_results(doc: Mapping[str, Any], results: Sequence[object]) -> dict[str, Entry]:
    """Gives the metrics `score` and `unscored`. The rubric is the document's own, or else `answer`."""
    return process_results_with()(doc, results)


def mean_score(entries: Sequence[Entry]) -> float:
    """The aggregation for `score`: the mean of those that have one."""
    scores = [entry["score"] for entry in _graded(entries) if entry["score"] is not None]
    return fmean(scores) if scores else math.nan


def unscored_share(entries: Sequence[Entry]) -> float:
    """The aggregation for `unscored`."""
    return fmean(entry["unscored"] for entry in _graded(entries))


def _graded(entries: Sequence[Entry]) -> Sequence[Entry]:
    if waiting := [entry for entry in entries if "row" in entry]:
        scoring = Scoring(**waiting[0]["scoring"])
        grades = scoring.grader.grade_many(entry["row"] for entry in waiting)
        for entry, grade, value in zip(waiting, grades, scoring.values(grades), strict=True):
            entry.clear()
            entry.update(
                score=value, unscored=scoring.is_unscored(grade), status=grade.status, why=explained(grade)
            )
    return entries
