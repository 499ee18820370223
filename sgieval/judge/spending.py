"""What judge calls cost, and the limit on it."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from sgieval.endpoints import Endpoint
from sgieval.errors import Outage, SetupError
from sgieval.schemas import Usage
from sgieval.settings import Settings


@dataclass
class Account:
    """What one submission has used, and what its provenance should mention."""

    usage: Usage = field(default_factory=Usage)
    notes: set[str] = field(default_factory=set)

    def check(self, most_tokens: int) -> None:
        if self.usage.input_tokens + self.usage.output_tokens >= most_tokens:
            message = f"The submission has used its {most_tokens:,} tokens (SGIEVAL_SUBMISSION_TOKENS)."
            raise Outage("submission_budget", message, retryable=False)


def cost_of(
    endpoint: Endpoint, prices: Mapping[str, tuple[float, float]], input_tokens: int, output_tokens: int
) -> float | None:
    """US dollars, from the user's prices or else the published ones. None if neither knows the model."""
    if own := prices.get(f"{endpoint.provider}:{endpoint.model}") or prices.get(endpoint.model):
        return (own[0] * input_tokens + own[1] * output_tokens) / 1e6
    hint = _listing(endpoint.provider, endpoint.model, endpoint.url)
    return _listed_cost(endpoint.model, hint, input_tokens, output_tokens) if hint else None


@cache
def _listing(provider: str, model: str, url: str | None) -> dict[str, Any] | None:
    """Where the model's price is published. An OpenAI-compatible server may serve anyone's model."""
    for hint in ({"provider_api_url": url}, {"provider_id": provider}):
        if all(hint.values()) and _listed_cost(model, hint, 1, 1) is not None:
            return hint
    return None


def _listed_cost(model: str, hint: dict[str, Any], input_tokens: int, output_tokens: int) -> float | None:
    import genai_prices

    usage = genai_prices.Usage(input_tokens=input_tokens, output_tokens=output_tokens)
    try:
        return float(genai_prices.calc_price(usage, model, **hint).total_price)
    except LookupError:
        return None


def check_prices(endpoints: Iterable[Endpoint], settings: Settings) -> None:
    for endpoint in endpoints if settings.max_cost is not None else ():
        if cost_of(endpoint, settings.prices, 1, 1) is None:
            raise SetupError(
                f"A cost limit needs the price of {endpoint.name}. Give dollars per million input and "
                f"output tokens: SGIEVAL_PRICES='{{\"{endpoint.model}\": [0.5, 1.5]}}'"
            )


class Budget:
    """Calls in flight count at their worst, so that the limit is passed by one call at most."""

    def __init__(self, limit: float | None) -> None:
        self._limit = limit
        self._spent = 0.0
        self._dearest: float | None = None
        self._held: list[float] = []
        self._changed = asyncio.Condition()
        self.refusal: Outage | None = None

    @asynccontextmanager
    async def allowance(self, worst_case: float) -> AsyncIterator[None]:
        if self._limit is None:
            yield
            return
        async with self._changed:
            await self._changed.wait_for(self._can_decide)
            if self._spent >= self._limit:
                message = (
                    f"The cost limit of ${self._limit:g} is reached. "
                    "Start sgieval again, or with a higher --max-cost or SGIEVAL_MAX_COST."
                )
                self.refusal = Outage("max_cost", message, retryable=True)
                raise Outage("max_cost", message, retryable=True)
            held = max(worst_case, self._dearest or 0)
            self._held.append(held)
        try:
            yield
        finally:
            self._held.remove(held)
            async with self._changed:
                self._changed.notify_all()

    def charge(self, cost: float) -> None:
        self._spent += cost
        self._dearest = max(cost, self._dearest or 0)

    def _can_decide(self) -> bool:
        # The first call goes alone, since a provider may count far more tokens than were estimated.
        has_room = self._dearest is not None and self._spent + sum(self._held) < (self._limit or 0)
        return has_room or not self._held
