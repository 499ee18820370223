"""One call to one chat model, through LangChain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain.chat_models import init_chat_model
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from openai import LengthFinishReasonError

from sgieval.errors import Outage
from sgieval.judge.dialect import Dialect
from sgieval.judge.endpoints import Endpoint
from sgieval.judge.prompts import Brief
from sgieval.rubrics.intake import as_json

_CUT_OFF = ("length", "max_tokens", "incomplete")


@dataclass(frozen=True, kw_only=True)
class Request:
    brief: Brief
    schema: dict[str, Any]
    max_tokens: int
    corrections: Sequence[tuple[str, str]] = ()
    """Earlier replies, each with what was said back."""


@dataclass(frozen=True, kw_only=True)
class Reply:
    text: str
    cut_off: bool
    input_tokens: int
    output_tokens: int


class ChatModel:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._endpoint = endpoint
        place = {"base_url": endpoint.url, "api_key": endpoint.key}
        options: dict[str, Any] = {name: value for name, value in place.items() if value}
        try:
            # Retries are made by the juror, which can tell an exhausted quota from a busy moment.
            self._model = init_chat_model(
                endpoint.model, model_provider=endpoint.provider, timeout=timeout, max_retries=0, **options
            )
        except Exception as error:
            message = endpoint.redact(f"The judge {endpoint.name} cannot be set up: {error}")
            raise Outage("judge_setup", message, retryable=False) from None

    async def reply(self, request: Request, dialect: Dialect) -> Reply:
        try:
            message = await self._model.ainvoke(_messages(request), **self._options(request, dialect))
        except LengthFinishReasonError as error:
            usage, text = error.completion.usage, error.completion.choices[0].message.content or ""
            tokens = (usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0)
            return Reply(
                text=as_json(text, ""), cut_off=True, input_tokens=tokens[0], output_tokens=tokens[1]
            )
        reasons = (message.response_metadata.get(key) for key in ("finish_reason", "stop_reason", "status"))
        counts = message.usage_metadata
        return Reply(
            text=as_json(str(message.text), ""),
            cut_off=any(reason in _CUT_OFF for reason in reasons),
            input_tokens=counts["input_tokens"] if counts else 0,
            output_tokens=counts["output_tokens"] if counts else 0,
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
        if dialect.output == "json_schema":
            schema = {"name": "verdict", "strict": True, "schema": request.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif dialect.output == "json_object":
            options["response_format"] = {"type": "json_object"}
        return options


def _messages(request: Request) -> list[BaseMessage]:
    brief = request.brief
    blocks: list[str | dict[str, Any]] = [
        {"type": "image", "base64": image.data, "mime_type": image.media_type} for image in brief.images
    ]
    material = HumanMessage([*blocks, {"type": "text", "text": brief.material}] if blocks else brief.material)
    messages = [SystemMessage(brief.system), material]
    for reply, correction in request.corrections:
        messages += [AIMessage(reply.strip() or "(nothing)"), HumanMessage(correction)]
    return messages
