"""`sgieval worker`: grading what the service has queued on Redis."""

from pathlib import Path
from typing import Annotated

import typer

from sgieval.cli.exits import explaining_wrong_calls
from sgieval.errors import SetupError


def worker(
    heartbeat: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Touch this file every 2 s while Redis answers, for a health check."
        ),
    ] = None,
) -> None:
    """Grade the jobs in SGIEVAL_REDIS_URL. Run as many as you like."""
    import asyncio

    from sgieval.api import processes
    from sgieval.api.logs import start_logging
    from sgieval.settings import load_settings

    with explaining_wrong_calls():
        settings = load_settings()
        if not settings.redis_url:
            raise SetupError("A worker needs SGIEVAL_REDIS_URL. Without Redis, `sgieval serve` has its own.")
        if heartbeat and not heartbeat.parent.is_dir():
            raise SetupError(f"--heartbeat: there is no folder {heartbeat.parent}.")
        start_logging(settings)
        asyncio.run(processes.work(settings, heartbeat))
