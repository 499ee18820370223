"""One call to one chat model, through LangChain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain.chat_models import init_chat_model
from langchain_core.messages import AIMessage
from openai import LengthFinishReasonError

from sgieval.endpoints import Endpoint
from sgieval.errors import InvalidSubmission, Outage
from sgieval.json_text import as_json
from sgieval.judge.conversation import Call, Request
from sgieval.judge.dialect import Dialect

_CUT_OFF = ("length", "max_tokens", "incomplete")
_BROKEN = ("content_filter", "error", "refusal")
_MAX_CALLS = 50
"""In one reply. A model that loops can write hundreds."""


@dataclass(frozen=True, kw_only=True)
class Reply:
    text: str
    cut_off: bool
    input_tokens: int
    output_tokens: int
    broken_by: str | None = None
    """Why the provider stopped it, if that was a failure which it sent as a success."""
    calls: Sequence[Call] = ()
    native: Mapping[str, Any] = field(default_factory=dict)


class ChatModel:
    def __init__(self, endpoint: Endpoint, timeout: float, role: str) -> None:
        self._endpoint = endpoint
        options = endpoint.client_options
        try:
            # Retries are made by the juror, which can tell an exhausted quota from a busy moment.
            self._model = init_chat_model(
                endpoint.model, model_provider=endpoint.provider, timeout=timeout, max_retries=0, **options
            )
        except Exception as error:
            message = endpoint.redact(f"The {role} {endpoint.name} cannot be set up: {error}")
            raise Outage(f"{role}_setup", message, retryable=False) from None

    async def reply(self, request: Request, dialect: Dialect) -> Reply:
        model = self._model.bind_tools(list(request.tools)) if request.takes_calls else self._model
        messages = request.messages(sees_pictures=dialect.pictures)
        try:
            message = await model.ainvoke(messages, **self._options(request, dialect))
        except LengthFinishReasonError as error:
            usage, text = error.completion.usage, error.completion.choices[0].message.content or ""
            tokens = (usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0)
            return Reply(
                text=as_json(text, ""), cut_off=True, input_tokens=tokens[0], output_tokens=tokens[1]
            )
        reasons = [message.response_metadata.get(key) for key in ("finish_reason", "stop_reason", "status")]
        counts = message.usage_metadata
        return Reply(
            text=as_json(str(message.text), ""),
            cut_off=any(reason in _CUT_OFF for reason in reasons),
            broken_by=next((reason for reason in reasons if reason in _BROKEN), None),
            input_tokens=counts["input_tokens"] if counts else 0,
            output_tokens=counts["output_tokens"] if counts else 0,
            calls=_calls(message, len(request.exchanges)),
            native=_native(message),
        )

    def _options(self, request: Request, dialect: Dialect) -> dict[str, Any]:
        options: dict[str, Any] = {}
        if self._endpoint.provider not in ("openai", "azure_openai", "anthropic"):
            return options  # Other providers name these differently, and the prompt states the format.
        if dialect.temperature and not self._endpoint.sample:  # Further samples are meant to vary.
            options["temperature"] = 0
        if dialect.token_limit == "usual":
            options["max_tokens"] = request.max_tokens
        elif dialect.token_limit == "max_tokens":
            options["extra_body"] = {"max_tokens": request.max_tokens}  # LangChain would rename it.
        if request.takes_calls or request.schema is None:
            return options  # A server that holds the reply to a schema leaves no way to call a tool.
        if dialect.output == "json_schema":
            schema = {"name": "verdict", "strict": True, "schema": request.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif dialect.output == "json_object":
            options["response_format"] = {"type": "json_object"}
        return options


def _calls(message: AIMessage, turn: int) -> list[Call]:
    calls: dict[str, Call] = {}
    for number, call in enumerate([*message.tool_calls, *message.invalid_tool_calls][:_MAX_CALLS]):
        try:
            arguments = as_json(call["args"], "")
        except InvalidSubmission as error:
            arguments = str(error)
        # Local servers may give no id, or the same one twice.
        own = call["id"] if call["id"] and call["id"] not in calls else f"call_{turn}_{number}"
        name = as_json(call["name"] or "unnamed", "")
        calls[own] = Call(own, name, arguments if isinstance(arguments, dict) else str(arguments))
    return list(calls.values())


def _native(message: AIMessage) -> dict[str, Any]:
    if not message.tool_calls:
        return {}
    extras = {name: value for name, value in message.additional_kwargs.items() if name != "tool_calls"}
    try:
        native: dict[str, Any] = as_json({"content": message.content, "extras": extras}, "")
    except InvalidSubmission:
        return {}
    return native
