"""`sgieval report`."""

from pathlib import Path
from typing import Annotated

import typer

from sgieval.cli.exits import SOME_ROWS_FAILED, explaining_wrong_calls
from sgieval.errors import SetupError


def report(
    files: Annotated[list[str], typer.Argument(metavar="GRADES...", help="What `sgieval grade` wrote.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Ending in .html, .md or .json.")
    ] = Path("report.html"),
    title: Annotated[str, typer.Option(metavar="TEXT", help="Its heading.")] = "Evaluation report",
) -> None:
    """Write a report on grades: a leaderboard, paired differences, charts and every submission.

    Exits with 1 if some lines were not grades, and with 2 for a wrong call.
    """
    from sgieval.batch.grade_files import read_grades
    from sgieval.batch.sources import Source
    from sgieval.cli.console import say
    from sgieval.report.forms import form_of, save
    from sgieval.report.gathering import Gathering
    from sgieval.wording import plural

    with explaining_wrong_calls():
        form_of(output)
        sources, gathering, unread = [Source.named(name) for name in files], Gathering(), []
        if any(source.is_at(output) for source in sources):
            raise SetupError(f"{output} is also an input. Name another file after -o.")
        are_distinct = len({source.model for source in sources}) == len(sources)
        for source in sources:
            name = source.model if are_distinct else str(source)
            for grade in read_grades(source):
                if isinstance(grade, str):
                    unread.append(grade)
                elif len(sources) > 1 and not grade.metadata.get("model"):
                    gathering.add(grade.model_copy(update={"metadata": {**grade.metadata, "model": name}}))
                else:
                    gathering.add(grade)
        if not gathering.summary.count():
            raise SetupError(unread[0] if unread else "There are no grades to report on.")
        result = gathering.report(title)
        if unread:
            result.warnings.append(
                f"{plural(len(unread), 'line')} could not be read. The first is {unread[0]}"
            )
        save(result, output)
    for warning in result.warnings:
        say(warning, "red")
    say(f"The report on {plural(result.total, 'grade')} is in {output}.")
    raise typer.Exit(SOME_ROWS_FAILED if unread else 0)
