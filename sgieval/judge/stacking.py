"""Scatter and stack, after X-Masters: critics amend drafts, rewriters see them all, and a selector picks."""

import asyncio
from collections.abc import Awaitable, Sequence
from typing import Protocol, TypeVar

from sgieval.errors import Outage

Draft = TypeVar("Draft")


class Members(Protocol[Draft]):
    """The models in their roles, by seat. A member that fails raises an Outage."""

    async def criticise(self, seat: int, draft: Draft) -> Draft: ...

    async def rewrite(self, seat: int, drafts: Sequence[Draft]) -> Draft: ...

    async def select(self, seat: int, drafts: Sequence[Draft]) -> int: ...


async def scatter_and_stack(drafts: Sequence[Draft], members: Members[Draft]) -> Draft:
    """Seat n wrote draft n. Each round needs more than half of its members, or it raises their Outage."""
    seats = range(len(drafts))
    amended = await in_round([members.criticise(seat, drafts[seat - 1]) for seat in seats])
    rewritten = await in_round([members.rewrite(seat, amended) for seat in seats])
    for seat in seats[:-1]:
        try:
            return rewritten[await members.select(seat, rewritten)]
        except Outage:
            continue
    return rewritten[await members.select(seats[-1], rewritten)]


async def in_round(work: Sequence[Awaitable[Draft]]) -> list[Draft]:
    async def attempt(each: Awaitable[Draft]) -> Draft | Outage:
        try:
            return await each
        except Outage as outage:
            return outage

    results = await asyncio.gather(*map(attempt, work))
    outages = [result for result in results if isinstance(result, Outage)]
    if 2 * len(outages) >= len(results):
        raise outages[0]
    return [result for result in results if not isinstance(result, Outage)]
