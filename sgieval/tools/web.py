"""Reading a page of the public web."""

import asyncio
import ipaddress
import socket
from dataclasses import dataclass

import httpx2

from sgieval import limits
from sgieval.tools.download import HEADERS, Download, TooLarge, download
from sgieval.tools.pdf.reader import Pdf, PdfReader, UnreadablePdf, is_pdf

_MAX_REDIRECTS = 8
"""A DOI passes through about four on its way to the publisher."""
_MAX_HTML_BYTES = 5 * 2**20
_CARRY_IPV4 = [ipaddress.ip_network(each) for each in ("::/96", "::ffff:0:0/96", "64:ff9b::/96")]
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
_NOT_PUBLIC = [ipaddress.ip_network(each) for each in ("192.0.0.0/24", "168.63.129.16/32", "2002::/16")]
"""Python counts these as global: protocol assignments, Azure's host services, and 6to4 tunnels."""


class UnreadablePage(Exception):
    """The message follows the word "It": "is not a public address"."""


class UnreachablePage(Exception):
    """The cause may pass, and may be on our side."""


@dataclass(frozen=True)
class Page:
    text: str
    addresses: list[str]
    """The one asked for, and each to which it led."""


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if any(ip in network for network in _CARRY_IPV4):
        ip = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)
    elif ip.version == 6 and ip not in _GLOBAL_UNICAST:
        return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _NOT_PUBLIC)


class Web:
    def __init__(self, pdfs: PdfReader) -> None:
        self._pdfs = pdfs
        self._certificates = httpx2.create_ssl_context()

    async def read(self, address: str) -> Page:
        try:
            async with asyncio.timeout(limits.MAX_DOWNLOAD_SECONDS):
                reply, addresses = await self._follow(address)
        except TooLarge as error:
            raise UnreadablePage(str(error)) from None
        except (httpx2.InvalidURL, UnicodeError, OverflowError):
            raise UnreadablePage("is not a valid address") from None
        except (httpx2.HTTPError, OSError) as error:
            raise UnreachablePage(f"{error!s:.200}" or "it timed out") from None
        if reply.status >= 500 or reply.status in (408, 429):
            raise UnreachablePage(f"HTTP status {reply.status}")
        if reply.status != 200:
            raise UnreadablePage(f"answered with HTTP status {reply.status}")
        if not (text := (await self._text(reply)).strip()):
            raise UnreadablePage("holds no text. It may be a scan, or need a browser")
        return Page(text, addresses)

    async def _follow(self, address: str) -> tuple[Download, list[str]]:
        url, addresses = httpx2.URL(address), []
        for _ in range(_MAX_REDIRECTS + 1):
            addresses.append(str(url))
            reply = await self._get(url)
            if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
                return reply, addresses
            url = url.join(reply.headers["location"])
        raise UnreadablePage(f"redirects more than {_MAX_REDIRECTS} times")

    async def _get(self, url: httpx2.URL) -> Download:
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise UnreadablePage("is not a plain http or https address, or leads to one that is not")
        host = url.raw_host.decode()
        found = await asyncio.get_running_loop().getaddrinfo(host, url.port, type=socket.SOCK_STREAM)
        ips = [str(each[4][0]) for each in sorted(found, key=lambda each: each[0] != socket.AF_INET)]
        if not all(map(is_public, ips)):
            raise UnreadablePage("is not a public address, or leads to one that is not")
        # It connects to the address that was checked, since a second look-up could give another. For the
        # same reason there is no proxy, and no connection is kept for another name.
        request = httpx2.Request(
            "GET",
            url.copy_with(host=ips[0]),
            headers={**HEADERS, "Host": url.netloc.decode()},
            extensions={"sni_hostname": host},
        )
        async with httpx2.AsyncClient(verify=self._certificates, trust_env=False, timeout=None) as client:
            return await download(client, request)

    async def _text(self, reply: Download) -> str:
        kind = reply.headers.get("content-type", "text/html").lower()
        if is_pdf(reply.body):
            try:
                return "\n".join((await self._pdfs.survey(Pdf(reply.body))).pages)
            except UnreadablePdf as error:
                raise UnreadablePage(str(error)) from None
        if "html" in kind:
            if len(reply.body) > _MAX_HTML_BYTES:
                raise UnreadablePage(f"is more than {_MAX_HTML_BYTES // 2**20} MiB of HTML")
            return await asyncio.to_thread(_main_text, reply.text if "charset" in kind else reply.body)
        if kind.startswith("text/") or "json" in kind or "xml" in kind:
            return reply.text
        raise UnreadablePage(f"is neither text nor a PDF, but {kind:.80}")


def _main_text(html: str | bytes) -> str:
    import trafilatura

    return trafilatura.extract(html, include_comments=False, favor_recall=True, fast=True) or ""
