"""Keeping every configured key out of text that is about to be shown."""

import os
import re
from collections.abc import Callable
from urllib.parse import unquote

from sgieval.settings import Settings, file_variables

_MIN_SECRET_CHARS = 8
"""A shorter one is a placeholder, and part of many words."""

_SECRET_NAME = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD)$")
_PASSWORD = re.compile(r"://[^:/@\s]*:([^\s]+?)@|[?&]password=([^&\s]+)")
_KEY_VARIABLE = re.compile(r"#(\w+)")


def redactor(settings: Settings) -> Callable[[str], str]:
    variables = {**file_variables(), **os.environ}
    named = set(_KEY_VARIABLE.findall(" ".join([*settings.judges, settings.embeddings or ""])))
    secrets = {key.get_secret_value() for key in settings.api_keys}
    for name, value in variables.items():
        if name in named or _SECRET_NAME.search(name):
            secrets.add(value.strip())
        for password in map("".join, _PASSWORD.findall(value)):
            secrets |= {password, unquote(password)}
    return lambda text: redacted(text, *secrets)


def redacted(text: str, *secrets: str | None) -> str:
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        if len(secret) >= _MIN_SECRET_CHARS:
            text = text.replace(secret, "[key]")
    return text
