"""Leaving a provider alone for a while, once its faults show that further calls would fail too."""

import time

from sgieval.errors import Outage

HALT_SECONDS = 60
"""A service then recovers by itself once the cause is mended."""


class Breaker:
    def __init__(self, patience: int) -> None:
        """So many calls in a row may use up their retries before the provider counts as down."""
        self._patience, self._failures = patience, 0
        self._halt: tuple[float, Outage] | None = None

    @property
    def halted(self) -> Outage | None:
        """A new one each time, since an exception that is raised again grows its traceback."""
        halt = self._halt
        if halt is None or time.monotonic() - halt[0] >= HALT_SECONDS:
            return None
        return Outage(halt[1].code, str(halt[1]), retryable=halt[1].retryable)

    def check(self) -> None:
        if halted := self.halted:
            raise halted

    def succeeded(self) -> None:
        self._failures = 0

    def failed(self, outage: Outage) -> None:
        """For a fault that may pass."""
        self._failures += 1
        if self._failures >= self._patience:
            self.halt(outage)

    def halt(self, outage: Outage) -> None:
        self._halt = time.monotonic(), outage

    def lift(self, older_than: float) -> None:
        if self._halt and time.monotonic() - self._halt[0] >= older_than:
            self._halt = None
