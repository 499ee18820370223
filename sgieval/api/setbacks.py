"""What a worker does once its judges have halted.

It then fails rows faster than any worker grades them. Left alone, it would turn the whole queue into errors.
"""

import asyncio
import logging
import time

from sgieval.api.queued import Queued
from sgieval.judge.pipeline import Pipeline
from sgieval.schemas import Grade
from sgieval.settings import Settings

_PASSING = ("judge_unavailable", "judge_rate_limited")
_PROBE_SECONDS = 3

_log = logging.getLogger(__name__)


class Setbacks:
    def __init__(self, pipeline: Pipeline, settings: Settings) -> None:
        self._pipeline = pipeline
        # With no cache, each new try would pay the jurors that did answer again.
        self._outage_seconds = settings.outage_seconds if settings.cache else 0
        self._down_since: float | None = None
        self._was_refused = False
        self.has_fit_company = False

    @property
    def is_unfit(self) -> bool:
        """It cannot judge, for a cause that another worker may not have, such as its key or its budget."""
        self._was_refused &= self._pipeline.halted() is not None
        return self._was_refused

    async def grade(self, queued: Queued, accepted: float, *, in_batch: bool) -> Grade | None:
        """None if the row is better left to another worker."""
        if in_batch:  # A batch that is new or retried may come after the cause was mended.
            self._pipeline.lift_halts(older_than=time.time() - accepted)
        grade = await queued.grade(self._pipeline)
        while in_batch and self._halt_behind(grade) in _PASSING and self._has_patience(accepted):
            await asyncio.sleep(_PROBE_SECONDS)
            self._pipeline.lift_halts(older_than=_PROBE_SECONDS)
            again = await queued.grade(self._pipeline)
            grade = again.model_copy(update={"usage": grade.usage + again.usage})
        if grade.usage.model_calls and not grade.error:
            self._down_since = None
        if (code := self._halt_behind(grade)) in (None, *_PASSING):
            return grade
        if not self.is_unfit:
            _log.error("This worker cannot judge (%s)", code)
        self._was_refused = True
        return None if self.has_fit_company else grade

    def _halt_behind(self, grade: Grade) -> str | None:
        halt = self._pipeline.halted()
        return halt.code if halt and grade.error and grade.error.code == halt.code else None

    def _has_patience(self, accepted: float) -> bool:
        self._down_since = self._down_since or time.time()
        return time.time() - max(self._down_since, accepted) < self._outage_seconds
