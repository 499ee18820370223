"""Who may use a service that spends money: holders of a key or, with no keys, programs on this machine."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from sgieval.errors import SetupError

_BEARER = HTTPBearer(auto_error=False, description="One of SGIEVAL_API_KEYS, if any are set.")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_exposure(host: str, keys: Sequence[str]) -> None:
    if not keys and not is_loopback(host):
        raise SetupError(
            f"Listening on {host} would let others spend your judge's credit. Set SGIEVAL_API_KEYS."
        )


@dataclass(frozen=True)
class Gate:
    keys: tuple[bytes, ...]

    async def __call__(
        self, request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
    ) -> None:
        if self.keys:
            offered = bearer.credentials.encode() if bearer else b""
            if not any(hmac.compare_digest(offered, key) for key in self.keys):
                raise HTTPException(
                    401, "Send a key: Authorization: Bearer KEY", {"WWW-Authenticate": "Bearer"}
                )
        elif _is_from_a_web_page(request):
            raise HTTPException(403, "A web page may not use this service unless SGIEVAL_API_KEYS is set.")


def _is_from_a_web_page(request: Request) -> bool:
    """A browser names the page that sent a POST. This service's own /docs page does not count."""
    origin = request.headers.get("origin")
    is_own = origin == f"http://{request.url.netloc}" and is_loopback(request.url.hostname or "")
    return origin is not None and not is_own
