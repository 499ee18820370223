"""`sgieval evaluate`: its options."""

from pathlib import Path
from typing import Annotated

import typer

from sgieval.cli.exits import explaining_wrong_calls
from sgieval.cli.options import MaxCostOption


def evaluate(
    request: Annotated[
        str | None,
        typer.Argument(metavar='"QUERY"', help="What you want to know. With none, all questions are used."),
    ] = None,
    bank: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="A file or folder of questions, or sgi-bench for the hub's."),
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model", metavar="NAME", help="A model to test, written as a judge is. Add +agent or +ensemble."
        ),
    ] = None,
    responses: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Responses that exist already, with their questions' ids."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="The run's folder. Give it alone to resume."),
    ] = None,
    count: Annotated[
        int | None, typer.Option("--count", "-k", min=1, help="How many questions. The default is 20.")
    ] = None,
    tasks: Annotated[
        list[str] | None, typer.Option("--task", metavar="RUBRIC", help="Only questions of this task.")
    ] = None,
    disciplines: Annotated[
        list[str] | None,
        typer.Option("--discipline", metavar="NAME", help="Only questions of this discipline."),
    ] = None,
    rubric: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own criteria, in place of the judge's draft.")
    ] = None,
    criteria: Annotated[
        bool | None,
        typer.Option("--criteria/--no-criteria", help="Whether to add criteria to the tasks' own metrics."),
    ] = None,
    max_tokens: Annotated[
        int | None, typer.Option(min=1, help="Of one reply under test. The default is 8,192.")
    ] = None,
    max_cost: MaxCostOption = None,
    plan: Annotated[
        bool,
        typer.Option("--plan", help="Stop before any prediction, and show the questions, rubric and calls."),
    ] = False,
) -> None:
    """From a plain question to a report: select, customize, predict and grade, report.

    Run it again to resume. Exits with 1 if anything failed, and with 2 for a wrong call.
    """
    from sgieval.cli.evaluating import run_study

    options = {
        "request": request and request.strip(),
        "bank": bank,
        "models": models,
        "responses": responses,
        "count": count,
        "tasks": tasks,
        "disciplines": disciplines,
        "criteria": criteria,
        "max_tokens": max_tokens,
    }
    with explaining_wrong_calls():
        given = {name: value for name, value in options.items() if value not in (None, [])}
        raise typer.Exit(run_study(output, given, rubric, max_cost, only_plan=plan))
