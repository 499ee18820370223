"""Keeping to a provider's rate limit, together with everyone who shares it."""

import re
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from email.utils import parsedate_to_datetime

from sgieval.storage.paces import Paces
from sgieval.tools import clock
from sgieval.tools.memo import digest
from sgieval.tools.slots import Slots

_LOOK_SECONDS = 0.5
"""A hold can end early, so it is not slept out in one go."""


class Pace:
    def __init__(self, paces: Paces, provider: object, check: Callable[[], None]) -> None:
        """`check` raises if the provider is no longer to be called, which ends the wait."""
        self._paces, self._name, self._check = paces, digest(provider), check
        self._line = Slots(1)

    async def turn(self, gap: float) -> None:
        """Wait until a request may start. The next may start `gap` seconds later."""
        async with clock.queue_for(self._line):
            self._check()
            while left := await self._paces.take(self._name, gap):
                await clock.wait(min(left, _LOOK_SECONDS))
                self._check()

    @asynccontextmanager
    async def sole_turn(self, longest: float, gap: float) -> AsyncIterator[None]:
        """For a request of at most `longest` seconds. The next may start `gap` seconds after its end."""
        await self.turn(longest + gap)
        try:
            yield
        finally:
            await self._paces.hold(self._name, gap, shorten=True)

    async def hold(self, seconds: float) -> None:
        """The provider has asked for a pause, which is then everyone's."""
        await self._paces.hold(self._name, seconds)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a reply asks its caller to wait."""
    header = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(?:\.\d+)?", header):
        return float(header)
    try:
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
