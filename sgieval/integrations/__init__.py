"""sgieval as the scorer of a harness or a trainer. There is a module for each."""

from sgieval.errors import UnscoredError

__all__ = ["UnscoredError"]
