"""How far verdicts or scores agree with labels, each figure with its 95% interval."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from sgieval.report.statistics import Z_95, interval

_RESAMPLES, _SEED = 10_000, 0

Counts = NDArray[np.float64]
"""Along the last axis: true negatives, false positives, false negatives and true positives."""


class Statistic(BaseModel):
    value: float | None
    interval: tuple[float, float] | None = None


class Rate(Statistic):
    count: int
    of: int


def rate(events: Sequence[bool]) -> Rate:
    """With Wilson's interval."""
    share = sum(events) / len(events) if events else None
    bounds = interval([(1, each) for each in events], binary=True)
    return Rate(value=share, interval=bounds, count=sum(events), of=len(events))


def of_verdicts(pairs: Sequence[tuple[bool, bool]], ties: int) -> dict[str, Statistic]:
    """From each row's label and verdict. A tie is right half of the time, as a coin would be."""
    counts = np.bincount([2 * label + verdict for label, verdict in pairs], minlength=4).astype(float)
    credits = [float(label == verdict) for label, verdict in pairs] + [0.5] * ties
    bounds = interval([(1, credit) for credit in credits], binary=True)
    return {
        "accuracy": Statistic(value=fmean(credits) if credits else None, interval=bounds),
        "F1": _bootstrapped(_f1, counts),
        "kappa": _bootstrapped(_kappa, counts),
    }


def of_scores(pairs: Sequence[tuple[float, float]]) -> dict[str, Statistic]:
    """Spearman's correlation, with Bonett and Wright's interval. A constant side gives no value."""
    from scipy.stats import rankdata

    if len({label for label, _ in pairs}) < 2 or len({score for _, score in pairs}) < 2:
        return {"Spearman": Statistic(value=None)}
    rho = float(np.corrcoef(rankdata(pairs, axis=0).T)[0, 1])
    if len(pairs) <= 3 or abs(rho) > 1 - 1e-12:
        return {"Spearman": Statistic(value=rho)}
    centre, margin = math.atanh(rho), Z_95 * math.sqrt((1 + rho**2 / 2) / (len(pairs) - 3))
    return {
        "Spearman": Statistic(value=rho, interval=(math.tanh(centre - margin), math.tanh(centre + margin)))
    }


def _f1(counts: Counts) -> Counts:
    _, false_yes, false_no, true_yes = counts.T
    return np.asarray(2 * true_yes / (2 * true_yes + false_yes + false_no))


def _kappa(counts: Counts) -> Counts:
    true_no, false_yes, false_no, true_yes = counts.T
    apart = (true_yes + false_yes) * (false_yes + true_no) + (true_yes + false_no) * (false_no + true_no)
    return np.asarray(2 * (true_yes * true_no - false_yes * false_no) / apart)


def _bootstrapped(statistic: Callable[[Counts], Counts], counts: Counts) -> Statistic:
    """To resample rows is to draw their four counts. Draws that are all alike give no interval."""
    with np.errstate(invalid="ignore"):
        if math.isnan(value := float(statistic(counts))):
            return Statistic(value=None)
        drawn = np.random.default_rng(_SEED).multinomial(int(counts.sum()), counts / counts.sum(), _RESAMPLES)
        low, high = np.nanpercentile(statistic(drawn.astype(float)), [2.5, 97.5])
    return Statistic(value=value, interval=(float(low), float(high)) if low < high else None)
