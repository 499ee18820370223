"""How far stated confidence is from accuracy."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from sgieval.rubrics.figures import Figure, Outcome, accuracy

_BIN = 100


def calibration_error(answers: Sequence[tuple[float, float]]) -> float:
    """From each answer's confidence and score. The last bin takes the remainder; ties keep their order."""
    ranked = sorted(answers, key=lambda answer: answer[0])
    edges = [*range(0, max(1, len(ranked) // _BIN) * _BIN, _BIN), len(ranked)]
    squares = (
        math.fsum(confidence - score for confidence, score in ranked[start:end]) ** 2 / (end - start)
        for start, end in pairwise(edges)
    )
    return math.sqrt(math.fsum(squares) / len(ranked))


def figures(outcomes: Sequence[Outcome]) -> Iterator[Figure]:
    answers = [
        (confidence, each.score)
        for each in outcomes
        if each.score is not None and (confidence := each.metrics.get("confidence")) is not None
    ]
    figure = accuracy(outcomes)
    if absent := sum(each.score is not None for each in outcomes) - len(answers):
        notes = figure.note, f"{absent:,} with no prediction counted as wrong"
        figure = replace(figure, note="; ".join(filter(None, notes)))
    yield figure
    yield Figure(
        name="calibration error",
        value=100 * calibration_error(answers) if answers else None,
        unit="%",
        note=f"over all bins of {len(answers):,} answers; HLE's own script skips the last bin",
    )
