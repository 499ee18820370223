"""`sgieval serve`: the HTTP service."""

from typing import Annotated

import typer

from sgieval.cli.exits import explaining_wrong_calls


def serve(
    host: Annotated[str, typer.Option(help="Beyond loopback, SGIEVAL_API_KEYS must be set.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Serve POST /grade and batches. The routes are documented at /docs.

    It grades in this process, unless SGIEVAL_REDIS_URL is set. Then `sgieval worker` does.
    """
    import asyncio

    from sgieval.api import processes
    from sgieval.api.access import check_exposure
    from sgieval.api.logs import start_logging
    from sgieval.settings import load_settings

    with explaining_wrong_calls():
        settings = load_settings()
        check_exposure(host, settings.api_keys)
        start_logging(settings)
        asyncio.run(processes.serve(settings, host, port))
