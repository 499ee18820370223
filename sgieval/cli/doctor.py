"""`sgieval doctor`: what is configured, and whether it works."""

import typer

from sgieval.cli.exits import SOME_ROWS_FAILED


def doctor() -> None:
    """Try the judges, the sandbox, search and the store, and say how to mend each.

    It makes one short call to each judge and search provider. Exits with 1 if anything fails.
    """
    from rich.console import Console
    from rich.table import Table

    from sgieval.cli.checks import examine
    from sgieval.report.terminal import printable

    styles = {"ok": "green", "off": "dim", "warning": "yellow", "failed": "red"}
    console, table = Console(highlight=False), Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    with console.status("Trying each part"):
        findings = examine()
    for finding in findings:
        table.add_row(printable(finding.state, styles[finding.state]), finding.part, printable(finding.text))
    console.print(table)
    raise typer.Exit(SOME_ROWS_FAILED * any(finding.state == "failed" for finding in findings))
