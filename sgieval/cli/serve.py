"""`sgieval serve`: the HTTP service."""

from typing import Annotated

import typer

from sgieval.cli.exits import explaining_wrong_calls


def serve(
    host: Annotated[str, typer.Option(help="Beyond loopback, SGIEVAL_API_KEYS must be set.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Serve POST /grade. The routes are documented at /docs."""
    import uvicorn

    from sgieval.api.access import check_exposure
    from sgieval.api.app import create_app
    from sgieval.judge.grader import Grader
    from sgieval.rubrics.catalog import Catalog
    from sgieval.settings import load_settings

    with explaining_wrong_calls():
        settings = load_settings()
        keys = [key.get_secret_value() for key in settings.api_keys]
        check_exposure(host, keys)
        app = create_app(Grader(), Catalog(settings.rubrics), keys)
    uvicorn.run(app, host=host, port=port)
