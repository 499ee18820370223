"""What a tool is."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Kit = Literal["python", "files", "search", "url"]
"""What a rubric can allow. Each is one tool or a few."""


class BadCall(Exception):
    """The model asked for something that cannot be done. The message goes back to it."""


class Arguments(BaseModel):
    """A subclass's docstring is what the model is told of the tool."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


@dataclass(frozen=True)
class Result:
    text: str
    source: str | None = None
    """What evidence calls this text. None for a message of ours, which is no evidence."""
    picture: str | None = None
    """A PNG, in base64."""


@dataclass(frozen=True)
class Tool:
    name: str
    arguments: type[Arguments]
    run: Callable[[Any], Awaitable[Result]]

    @property
    def definition(self) -> dict[str, Any]:
        """In OpenAI's form, from which LangChain makes the others."""
        return _definition(self.name, self.arguments)


@cache
def _definition(name: str, arguments: type[Arguments]) -> dict[str, Any]:
    schema = arguments.model_json_schema()
    for each in (schema, *schema["properties"].values()):
        each.pop("title", None)
    description = " ".join(schema.pop("description").split())
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}
