"""Grade what models and agents produce on scientific tasks."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sgieval.api.client import Client
    from sgieval.judge.grader import Grader
    from sgieval.schemas import Grade, Submission

__all__ = ["Client", "Grade", "Grader", "Submission"]

_HOMES = {
    "Client": "sgieval.api.client",
    "Grade": "sgieval.schemas",
    "Grader": "sgieval.judge.grader",
    "Submission": "sgieval.schemas",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    # Imported on first use, so that `sgieval --help` does not wait for them.
    if name not in _HOMES:
        raise AttributeError(f"module 'sgieval' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
