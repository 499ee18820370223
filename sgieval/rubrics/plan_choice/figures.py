"""Accuracy over cases, and what changes it: the order of the plans, the project, and second thoughts."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from sgieval.rubrics.figures import Figure, Outcome, percent
from sgieval.rubrics.plan_choice.official import bootstrap
from sgieval.rubrics.plan_choice.rows import SETTINGS

_WITH_PROJECT, _WITHOUT = "project", "options-only"


class Setting(NamedTuple):
    engine: str
    effort: str
    condition: str
    stage: str

    def __str__(self) -> str:
        effort, stage = self.effort and f"effort {self.effort}", self.stage and f"stage {self.stage}"
        return ", ".join(filter(None, (self.engine, effort, self.condition, stage)))


Runs = Mapping[tuple[str, str], Outcome]
"""By case and order."""

_bootstrap = lru_cache(maxsize=8)(bootstrap)  # It takes a second, and the two accuracies often agree.


def figures(outcomes: Sequence[Outcome]) -> Iterator[Figure]:
    settings = _by_setting(outcomes)
    for setting, runs in settings.items():
        yield _accuracy(setting, runs, lambda run: run.official.get("accuracy"), official=True)
        yield _accuracy(setting, runs, _score)
        yield from _consistency(setting, runs)
    for setting, runs in settings.items():
        if setting.condition == _WITH_PROJECT and (
            bare := settings.get(setting._replace(condition=_WITHOUT))
        ):
            yield from _gap(setting, runs, bare)
    for before, after in pairwise(settings):
        if before._replace(stage="") == after._replace(stage=""):
            yield from _changes(
                after._replace(stage=f"{before.stage} to {after.stage}"), settings[before], settings[after]
            )


def _by_setting(outcomes: Sequence[Outcome]) -> dict[Setting, Runs]:
    settings: dict[Setting, dict[tuple[str, str], Outcome]] = defaultdict(dict)
    has_stages = any(outcome.metadata.get("stage") is not None for outcome in outcomes)
    for number, outcome in enumerate(outcomes):
        if "swapped" not in outcome.metrics:  # It is invalid, and the summary says so.
            continue
        setting = Setting(*(_label(outcome.metadata.get(name)) for name in SETTINGS))
        setting = setting._replace(
            condition=re.sub("[ _]", "-", setting.condition), stage=setting.stage or "0" * has_stages
        )
        run = outcome.id or f"row {number}", "ba" if outcome.metrics["swapped"] else "ab"
        if run in settings[setting]:
            raise ValueError(
                f"{run[0]:.80} is answered twice in order {run[1]}. Remove the repeat, or tell the two apart "
                f"by model, {', '.join(SETTINGS[:-1])} or {SETTINGS[-1]}"
            )
        settings[setting][run] = outcome
    return {
        setting: settings[setting] for setting in sorted(settings, key=lambda s: (s[:3], len(s[3]), s[3]))
    }


def _label(value: object) -> str:
    return "" if value is None else str(value).strip().lower().removesuffix(".0")


def _score(run: Outcome) -> float | None:
    return run.score


def _cases(runs: Runs, score: Callable[[Outcome], float | None] = _score) -> dict[str, list[float]]:
    """Each case's scores, one an order."""
    cases = defaultdict(list)
    for (case, _), run in runs.items():
        if (value := score(run)) is not None:
            cases[case].append(value)
    return cases


def _accuracy(
    setting: Setting, runs: Runs, score: Callable[[Outcome], float | None], *, official: bool = False
) -> Figure:
    cases = _cases(runs, score)
    means = tuple(100 * fmean(scores) for scores in cases.values())
    lone = sum(len(scores) == 1 for scores in cases.values())
    unscored = len(runs) - sum(map(len, cases.values()))
    notes = [f"without {unscored:,} of {len(runs):,} runs, which have no score"] * bool(unscored)
    notes += [f"{lone:,} of {len(cases):,} cases in one order only"] * bool(lone)
    return Figure(
        name="accuracy",
        value=fmean(means) if means else None,
        unit="%",
        interval=_bootstrap(means) if means else None,
        subset=str(setting),
        note="; ".join(notes),
        official=official,
    )


def _consistency(setting: Setting, runs: Runs) -> Iterator[Figure]:
    """The share of cases in which one plan is chosen in both orders. Choosing none is not consistent."""
    plans = defaultdict(list)
    for (case, _), run in runs.items():
        if run.score is not None:
            plans[case].append(run.score if run.metrics.get("chose") or run.score == 1 else None)
    if pairs := [pair for pair in plans.values() if len(pair) == 2]:
        same = sum(first is not None and first == second for first, second in pairs)
        note = f"{same:,} of {len(pairs):,} cases"
        yield Figure(
            name="consistency", value=percent(same, len(pairs)), unit="%", subset=str(setting), note=note
        )


def _gap(setting: Setting, informed: Runs, bare: Runs) -> Iterator[Figure]:
    """Paired by case, so that cases which only one condition has do not move it."""
    without = _cases(bare)
    gaps = tuple(
        100 * (fmean(scores) - fmean(without[case]))
        for case, scores in _cases(informed).items()
        if case in without
    )
    if gaps:
        subset = str(setting._replace(condition=f"{_WITH_PROJECT} minus {_WITHOUT}"))
        yield Figure(name="gap", value=fmean(gaps), unit=" points", interval=_bootstrap(gaps), subset=subset)


def _changes(setting: Setting, before: Runs, after: Runs) -> Iterator[Figure]:
    moves = [(before[run].score, after[run].score) for run in before.keys() & after.keys()]
    yield Figure(name="errors repaired", value=moves.count((0, 1)), subset=str(setting))
    yield Figure(name="errors introduced", value=moves.count((1, 0)), subset=str(setting))
