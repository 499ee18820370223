"""`sgieval calibrate`: its options."""

from pathlib import Path
from typing import Annotated

import typer

from sgieval.cli.exits import explaining_wrong_calls
from sgieval.cli.options import MappingOption, MaxCostOption, ParamsOption, RubricOption


def calibrate(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Submissions that have metadata.label.")],
    rubric: RubricOption = None,
    mapping: MappingOption = None,
    params: ParamsOption = None,
    probes: Annotated[
        bool,
        typer.Option("--probes", help="Also grade four altered copies of each row, none of which is better."),
    ] = False,
    sample: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only so many rows, the same each time.")
    ] = None,
    max_cost: MaxCostOption = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Also save the figures as JSON.")
    ] = None,
) -> None:
    """Measure how far the grader agrees with your labels, which no judge is shown.

    Exits with 1 if any row is an error or invalid, and with 2 for a wrong call.
    """
    from sgieval.batch.columns import read_options
    from sgieval.batch.sources import Source
    from sgieval.cli.calibrating import calibrate_file
    from sgieval.study.counterfactuals import CounterfactualPipeline

    with explaining_wrong_calls():
        source, pipeline = Source.named(file), CounterfactualPipeline(max_cost=max_cost)
        columns = read_options(
            pipeline.catalog,
            rubric=rubric,
            model=None,
            mapping=mapping or [],
            params=params or [],
            references=[],
        )
        raise typer.Exit(
            calibrate_file(pipeline, source, columns, probes=probes, sample=sample, output=output)
        )
