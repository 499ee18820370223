"""A summary as a terminal shows it."""

import re
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sgieval.report.leaderboard import Board, boards
from sgieval.report.lines import lines
from sgieval.report.summary import Summary
from sgieval.wording import plural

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
