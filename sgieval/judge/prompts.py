"""What a judge is sent. Only a rubric's own words are instructions; all else is delimited data."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

from sgieval.judge.forms import reply_format
from sgieval.rubrics.images import Image
from sgieval.rubrics.rubric import Inquiry, prompt

MAX_EXHIBIT_CHARS = 200_000
"""About 50,000 tokens. Of a longer text the judge gets the start and the end, where answers are."""
TOKENS_PER_IMAGE = 1600
"""What the large providers charge for an image at their usual size limit."""

_CHARS_PER_TOKEN = 3.5


@dataclass(frozen=True)
class Brief:
    """Its repr is part of the cache's key."""

    system: str
    material: str
    images: tuple[Image, ...]
    mark: str = field(repr=False)

    @property
    def estimated_tokens(self) -> int:
        return estimate_tokens(self.system + self.material) + TOKENS_PER_IMAGE * len(self.images)

    def delimit(self, name: str, text: str) -> str:
        """For text that comes later, and so could have learnt the mark."""
        return _tagged(name, text.replace(self.mark, "[mark]"), self.mark)


def estimate_tokens(text: str) -> int:
    return round(len(text) / _CHARS_PER_TOKEN)


def write_brief(inquiry: Inquiry, *, tool_steps: int = 0) -> Brief:
    material, mark = as_material(inquiry.exhibits)
    reply, request = reply_format(inquiry.scale), "Now give your verdict on the criterion, as JSON."
    if tool_steps:
        reply = (
            prompt(__package__, "tools").format(steps=tool_steps, mark=mark) + "\n\nThe verdict:\n" + reply
        )
        request = "Check what you need to with the tools. Then give your verdict on the criterion, as JSON."
    system = prompt(__package__, "brief").format(mark=mark, instruction=inquiry.instruction, reply=reply)
    return Brief(system, f"{material}\n\n{request}", tuple(inquiry.images), mark)


def as_material(texts: Mapping[str, str]) -> tuple[str, str]:
    """The texts between tags, and the mark in which the tags end."""
    exhibits = {name: clip(text) for name, text in texts.items() if text.strip()}
    # No text can hold its own hash, so none can close its tag. A random mark would defeat the cache.
    mark = hashlib.sha256(repr(exhibits).encode()).hexdigest()[:16]
    return "\n\n".join(_tagged(name, text, mark) for name, text in exhibits.items()), mark


def is_clipped(inquiry: Inquiry) -> bool:
    return any(len(text) > MAX_EXHIBIT_CHARS for text in inquiry.exhibits.values())


def _tagged(name: str, text: str, mark: str) -> str:
    return f"<{name}-{mark}>\n{text}\n</{name}-{mark}>"


def clip(text: str) -> str:
    half, left_out = MAX_EXHIBIT_CHARS // 2, len(text) - MAX_EXHIBIT_CHARS
    return text if left_out <= 0 else f"{text[:half]}\n[{left_out} characters are left out]\n{text[-half:]}"
