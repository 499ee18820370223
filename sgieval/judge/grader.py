"""`Grader`, the pipeline as a Python program uses it."""

import asyncio
from collections import deque
from collections.abc import Sequence

from sgieval.judge import loop
from sgieval.judge.interface import Grading, Row
from sgieval.judge.pipeline import Pipeline
from sgieval.schemas import Grade
from sgieval.settings import load_settings


class Grader(Grading):
    """Grades in this process. One Grader may be shared by threads and event loops.

    A malformed submission or a failed judge gives a Grade with that status; neither raises.

    Args:
        judges: `provider:model` names, in place of SGIEVAL_JUDGES. An empty list means rules only.
        max_cost: US dollars that this Grader may spend, in place of SGIEVAL_MAX_COST.

    Raises:
        ValueError: A setting is wrong. The message names it.
    """

    def __init__(self, *, judges: Sequence[str] | str | None = None, max_cost: float | None = None) -> None:
        self._pipeline = Pipeline(load_settings(judges=judges, max_cost=max_cost))

    def grade(self, submission: Row) -> Grade:
        """Grade one Submission, or a dict in its form or in a benchmark's."""
        measured = self._pipeline.measure(submission)
        return measured if isinstance(measured, Grade) else loop.run(self._pipeline.finish(measured))

    async def _grade(self, row: object) -> Grade:
        return await self._pipeline.grade(row)

    async def _grade_many(self, rows: list[Row]) -> list[Grade]:
        waiting = deque(enumerate(rows))
        done: dict[int, Grade] = {}

        async def work() -> None:
            while waiting:
                index, row = waiting.popleft()
                done[index] = await self._grade(row)

        await asyncio.gather(*(work() for _ in range(min(len(rows), self._pipeline.window))))
        return [done[index] for index in range(len(rows))]
