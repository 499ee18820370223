"""The figures of one rubric and model, as lines of text."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from sgieval.report.summary import Figures
from sgieval.rubrics.figures import Figure
from sgieval.wording import plural


def lines(figures: Figures) -> Iterator[tuple[str, str]]:
    """Each with its label. One with none continues the last."""
    mean, interval = figures.mean, figures.interval
    score = "none" if mean is None else f"{mean:.3f}"
    if interval:
        score += f"  (95% interval {interval[0]:.3f} to {interval[1]:.3f})"
    yield "score", score
    if 0 < figures.scored < figures.rows:
        low, high = figures.bounds
        yield (
            "",
            f"from {figures.scored:,} of {figures.rows:,} rows; the mean of all is {low:.3f} to {high:.3f}",
        )
    if rates := figures.pass_at_k:
        questions = rates[1][1]
        yield (
            "pass@k",
            ", ".join(f"@{k} {rate:.3f}{_of(n, questions, 'question')}" for k, (rate, n) in rates.items()),
        )
    own = figures.own.figures
    replaced = {figure.name for figure in own if figure.official}
    means = [
        f"{name} none" if value is None else f"{name} {value:.3f}{_of(count, figures.rows, 'row')}"
        for name, (value, count) in figures.official.items()
        if name not in replaced and not figures.own.refusal
    ]
    whole = [figure for figure in own if not figure.subset]
    texts = [worded(figure) for figure in whole if not figure.official]
    for subset, part in groupby((figure for figure in own if figure.subset), attrgetter("subset")):
        texts += [f"{subset}:", *(f"  {'official ' * figure.official}{worded(figure)}" for figure in part)]
    yield from _under("official", [*means, *(worded(figure) for figure in whole if figure.official)])
    yield from _under("figures", texts)
    if figures.own.refusal:
        yield "figures", f"none: {figures.own.refusal}"
    yield (
        "rows",
        ", ".join(f"{figures.statuses[name]:,} {name}" for name in ("graded", "partial", "error", "invalid")),
    )
    if figures.agreement is not None:
        criteria = "1 criterion" if figures.juried == 1 else f"{figures.juried:,} criteria"
        yield "jury", f"agreement {figures.agreement:.3f} over {criteria}"
    if figures.flags:
        yield "flags", ", ".join(f"{count:,} {flag}" for flag, count in figures.flags.most_common())


def _under(label: str, texts: list[str]) -> Iterator[tuple[str, str]]:
    return (("" if place else label, text) for place, text in enumerate(texts))


def worded(figure: Figure) -> str:
    def number(value: float | None) -> str:
        if value is None:
            return "none"
        return format(value, ".1f" if figure.unit else "," if isinstance(value, int) else ".3f")

    remarks = [figure.note]
    if figure.interval:
        remarks.insert(0, f"95% interval {' to '.join(map(number, figure.interval))}")
    text = f"{figure.name} {number(figure.value)}{figure.unit * (figure.value is not None)}"
    return text + f"  ({'; '.join(filter(None, remarks))})" * any(remarks)


def _of(count: int, whole: int, noun: str) -> str:
    return "" if count == whole else f" ({plural(count, noun)})"
