"""Requests to a server, repeated until it answers. Whatever is sent here is safe to send twice."""

import asyncio
import os
import random
import time
from collections.abc import Mapping

import httpx2

from sgieval.errors import Outage, SetupError
from sgieval.tools.pace import retry_after

WAIT_SECONDS = 30
"""Of one request. Proxies often cut off a silent one at 60."""

_TIMEOUT = httpx2.Timeout(WAIT_SECONDS + 90, connect=10, pool=None)
_LIMITS = httpx2.Limits(max_connections=256, max_keepalive_connections=64)
_PASSING = (408, 500, 502, 503, 504)
_LONGEST_PAUSE = 5


class Connection:
    def __init__(self, url: str, key: str | None, retry_seconds: float) -> None:
        try:
            self._url = httpx2.URL(url if "://" in url else f"http://{url}")
            if self._url.scheme not in ("http", "https") or not self._url.host:
                raise ValueError
        except (httpx2.InvalidURL, ValueError):
            raise SetupError("The server's address should be like http://localhost:8000.") from None
        key = key and key.strip()
        if key and not (key.isascii() and key.isprintable()):
            raise SetupError("The API key holds a character that cannot be sent. Copy it again.")
        self.name = str(self._url.copy_with(userinfo=b"", query=None)).rstrip("/")
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._retry_seconds = retry_seconds
        self._clients: dict[int, httpx2.AsyncClient] = {}
        """By process, since a forked child must not share its parent's sockets."""
        self._failing_since = self._last_failure = -float("inf")

    async def send(
        self, method: str, path: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
    ) -> httpx2.Response:
        """Raises Outage once the server has been failing for `retry_seconds`. A full queue is waited out."""
        pause = 0.1
        while True:
            asked, started = None, time.monotonic()
            try:
                reply = await self._client.request(method, path, content=body, headers=headers)
            except httpx2.RequestError as error:
                self._note_failure(str(error) or type(error).__name__, started)
            else:
                asked = retry_after(reply.headers)
                if reply.status_code in _PASSING:
                    self._note_failure(f"it answered {said(reply)}", started)
                else:
                    self._last_failure = -float("inf")
                    if reply.status_code in (401, 403):
                        advice = "Give the key as api_key or in SGIEVAL_API_KEY."
                        raise SetupError(f"{self.name} answered {said(reply)}. {advice}")
                    if reply.status_code != 429:
                        return reply
            await asyncio.sleep(min(asked or pause, 60) * random.uniform(1, 1.3))
            pause = min(2 * pause, _LONGEST_PAUSE)

    @property
    def _client(self) -> httpx2.AsyncClient:
        if os.getpid() not in self._clients:
            self._clients[os.getpid()] = httpx2.AsyncClient(
                base_url=self._url, headers=self._headers, timeout=_TIMEOUT, limits=_LIMITS
            )
        return self._clients[os.getpid()]

    def _note_failure(self, cause: str, started: float) -> None:
        """An outage is timed across requests, so that the rows of a long run do not each wait it out."""
        now = time.monotonic()
        if started - self._last_failure > 20 * _LONGEST_PAUSE:
            self._failing_since = now
        self._last_failure = now
        if now - self._failing_since >= self._retry_seconds:
            raise Outage("server_unavailable", f"{self.name} cannot be used: {cause}", retryable=True)


def said(reply: httpx2.Response) -> str:
    try:
        detail = str(reply.json()["detail"])
    except (ValueError, LookupError, TypeError):
        detail = reply.reason_phrase
    return f"{reply.status_code}: {detail.rstrip('.'):.300}"
