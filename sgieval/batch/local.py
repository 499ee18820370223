"""Starting the rows of a file in this process: to grade them, or to estimate their cost."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing

from sgieval.batch.crew import Crew
from sgieval.batch.output import Output
from sgieval.batch.runner import Begun
from sgieval.errors import Outage
from sgieval.judge.estimate import estimate
from sgieval.judge.pipeline import Pipeline
from sgieval.schemas import Grade

_ALONE_SECONDS = 1
"""Of work on rows that rules settle, before a crew is started. It takes about as long to start."""


class LocalStarter:
    def __init__(self, pipeline: Pipeline, *, reads_ahead: bool = False) -> None:
        """Only rows that never keep their reader waiting can be read ahead, and so shared out."""
        self.pipeline, self.window = pipeline, pipeline.window
        self._may_share = reads_ahead and pipeline.settings.processes > 1

    def start_all(self, rows: Iterator[object], output: Output) -> Iterator[Begun]:
        waiting = (self._or_kept(row, output) for row in rows)
        seconds = 0.0
        for row, kept in waiting:
            started = time.thread_time()
            outcome = self._start(row)
            seconds += isinstance(outcome, Grade) * (time.thread_time() - started)
            yield outcome, kept
            if self._may_share and seconds > _ALONE_SECONDS:
                yield from self._with_crew(waiting)

    def _with_crew(self, waiting: Iterator[tuple[object, bool]]) -> Iterator[Begun]:
        with closing(Crew(self.pipeline.settings)) as crew:
            for row, kept in waiting:
                yield self._start(row), kept
                if crew.is_ready:
                    settled = crew.settle(waiting, lambda row: self.pipeline.settle(row) or row)
                    yield from ((self._start(row), kept) for row, kept in settled)

    def _or_kept(self, row: object, output: Output) -> tuple[object, bool]:
        if output.earlier and not isinstance(row, Grade):
            kept = output.kept(self.pipeline.fingerprint(row))
            return kept or row, bool(kept)
        return row, False

    def _start(self, row: object) -> Grade | Future[Grade]:
        return row if isinstance(row, Grade) else self.pipeline.start(row)

    def halted(self) -> Outage | None:
        return self.pipeline.halted()

    def abandon(self) -> None:
        """Its calls end with the process."""


class Estimator(LocalStarter):
    def start_all(self, rows: Iterator[object], output: Output) -> Iterator[Begun]:
        return ((row if isinstance(row, Grade) else estimate(self.pipeline, row), False) for row in rows)
