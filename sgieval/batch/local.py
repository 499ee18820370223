"""Starting the rows of a file in this process: to grade them, or to estimate their cost."""

from collections.abc import Iterator

from sgieval.batch.output import Output
from sgieval.batch.runner import Begun
from sgieval.errors import Outage
from sgieval.judge.estimate import estimate
from sgieval.judge.pipeline import Pipeline
from sgieval.schemas import Grade


class LocalStarter:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline, self.window = pipeline, pipeline.window

    def start_all(self, rows: Iterator[object], output: Output) -> Iterator[Begun]:
        for row in rows:
            if isinstance(row, Grade):
                yield row, False
            elif output.earlier and (kept := output.kept(self.pipeline.fingerprint(row))):
                yield kept, True
            else:
                yield self.pipeline.start(row), False

    def halted(self) -> Outage | None:
        return self.pipeline.halted()

    def abandon(self) -> None:
        """Its calls end with the process."""


class Estimator(LocalStarter):
    def start_all(self, rows: Iterator[object], output: Output) -> Iterator[Begun]:
        return ((row if isinstance(row, Grade) else estimate(self.pipeline, row), False) for row in rows)
