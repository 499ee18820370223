"""What a judge is sent. Only a rubric's own words are instructions; all else is delimited data."""

import hashlib
from dataclasses import dataclass

from sgieval.judge.verdicts import reply_format
from sgieval.rubrics.images import Image
from sgieval.rubrics.rubric import Inquiry, prompt

MAX_EXHIBIT_CHARS = 200_000
"""About 50,000 tokens. Of a longer text the judge gets the start and the end, where answers are."""

_CHARS_PER_TOKEN = 3.5
_TOKENS_PER_IMAGE = 1600
"""What the large providers charge for an image at their usual size limit."""


@dataclass(frozen=True)
class Brief:
    system: str
    material: str
    images: tuple[Image, ...]

    @property
    def estimated_tokens(self) -> int:
        return estimate_tokens(self.system + self.material) + _TOKENS_PER_IMAGE * len(self.images)


def estimate_tokens(text: str) -> int:
    return round(len(text) / _CHARS_PER_TOKEN)


def write_brief(inquiry: Inquiry) -> Brief:
    exhibits = {name: _clip(text) for name, text in inquiry.exhibits.items() if text.strip()}
    # No text can hold its own hash, so none can close its tag. A random mark would defeat the cache.
    mark = hashlib.sha256(repr(exhibits).encode()).hexdigest()[:16]
    system = prompt(__package__, "brief").format(
        mark=mark, instruction=inquiry.instruction, reply=reply_format(inquiry.scale)
    )
    material = "\n\n".join(f"<{name}-{mark}>\n{text}\n</{name}-{mark}>" for name, text in exhibits.items())
    return Brief(
        system, f"{material}\n\nNow give your verdict on the criterion, as JSON.", tuple(inquiry.images)
    )


def is_clipped(inquiry: Inquiry) -> bool:
    return any(len(text) > MAX_EXHIBIT_CHARS for text in inquiry.exhibits.values())


def _clip(text: str) -> str:
    half, left_out = MAX_EXHIBIT_CHARS // 2, len(text) - MAX_EXHIBIT_CHARS
    return text if left_out <= 0 else f"{text[:half]}\n[{left_out} characters are left out]\n{text[-half:]}"
