"""The text of conversations and replies, in the shapes that providers and harnesses give them."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from sgieval.json_text import as_json

_USER, _ASSISTANT = ("user", "human"), ("assistant", "ai")


def turns(value: object) -> list[tuple[str, str]]:
    """The role and text of each message, if this is a conversation or one message."""
    items = value if isinstance(value, list) else [value]
    messages: list[Any] = [item.model_dump() if isinstance(item, BaseModel) else item for item in items]
    if not all(map(_is_message, messages)):
        return []
    return [(each.get("role") or each["type"], _text(each.get("content"))) for each in messages]


def asked(prompt: object) -> str:
    """What the user said, without the system's instructions."""
    if said := turns(prompt):
        return "\n\n".join(text for role, text in said if role in _USER)
    return replied(prompt) or ""


def replied(reply: object) -> str | None:
    """The assistant's last words. Any other structure is the reply itself, and is written as JSON."""
    if reply is None or isinstance(reply, str):
        return reply
    if said := turns(reply):
        return next((text for role, text in reversed(said) if role in _ASSISTANT), None)
    return json.dumps(as_json(reply, "response"), ensure_ascii=False) if reply != [] else None


def _is_message(item: Any) -> bool:
    if not isinstance(item, Mapping):
        return False
    if isinstance(item.get("role"), str):
        return "content" in item or "tool_calls" in item
    return item.get("type") in ("human", "ai", "system", "tool") and "content" in item  # LangChain's.


def _text(content: object) -> str:
    if not isinstance(content, list):
        return "" if content is None else str(content)
    return "\n".join(str((part.get("text") or "") if isinstance(part, Mapping) else part) for part in content)
