"""The `sgieval` command."""

from typing import Annotated

import typer

from sgieval.cli.calibrate import calibrate
from sgieval.cli.doctor import doctor
from sgieval.cli.evaluate import evaluate
from sgieval.cli.grade import grade
from sgieval.cli.report import report
from sgieval.cli.rubrics import rubrics
from sgieval.cli.serve import serve
from sgieval.cli.worker import worker

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (grade, report, evaluate, calibrate, serve, worker, rubrics, doctor):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from sgieval.version import VERSION

        typer.echo(f"sgieval {VERSION}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Grade what models and agents produce on scientific tasks."""
