"""A summary as a terminal shows it."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sgieval.report.leaderboard import Board, boards
from sgieval.report.summary import Figures, Summary
from sgieval.rubrics.figures import Figure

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
    for board in boards(summary):
        parts += [Text(), Text(board.name, "bold"), Padding.indent(_standings(board), 2)]
        parts += [Padding.indent(printable(note, "yellow"), 2) for note in board.all_notes()]
    return Group(*parts, Text(), *problems(summary))


def _standings(board: Board) -> Table:
    table, (headings, *rows) = Table.grid(padding=(0, 2)), board.table()
    table.add_column(overflow="fold")
    table.add_column(style="dim", no_wrap=True)
    for _ in headings[2:]:
        table.add_column(justify="right", no_wrap=True)
    table.add_row(*headings, style="dim")
    for row in rows:
        table.add_row(*map(printable, row))
    return table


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
