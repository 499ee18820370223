"""What a provider's error means: wait, change the request, give up on the call, or stop calling."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from langchain_core.exceptions import ContextOverflowError, ModelRefusalError

from sgieval.tools.pace import retry_after

MAX_WAIT_SECONDS = 120
"""A provider that asks for a longer wait has run out of quota for practical purposes."""

_MESSAGE_CHARS = 500
_SPENT = re.compile(r"(?i)quota|billing|credit balance|insufficient.(?:credit|funds|balance)|usage limit")
_PASSING = re.compile(r"(?i)per.min|per.sec|(?:retry|try again) (?:in|after)|check quota")
_WRONG_KEY = re.compile(r"(?i)api.key.(?:is )?(?:not.valid|invalid)|(?:invalid|incorrect).api.key")
_FILTERED = re.compile(r"(?i)moderation|flagged|content.(?:filter|policy|management)|safety")
_TOO_LONG = re.compile(r"(?i)context.(?:length|window|size)|prompt is too long")
_PARAMETER = re.compile(
    r"(?i)response_format|json_schema|grammar|max_(?:completion_)?tokens|temperature|image input|multimodal"
)
_NO_TOOLS = re.compile(
    r"(?i)not support (?:tool|function)|support tool use|auto-tool-choice|tools param requires"
)


@dataclass(frozen=True)
class Fault:
    code: str
    remedy: Literal["wait", "adapt", "give_up", "halt"]
    message: str
    wait: float | None = None


def diagnose(error: Exception, redact: Callable[[str], str]) -> Fault:
    status = getattr(error, "status_code", None)
    # The parameter at fault, and a code such as insufficient_quota, may stand outside the message.
    details = [str(detail) for name in ("param", "code") if (detail := getattr(error, name, None))]
    said = " ".join(redact(str(error)).split())[:_MESSAGE_CHARS] or type(error).__name__
    said += f" ({redact(', '.join(details))})" if details else ""
    wait = retry_after(getattr(getattr(error, "response", None), "headers", {}))
    spent = _SPENT.search(said) and wait is None and not _PASSING.search(said)
    if status == 402 or "insufficient_quota" in said or (spent and status in (400, 403, 429)):
        return Fault("judge_quota", "halt", f"has no quota or credit left. It said: {said}")
    if status == 401 or (status in (400, 403) and _WRONG_KEY.search(said)):
        return Fault("judge_auth", "halt", f"refused the key. It said: {said}")
    if status and _NO_TOOLS.search(said):
        advice = "Turn tool calling on in its server, or use another judge"
        return Fault("judge_no_tools", "give_up", f"cannot call tools. {advice}. It said: {said}")
    if status == 404:
        return Fault("judge_not_found", "halt", f"was not found; check its name and URL. It said: {said}")
    if isinstance(error, ModelRefusalError) or _FILTERED.search(said):
        return Fault("judge_declined", "give_up", f"declined the request. It said: {said}")
    if status == 403:
        return Fault("judge_forbidden", "halt", f"is not open to this key. It said: {said}")
    if wait is not None and wait > MAX_WAIT_SECONDS:
        return Fault("judge_quota", "halt", f"asks for a wait of {wait:.0f} s. It said: {said}")
    if status == 429:
        return Fault("judge_rate_limited", "wait", f"kept limiting the rate. It said: {said}", wait)
    if status and _PARAMETER.search(said):
        return Fault("judge_rejected", "adapt", f"rejected the request. It said: {said}")
    if isinstance(error, ContextOverflowError) or status == 413 or _TOO_LONG.search(said):
        return Fault("judge_context", "give_up", f"cannot take a prompt this long. It said: {said}")
    if status in (400, 415, 422, 501):
        return Fault("judge_rejected", "adapt", f"rejected the request. It said: {said}")
    if isinstance(error, NotImplementedError):
        return Fault("judge_rejected", "give_up", f"has a LangChain client that lacks a feature: {said}")
    return Fault("judge_unavailable", "wait", f"did not answer: {said}", wait)
