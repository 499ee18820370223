"""One HTTP exchange, within the limit on size."""

from dataclasses import dataclass

import httpx2

from sgieval import limits
from sgieval.version import VERSION

HEADERS = {"User-Agent": f"sgieval/{VERSION}"}


class TooLarge(Exception):
    pass


@dataclass(frozen=True)
class Download:
    status: int
    headers: httpx2.Headers
    body: bytes
    charset: str | None

    @property
    def text(self) -> str:
        return self.body.decode(self.charset or "utf-8", errors="replace")


async def download(client: httpx2.AsyncClient, request: httpx2.Request) -> Download:
    response = await client.send(request, stream=True)
    try:
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > limits.MAX_DOWNLOAD_BYTES:
                raise TooLarge(f"is larger than {limits.MAX_DOWNLOAD_BYTES // 2**20} MiB")
    finally:
        await response.aclose()
    return Download(response.status_code, response.headers, bytes(body), response.encoding)
