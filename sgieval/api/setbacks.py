"""What a worker does once its judges have halted.

It then fails rows faster than any worker grades them. Left alone, it would turn the whole queue into errors.
"""

import asyncio
import logging
import time

from sgieval.api.queued import Queued
from sgieval.batch.grader import BatchGrader
from sgieval.schemas import Grade

_PASSING = ("judge_unavailable", "judge_rate_limited")
_PROBE_SECONDS = 3

_log = logging.getLogger(__name__)


class Setbacks:
    def __init__(self, grader: BatchGrader, outage_seconds: float) -> None:
        self._grader, self._outage_seconds = grader, outage_seconds
        self._down_since: float | None = None
        self._is_unfit = self._is_last_resort = self._has_company = False

    async def grade(self, queued: Queued, accepted: float, *, in_batch: bool) -> Grade | None:
        """None if the row is better left to another worker."""
        if in_batch:  # A batch that is new or retried may come after the cause was mended.
            self._grader.lift_halts(older_than=time.time() - accepted)
        while True:
            grade = await queued.grade(self._grader)
            halt = self._grader.halted()
            if not (halt and grade.error and grade.error.code == halt.code):
                if grade.usage.model_calls and not grade.error:
                    self._down_since = None
                return grade
            self._down_since = self._down_since or time.time()
            waited = time.time() - max(self._down_since, accepted)
            if not in_batch or halt.code not in _PASSING or waited >= self._outage_seconds:
                break
            await asyncio.sleep(_PROBE_SECONDS)
            self._grader.lift_halts(older_than=_PROBE_SECONDS)
        if not self._is_unfit:
            _log.error("This worker cannot judge (%s)", halt.code)
        self._is_unfit = True
        return None if self._has_company and not self._is_last_resort else grade

    def should_rest(self, *, has_company: bool) -> bool:
        """An unfit worker stands back for others. If none is left it returns, so that every row ends."""
        self._has_company = has_company
        self._is_unfit &= self._grader.halted() is not None
        self._is_last_resort = self._is_unfit and (self._is_last_resort or not has_company)
        return self._is_unfit and not self._is_last_resort
