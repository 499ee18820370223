"""Grading the rows of files concurrently, and handing the grades back in input order."""

import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from queue import Queue

from sgieval.batch.columns import Columns
from sgieval.batch.grader import BatchGrader
from sgieval.batch.output import Output
from sgieval.batch.sources import Source
from sgieval.errors import InvalidSubmission, Outage
from sgieval.judge.grades import failed
from sgieval.schemas import Failure, Grade


@dataclass(frozen=True)
class Result:
    grade: Grade
    kept: bool
    """It comes from an earlier run."""
    progress: float
    """The share of all input that is done."""


@dataclass(frozen=True)
class _Started:
    outcome: Grade | Future[Grade]
    kept: bool
    source: Source
    line: int
    progress: float


def run(
    grader: BatchGrader, sources: Sequence[Source], columns: Columns, output: Output | None
) -> Generator[Result]:
    """Write each grade to the output as its turn comes. With no output, estimate and call no judge."""
    for started in _ahead(_start_all(grader, sources, columns, output), grader.window):
        grade = started.outcome if isinstance(started.outcome, Grade) else started.outcome.result()
        if grade.status == "invalid" and grade.error:
            message = f"{started.source}, line {started.line}: {grade.error.message}"
            error = grade.error.model_copy(update={"line": started.line, "message": message})
            grade = grade.model_copy(update={"error": error})
        if output:
            output.write(grade)
        yield Result(grade, started.kept, started.progress)


def _start_all(
    grader: BatchGrader, sources: Sequence[Source], columns: Columns, output: Output | None
) -> Iterator[_Started]:
    sizes = [source.size or 1 for source in sources]
    for place, source in enumerate(sources):
        before, total = sum(sizes[:place]), sum(sizes)
        for line, row, share in source.rows(columns.known):
            outcome, kept = _start(grader, row, source, columns, output)
            yield _Started(outcome, kept, source, line, (before + share * sizes[place]) / total)


def _start(
    grader: BatchGrader, row: object, source: Source, columns: Columns, output: Output | None
) -> tuple[Grade | Future[Grade], bool]:
    if isinstance(row, InvalidSubmission):
        return failed(None, Failure.of(row)), False
    try:
        submission = columns.submission(row, source)
    except (InvalidSubmission, Outage) as error:
        return failed(row, Failure.of(error)), False
    if output is None:
        return grader.estimate(submission), False
    if output.earlier and (kept := output.kept(grader.fingerprint(submission))):
        return kept, True
    return grader.start(submission), False


def _ahead(items: Iterator[_Started], count: int) -> Iterator[_Started]:
    """The items, started up to `count` ahead on a thread, so that slow input delays no finished grade."""
    queue: Queue[_Started | Exception | None] = Queue(count)

    def fill() -> None:
        try:
            for item in items:
                queue.put(item)
        except Exception as error:
            queue.put(error)
        else:
            queue.put(None)

    threading.Thread(target=fill, name="sgieval-reader", daemon=True).start()
    while (item := queue.get()) is not None:
        if isinstance(item, Exception):
            raise item
        yield item
