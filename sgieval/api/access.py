"""Who may use a service that spends money: holders of a key or, with no keys, programs on this machine."""

import hmac
import re
from base64 import b64decode
from collections.abc import Sequence
from hashlib import sha256
from ipaddress import ip_address

from fastapi import HTTPException, Request
from fastapi.security import HTTPBearer

from sgieval.errors import SetupError

_ANYONE = "local"
_HOST = re.compile(r"(?:\[([\da-fA-F:.]+)\]|([\w.-]+))(?::\d+)?")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_exposure(host: str, keys: Sequence[object]) -> None:
    if not keys and not is_loopback(host):
        raise SetupError(
            f"Listening on {host} would let others spend your judge's credit. Set SGIEVAL_API_KEYS."
        )


class Gate(HTTPBearer):
    """As a dependency, it gives the caller's name in the store. That is a hash, so the store holds no key."""

    def __init__(self, keys: Sequence[str]) -> None:
        description = "One of SGIEVAL_API_KEYS, if any are set."
        super().__init__(scheme_name="HTTPBearer", description=description, auto_error=False)
        self._owners = [_owner(key.encode(errors="surrogateescape")) for key in keys]

    async def __call__(self, request: Request) -> str:  # type: ignore[override]
        return await self.admit(request, takes_password=False)

    async def admit(self, request: Request, *, takes_password: bool) -> str:
        """A client sends the password of a URL as Basic. No reply asks for one, so no browser keeps it."""
        if not self._owners:
            _refuse_web_pages(request)
            return _ANYONE
        bearer = await super().__call__(request)
        key = bearer.credentials.strip().encode("latin-1") if bearer else b""
        offered = _owner(key or (_password(request) if takes_password else b""))
        # All are compared, and all have one length, so the time tells nothing.
        if not sum(hmac.compare_digest(offered, owner) for owner in self._owners):
            raise HTTPException(401, "Send a key: Authorization: Bearer KEY", {"WWW-Authenticate": "Bearer"})
        return offered


def _password(request: Request) -> bytes:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    try:
        return b64decode(credentials).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""


def _owner(key: bytes) -> str:
    return sha256(b"sgieval owner " + key).hexdigest()[:32]


def _refuse_web_pages(request: Request) -> None:
    """A page on another site shows in Origin. One whose name was pointed at this machine shows in Host."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    parts = _HOST.fullmatch(host)
    if not parts or not is_loopback(parts[1] or parts[2]):
        raise HTTPException(403, "Call this service as localhost or 127.0.0.1, or set SGIEVAL_API_KEYS.")
    if origin not in (None, f"http://{host}"):  # Its own /docs page may.
        raise HTTPException(403, "A web page may not use this service unless SGIEVAL_API_KEYS is set.")
