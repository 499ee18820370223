"""The options that several commands take."""

from typing import Annotated

import typer

RubricOption = Annotated[
    str | None,
    typer.Option(metavar="NAME_OR_FILE", help="Grade every row with this rubric, or this YAML or JSON file."),
]
MappingOption = Annotated[
    list[str] | None, typer.Option("--map", metavar="FIELD=COLUMN", help="Take a field from another column.")
]
ParamsOption = Annotated[
    list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="Set an option of the rubrics.")
]
MaxCostOption = Annotated[
    float | None, typer.Option(min=0, metavar="USD", help="Stop calling models once this is spent.")
]
