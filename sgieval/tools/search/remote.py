"""Calling a search service: its pace, its retries, and the faults that stop it from being called."""

import asyncio
from collections.abc import Callable
from datetime import date
from typing import ClassVar

import httpx2
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from sgieval import limits
from sgieval.errors import Outage
from sgieval.redaction import redacted
from sgieval.storage.paces import Paces
from sgieval.tools import clock
from sgieval.tools.breaker import Breaker
from sgieval.tools.download import HEADERS, Download, TooLarge, download
from sgieval.tools.pace import Pace, retry_after
from sgieval.tools.search.works import Work

ATTEMPTS = 3
FIRST_WAIT_SECONDS = 1.0
MAX_WAIT_SECONDS = 60
"""A longer wait means that the day's allowance is spent."""
FAILURES_TO_HALT = 3

_SAID_CHARS = 200


class Fault(Exception):
    """The message follows the service's name."""

    def __init__(self, code: str, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.code, self.wait = code, wait

    @property
    def may_pass(self) -> bool:
        return self.code in ("search_unavailable", "search_rate_limited")


class RemoteProvider:
    """A provider on the network. A subclass builds the request and reads the reply."""

    name: str
    applies_cutoff = True
    default_url: ClassVar[str | None] = None
    key_variable: ClassVar[str | None] = None
    needs_key: ClassVar[bool] = False
    one_at_a_time: ClassVar[bool] = False

    def __init__(self, url: str, key: str | None, paces: Paces) -> None:
        self.url, self._key = url.rstrip("/"), key
        headers = HEADERS | ({"Authorization": f"Bearer {key}"} if key else {})
        self._client = httpx2.AsyncClient(headers=headers, timeout=None, follow_redirects=True)
        self._breaker = Breaker(FAILURES_TO_HALT)
        self._pace = Pace(paces, self.url, self._breaker.check)

    def gap(self, request: httpx2.Request) -> float:
        """The seconds that must pass before the next request."""
        raise NotImplementedError

    def request(self, query: str, cutoff: date | None, number: int) -> httpx2.Request:
        raise NotImplementedError

    def read(self, reply: Download, number: int) -> tuple[list[Work], bool]:
        raise NotImplementedError

    def refusal(self, reply: Download) -> Fault:
        said, wait = self.said(reply), retry_after(reply.headers)
        if reply.status in (401, 403):
            return Fault("search_auth", f"refused the key ({self.key_variable or 'none'}). It said: {said}")
        if reply.status == 402 or (wait or 0) > MAX_WAIT_SECONDS:
            return Fault("search_quota", f"has no allowance left. It said: {said}")
        if reply.status == 429:
            return Fault("search_rate_limited", f"kept limiting the rate. It said: {said}", wait)
        if reply.status >= 500 or reply.status == 408:
            return Fault("search_unavailable", f"answered {reply.status}: {said}", wait)
        return Fault("search_rejected", f"rejected the request with {reply.status}: {said}")

    def said(self, reply: Download) -> str:
        text = redacted(reply.text, self._key)
        return " ".join(text[: 5 * _SAID_CHARS].split())[:_SAID_CHARS]

    async def page(self, query: str, cutoff: date | None, number: int) -> tuple[list[Work], bool]:
        retrying = AsyncRetrying(
            retry=retry_if_exception(lambda error: isinstance(error, Fault) and error.may_pass),
            stop=stop_after_attempt(ATTEMPTS),
            wait=_wait,
            sleep=clock.wait,
            reraise=True,
        )
        try:
            found: tuple[list[Work], bool] = await retrying(
                self._try, self.request(query, cutoff, number), lambda reply: self.read(reply, number)
            )
        except Fault as fault:
            message, retryable = (
                f"The search provider {self.name} {fault}",
                fault.may_pass or fault.code == "search_quota",
            )
            outage = Outage(fault.code, redacted(message, self._key), retryable=retryable)
            if fault.code in ("search_auth", "search_quota"):
                self._breaker.halt(outage)
            elif fault.may_pass:
                self._breaker.failed(outage)
            raise outage from None
        self._breaker.succeeded()
        return found

    async def _try(
        self, request: httpx2.Request, read: Callable[[Download], tuple[list[Work], bool]]
    ) -> tuple[list[Work], bool]:
        reply = await self._paced(request)
        if reply.status != 200:
            fault = self.refusal(reply)
            if fault.code == "search_rate_limited" and fault.wait:
                await self._pace.hold(fault.wait)
            raise fault
        try:
            return read(reply)
        except (ValueError, SyntaxError, LookupError, TypeError, AttributeError, RecursionError):
            # Such as a proxy's log-in page, which comes with status 200.
            raise Fault(
                "search_unavailable", f"sent a reply that is not results: {self.said(reply)}"
            ) from None

    async def _paced(self, request: httpx2.Request) -> Download:
        if self.one_at_a_time:
            async with self._pace.sole_turn(limits.MAX_DOWNLOAD_SECONDS, self.gap(request)):
                return await self._send(request)
        await self._pace.turn(self.gap(request))
        return await self._send(request)

    async def _send(self, request: httpx2.Request) -> Download:
        try:
            async with asyncio.timeout(limits.MAX_DOWNLOAD_SECONDS):
                return await download(self._client, request)
        except (httpx2.HTTPError, TimeoutError, TooLarge) as error:
            raise Fault("search_unavailable", f"did not answer: {str(error) or 'it timed out'}") from None


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.wait if isinstance(error, Fault) else None
    return FIRST_WAIT_SECONDS * state.attempt_number**2 if asked is None else asked
