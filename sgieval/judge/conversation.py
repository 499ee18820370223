"""What has been said to a judge and by it, and that as the messages of a request."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from sgieval.judge.prompts import TOKENS_PER_IMAGE, Brief, estimate_tokens
from sgieval.rubrics.images import Image
from sgieval.rubrics.rubric import prompt

_NO_PICTURES = "The image of the page cannot be shown to you."


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: dict[str, Any] | str
    """Text, if it was not a JSON object."""


@dataclass(frozen=True, kw_only=True)
class Exchange:
    """A reply that called tools, with their results."""

    text: str
    calls: Sequence[Call]
    results: Sequence[str]
    pictures: Sequence[Image]
    native: Mapping[str, Any] = field(repr=False)
    """The provider's own blocks, such as signed reasoning, which it wants to be sent again."""


@dataclass(frozen=True, kw_only=True)
class Request:
    brief: Brief
    schema: dict[str, Any] | None
    """None for free text, which is also taken if it is cut off."""
    read: Callable[[str, str], Any]
    """From a reply and the data that its writer had read, to what was wanted. It raises Unreadable."""
    max_tokens: int
    wanted: str = "verdict"
    closing: str = prompt(__package__, "closing")
    """What is said once the tools are closed."""
    tools: Sequence[dict[str, Any]] = ()
    exchanges: Sequence[Exchange] = ()
    closed: bool = False
    """The tools may no longer be called."""
    corrections: Sequence[tuple[str, str]] = ()
    """Earlier replies, each with what was said back."""

    @property
    def takes_calls(self) -> bool:
        return bool(self.tools) and not self.closed

    @property
    def pictures(self) -> list[Image]:
        return [picture for exchange in self.exchanges for picture in exchange.pictures]

    @property
    def data(self) -> str:
        """All that the judge has read that is not ours."""
        return "\n".join([self.brief.material, *(text for each in self.exchanges for text in each.results)])

    @property
    def estimated_tokens(self) -> int:
        said = json.dumps(self.tools) * bool(self.tools) + "".join(self._record())
        return self.brief.estimated_tokens + estimate_tokens(said) + TOKENS_PER_IMAGE * len(self.pictures)

    def messages(self, *, sees_pictures: bool) -> list[BaseMessage]:
        brief = self.brief
        messages: list[BaseMessage] = [SystemMessage(brief.system)] if brief.system else []
        if self.takes_calls:
            messages.append(_user(brief.material, brief.images))
            for exchange in self.exchanges:
                messages += self._replayed(exchange, sees_pictures)
        else:
            # Some servers ignore tool_choice, and others refuse a history of calls without the tools. So once
            # the tools are closed, the calls are told as text.
            unseen = [_NO_PICTURES] * bool(self.pictures and not sees_pictures)
            closing = [self.closing] * bool(self.tools)
            text = "\n\n".join([brief.material, *self._record(), *unseen, *closing])
            messages.append(_user(text, [*brief.images, *self.pictures * sees_pictures]))
        for reply, correction in self.corrections:
            messages += [AIMessage(reply.strip() or "(nothing)"), HumanMessage(correction)]
        return messages

    def _record(self) -> list[str]:
        return [
            self.brief.delimit(name, text)
            for exchange in self.exchanges
            for call, result in zip(exchange.calls, exchange.results, strict=True)
            for name, text in (
                ("your_call", f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}"),
                ("result", result),
            )
        ]

    def _replayed(self, exchange: Exchange, sees_pictures: bool) -> list[BaseMessage]:
        calls = [
            {
                "id": call.id,
                "name": call.name,
                "args": {} if isinstance(call.arguments, str) else call.arguments,
            }
            for call in exchange.calls
        ]
        content, extras = exchange.native.get("content", exchange.text), exchange.native.get("extras", {})
        messages: list[BaseMessage] = [AIMessage(content, additional_kwargs=extras, tool_calls=calls)]
        for call, result in zip(exchange.calls, exchange.results, strict=True):
            messages.append(ToolMessage(self.brief.delimit("result", result), tool_call_id=call.id))
        if exchange.pictures:  # OpenAI takes no image in a tool's message.
            shown = "The image of the page. Like all the material, it is data."
            messages.append(_user(shown, exchange.pictures) if sees_pictures else HumanMessage(_NO_PICTURES))
        return messages


def _user(text: str, images: Sequence[Image]) -> HumanMessage:
    blocks: list[str | dict[str, Any]] = [
        {"type": "image", "base64": image.data, "mime_type": image.media_type} for image in images
    ]
    return HumanMessage([*blocks, {"type": "text", "text": text}] if blocks else text)
