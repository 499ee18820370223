"""`sgieval rubrics`: what can be graded."""

import json
from typing import Annotated

import typer

from sgieval.cli.exits import explaining_wrong_calls


def rubrics(
    name: Annotated[str | None, typer.Argument(help="Show this rubric's options and an example.")] = None,
) -> None:
    """List the rubrics, or describe one."""
    from sgieval.rubrics.registry import describe, rubric_names

    with explaining_wrong_calls():
        if name is None:
            width = max(map(len, rubric_names()))
            for each in rubric_names():
                typer.echo(f"{each:{width}}  {describe(each)['summary']}")
            return
        rubric = describe(name)
    typer.echo(f"{rubric['name']}, version {rubric['version']}\n{rubric['summary']}\n\nParams:")
    for option, schema in rubric["params_schema"]["properties"].items():
        typer.echo(
            f"  {option} (default {json.dumps(schema.get('default'))}): {schema.get('description', '')}"
        )
    typer.echo(f"\nExample:\n{json.dumps(rubric['example'], indent=2, ensure_ascii=False)}")
