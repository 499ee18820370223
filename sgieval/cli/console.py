"""What the commands say to a person."""

import os
from typing import NoReturn

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from sgieval.report.terminal import printable

console = Console(stderr=True, highlight=False)


def say(text: str, style: str = "") -> None:
    for line in text.split("\n"):
        console.print(printable(line, style), soft_wrap=True)


def show(text: str) -> None:
    """A result, on standard output."""
    for line in text.split("\n"):
        print(printable(line).plain)


def progress_bar(*, hidden: bool = False) -> Progress:
    """Its tasks have a count of `rows`, and a description of them."""
    return Progress(
        TextColumn("{task.fields[rows]:,} {task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=hidden or not console.is_terminal,
    )


def abandon(message: str, code: int) -> NoReturn:
    """Leave at once. Every result is flushed, and an orderly exit would wait on input and on judge calls."""
    if message:
        say(message, "red")
    os._exit(code)
