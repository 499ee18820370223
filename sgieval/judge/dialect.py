"""Which optional parameters a provider takes, learnt from its refusals."""

import re
from dataclasses import dataclass, replace
from typing import Literal, Self

from sgieval.judge.conversation import Request


@dataclass(frozen=True, kw_only=True)
class Dialect:
    temperature: bool = True
    token_limit: Literal["usual", "max_tokens", "none"] = "usual"
    output: Literal["json_schema", "json_object", "text"] = "json_schema"
    pictures: bool = True
    """Whether it takes the image of a PDF page. A task's own images are never left out."""

    def after_refusal(self, message: str, provider: str, request: Request) -> Self | None:
        """What to try after a provider refused a request, or None if nothing is left to give up."""
        is_openai = provider == "openai"
        if self.temperature and re.search("(?i)temperature", message):
            return replace(self, temperature=False)
        if self.token_limit != "none" and re.search("(?i)max_(?:completion_|output_)?tokens", message):
            return replace(
                self, token_limit="max_tokens" if self.token_limit == "usual" and is_openai else "none"
            )
        if self.pictures and request.pictures and re.search("(?i)image|vision|modal|content", message):
            return replace(self, pictures=False)
        # Servers word a lack of structured output in too many ways to list, so any other refusal tries this.
        if self.output != "text" and request.schema and not request.takes_calls:
            return replace(
                self, output="json_object" if self.output == "json_schema" and is_openai else "text"
            )
        return None

    def changes(self) -> list[str]:
        changes = {
            "temperature was refused, and left out": not self.temperature,
            "max_completion_tokens was refused, so max_tokens was sent": self.token_limit == "max_tokens",
            "the token limit was refused, and left out": self.token_limit == "none",
            "a JSON schema was refused, so the format was asked for in words": self.output != "json_schema",
            "images were refused, so it saw no PDF page as one": not self.pictures,
        }
        return [change for change, made in changes.items() if made]
