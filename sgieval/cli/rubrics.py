"""`sgieval rubrics`: what can be graded."""

import json
from typing import Annotated

import typer

from sgieval.cli.exits import explaining_wrong_calls


def rubrics(
    name: Annotated[
        str | None,
        typer.Argument(help="Show this rubric's options and an example. A YAML or JSON file is checked."),
    ] = None,
) -> None:
    """List the rubrics, or describe one."""
    from sgieval.rubrics.catalog import Catalog, describe
    from sgieval.rubrics.written.files import read_rubric_option
    from sgieval.settings import load_settings

    with explaining_wrong_calls():
        catalog = Catalog(load_settings().rubrics)
        if name is None:
            width = max(map(len, catalog.names()))
            for each in catalog.names():
                typer.echo(f"{each:{width}}  {catalog.find(each).summary}")
            return
        rubric = describe(catalog.find(read_rubric_option(name)))
    typer.echo(f"{rubric['name']}, version {rubric['version']}\n{rubric['summary']}\n\nParams:")
    for option, schema in rubric["params_schema"]["properties"].items():
        typer.echo(
            f"  {option} (default {json.dumps(schema.get('default'))}): {schema.get('description', '')}"
        )
    typer.echo(f"\nExample:\n{json.dumps(rubric['example'], indent=2, ensure_ascii=False)}")
