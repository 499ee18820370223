"""Exit codes, and how a wrong call ends."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from sgieval.errors import InvalidSubmission, Outage, SetupError

SOME_ROWS_FAILED = 1
WRONG_CALL = 2
INTERRUPTED = 130


@contextmanager
def explaining_wrong_calls() -> Iterator[None]:
    try:
        yield
    except (SetupError, InvalidSubmission, Outage) as error:
        typer.secho(f"Error: {error}", err=True, fg="red")
        raise typer.Exit(WRONG_CALL) from None
