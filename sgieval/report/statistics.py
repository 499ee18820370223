"""Means with intervals, and pass@k, where a question may have several samples."""

import math
from collections.abc import Collection, Sequence
from statistics import fmean, stdev

Z_95 = 1.959963984540054
LEAST_DIFFERING = 6
"""Five questions fall the same way by chance once in 16 times, however narrow their interval is."""

Samples = tuple[int, float]
"""For one question: how many scores it has, and their sum."""


def interval(questions: Collection[Samples], *, binary: bool) -> tuple[float, float] | None:
    """The 95% interval of the mean score. Samples of one question are not independent, so it counts once.

    Yes-or-no scores get Wilson's interval, which holds near 0 and 1, on the effective number of samples.
    Others get Student's, on the standard error clustered by question.
    """
    count, samples = len(questions), sum(size for size, _ in questions)
    if count < 2:
        return None
    mean = math.fsum(total for _, total in questions) / samples
    variance = math.fsum((total - size * mean) ** 2 for size, total in questions) / samples**2
    if binary:
        effective = min(samples, max(count, mean * (1 - mean) / variance)) if variance else count
        pull = Z_95**2 / effective
        centre = (mean + pull / 2) / (1 + pull)
        margin = Z_95 * math.sqrt((mean * (1 - mean) + pull / 4) / effective) / (1 + pull)
    elif variance < 1e-24:
        return None  # Equal scores say nothing of the spread.
    else:
        centre, margin = mean, _t_95(count) * math.sqrt(variance * count / (count - 1))
    return max(0, centre - margin), min(1, centre + margin)


def paired(gaps: Sequence[float]) -> tuple[float, tuple[float, float] | None, bool]:
    """From one difference a question: their mean, its 95% interval, and whether it is within noise."""
    mean = fmean(gaps)
    margin = _t_95(len(gaps)) * stdev(gaps) / math.sqrt(len(gaps)) if len(gaps) > 1 else 0
    is_noise = margin >= abs(mean) or sum(abs(gap) > 1e-9 for gap in gaps) < LEAST_DIFFERING
    return mean, (max(-1, mean - margin), min(1, mean + margin)) if margin > 1e-12 else None, is_noise


def _t_95(count: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, 0.975))


def pass_at(k: int, questions: Sequence[tuple[int, int]]) -> float:
    """The chance that one of k samples passes, from each question's samples and passes. It is unbiased."""
    return math.fsum(
        1 - math.comb(size - passes, k) / math.comb(size, k) for size, passes in questions
    ) / len(questions)
