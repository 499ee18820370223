"""The runner as source text, so that any interpreter or image can be used with nothing installed in it."""

import json
from collections.abc import Callable, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sgieval.errors import Outage
from sgieval.tools.sandbox.runner.wire import pack, receive

ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "USER": "sandbox",
    "MPLBACKEND": "Agg",
    "PYTHONDONTWRITEBYTECODE": "1",
    # A slot has one core, and a pool of threads would not survive the fork.
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
}


@cache
def sources_of(name: str, alias: str) -> dict[str, str]:
    """The modules of a flat package, or one module, under another name."""
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(name)
    origin = Path(spec.origin)
    paths = origin.parent.glob("*.py") if spec.submodule_search_locations else [origin]
    return {alias if path == origin else f"{alias}.{path.stem}": path.read_text("utf-8") for path in paths}


def command(python: str) -> list[str]:
    return [python, "-c", sources_of(f"{__package__}.runner", "_runner")["_runner.loader"]]


def greeting(options: Mapping[str, Any], modules: Mapping[str, str] | None = None) -> bytes:
    """The first message to a runner."""
    return pack(
        {"modules": {**sources_of(f"{__package__}.runner", "_runner"), **(modules or {})}, "options": options}
    )


def await_ready(read: Callable[[int], bytes], advice: str) -> None:
    try:
        reply = receive(read)
    except json.JSONDecodeError as error:
        raise EOFError from error
    if "failure" in reply:
        raise unavailable(f"{reply['failure']}. {advice}")


def unavailable(message: str) -> Outage:
    return Outage("sandbox_unavailable", message, retryable=False)
