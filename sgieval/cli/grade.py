"""`sgieval grade`: its options."""

from pathlib import Path
from typing import Annotated

import typer

from sgieval.cli.exits import explaining_wrong_calls
from sgieval.cli.options import MappingOption, MaxCostOption, ParamsOption, RubricOption
from sgieval.errors import SetupError


def grade(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="JSONL, JSON, CSV or Parquet. - is standard input.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="Where the grades go. Run again to resume."),
    ] = None,
    references: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Join the rows by id to the questions in this file or folder."),
    ] = None,
    rubric: RubricOption = None,
    mapping: MappingOption = None,
    params: ParamsOption = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model that wrote the responses.")
    ] = None,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="Grade on this server, with the key in SGIEVAL_API_KEY.")
    ] = None,
    max_cost: MaxCostOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the rows and estimate the cost. Call and write nothing.")
    ] = False,
) -> None:
    """Grade files of submissions or a benchmark's results, one JSON line a row.

    Exits with 1 if any row is an error or invalid, and with 2 for a wrong call.
    """
    from functools import partial

    from sgieval.batch.columns import read_options
    from sgieval.batch.local import Estimator, LocalStarter
    from sgieval.batch.sources import Source
    from sgieval.cli.grading import estimate_files, grade_files
    from sgieval.judge.pipeline import Pipeline
    from sgieval.settings import load_settings

    columns_for = partial(
        read_options,
        rubric=rubric,
        model=model,
        mapping=mapping or [],
        params=params or [],
        references=references or [],
    )
    destination = None if str(output) == "-" else output
    with explaining_wrong_calls():
        if server is not None and (dry_run or max_cost is not None):
            raise SetupError(
                "--dry-run and --max-cost are for this machine's judges. Leave them or --server out."
            )
        sources = [Source.named(name) for name in files]
        if server is not None:
            from sgieval.api.remote import RemoteStarter

            remote = RemoteStarter(server)
            code = grade_files(remote, sources, columns_for(remote), destination)
        else:
            pipeline = Pipeline(load_settings(max_cost=max_cost))
            columns = columns_for(pipeline.catalog)
            starter = LocalStarter(pipeline, reads_ahead=all(source.size is not None for source in sources))
            code = (
                estimate_files(Estimator(pipeline), sources, columns)
                if dry_run
                else grade_files(starter, sources, columns, destination)
            )
    raise typer.Exit(code)
