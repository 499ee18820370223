"""A summary as a terminal shows it."""

import re
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sgieval.report.summary import Figures, Summary

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")


def printable(text: str, style: str = "") -> Text:
    """Users' text, with no markup or terminal escape left in force."""
    return Text(_CONTROL.sub(" ", text), style=style)


def render(summary: Summary) -> RenderableType:
    parts: list[RenderableType] = []
    for (rubric, model), figures in sorted(summary.groups.items()):
        table = Table.grid(padding=(0, 2))
        table.add_column(style="dim", min_width=8)
        for label, text in lines(figures):
            table.add_row(label, printable(text))
        title = printable((rubric or "no rubric") + (f" · {model}" if model else ""), "bold")
        parts += [title, Padding.indent(table, 2)]
    return Group(*parts, Text(), *problems(summary))


def problems(summary: Summary) -> Iterator[Text]:
    for message, count in summary.problems.items():
        yield printable(message + (f" ({count:,} rows)" if count > 1 else ""), "red")
    if summary.unlisted_problems:
        yield Text(f"And {plural(summary.unlisted_problems, 'more row')} with a failure.", "red")
    yield from (printable(f"Note: {note}", "yellow") for note in sorted(summary.notes))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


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
    for place, (name, (value, count)) in enumerate(figures.official.items()):
        shown = "none" if value is None else f"{value:.3f}{_of(count, figures.rows, 'row')}"
        yield "" if place else "official", f"{name} {shown}"
    yield (
        "rows",
        ", ".join(f"{figures.statuses[name]:,} {name}" for name in ("graded", "partial", "error", "invalid")),
    )
    if figures.agreement is not None:
        criteria = "1 criterion" if figures.juried == 1 else f"{figures.juried:,} criteria"
        yield "jury", f"agreement {figures.agreement:.3f} over {criteria}"
    if figures.flags:
        yield "flags", ", ".join(f"{count:,} {flag}" for flag, count in figures.flags.most_common())


def _of(count: int, whole: int, noun: str) -> str:
    return "" if count == whole else f" ({plural(count, noun)})"
