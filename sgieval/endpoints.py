"""Where a model is, from its entry in a setting: `provider:model[@URL][#KEY_VARIABLE]`."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from sgieval.errors import SetupError
from sgieval.redaction import redacted
from sgieval.settings import variable

_ENTRY = re.compile(r"(?P<provider>\w+):(?P<model>[^\s#]+?)(?:@(?P<url>https?://[^\s#]+))?(?:#(?P<key>\w+))?")
_VARIABLES = {
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"),
}
NO_KEY = "no-key"
"""The clients insist on a key, and local servers ignore it."""


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    name: str
    """As shown in a Grade. It holds no secret."""
    provider: str
    model: str
    url: str | None = field(repr=False)
    key: str | None = field(repr=False)
    sample: int
    """0, or how often the same entry came before."""

    @property
    def identity(self) -> tuple[str, str, str | None, int]:
        """What decides a reply, for the cache and the fingerprint."""
        return self.provider, self.model, self.url and self.url.rstrip("/"), self.sample

    @property
    def client_options(self) -> dict[str, Any]:
        """As LangChain's clients take them."""
        return {name: value for name, value in (("base_url", self.url), ("api_key", self.key)) if value}

    def redact(self, text: str) -> str:
        return redacted(text, self.key, self.url and urlsplit(self.url).password)


def read_endpoints(entries: list[str]) -> list[Endpoint]:
    return [
        read_endpoint(entry, "SGIEVAL_JUDGES", entries[:place].count(entry))
        for place, entry in enumerate(entries)
    ]


def read_endpoint(entry: str, setting: str, sample: int = 0) -> Endpoint:
    parts = _ENTRY.fullmatch(entry)
    if not parts:
        shown = entry.partition("@")[0].partition("#")[0]
        raise SetupError(
            f"{setting}: cannot read {shown!r}. Write provider:model, such as openai:gpt-4.1, "
            "or openai:MODEL@http://HOST:PORT/v1 for your own server."
        )
    provider, url = parts["provider"].lower(), parts["url"]
    name = f"{provider}:{parts['model']}"
    key_variable, *url_variables = _VARIABLES.get(provider, (None,))
    key = variable(parts["key"]) if parts["key"] else None
    if parts["key"] and not key:
        raise SetupError(f"{setting}: {name} names a variable after # for its key, and that is not set.")
    if url:
        key = key or NO_KEY  # The provider's own key is never sent to a server that is named here.
    elif key_variable:
        url = next(filter(None, (variable(each) for each in url_variables if each)), None)
        key = key or variable(key_variable) or (NO_KEY if url else None)
        if not key:
            raise SetupError(
                f"{setting}: {name} needs {key_variable}, or {url_variables[0]} for your own server."
            )
    try:
        host = urlsplit(url or "").netloc.rpartition("@")[2]
    except ValueError:
        raise SetupError(f"{setting}: the URL of {name} cannot be read. Write http://HOST:PORT/v1.") from None
    name = f"{name}@{host}" if parts["url"] else name
    name = f"{name} ({sample + 1})" if sample else name
    return Endpoint(name=name, provider=provider, model=parts["model"], url=url, key=key, sample=sample)
