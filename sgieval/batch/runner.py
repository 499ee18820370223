"""Grading the rows of files concurrently, and handing the grades back in input order."""

import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from queue import Queue
from typing import Protocol, TypeVar

from sgieval.batch.columns import Columns
from sgieval.batch.output import Output
from sgieval.batch.sources import Source
from sgieval.errors import InvalidSubmission, Outage
from sgieval.judge.grades import failed
from sgieval.schemas import Grade

T = TypeVar("T")
Begun = tuple[Grade | Future[Grade], bool]
"""A row's outcome, and whether it is kept from an earlier run."""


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


class Starter(Protocol):
    """Grades in this process, or through a server."""

    @property
    def window(self) -> int:
        """How many rows to have under way."""

    def start_all(self, rows: Iterator[object], output: Output) -> Iterator[Begun]:
        """In order. A row may be a Grade already."""

    def halted(self) -> Outage | None:
        """Why a judge is no longer being called, if one is not."""

    def abandon(self) -> None:
        """Stop whatever would go on being paid for after this process has ended."""


def run(starter: Starter, sources: Sequence[Source], columns: Columns, output: Output) -> Generator[Result]:
    """Write each grade to the output as its turn comes."""
    for started in ahead(_start_all(starter, sources, columns, output), starter.window):
        grade = located(awaited(started.outcome), started.line, f"{started.source}, ")
        output.write(grade)
        yield Result(grade, started.kept, started.progress)


def awaited(outcome: Grade | Future[Grade]) -> Grade:
    return outcome if isinstance(outcome, Grade) else outcome.result()


def located(grade: Grade, line: int, file: str = "") -> Grade:
    """If the row was invalid, its Grade says where it stood."""
    if grade.status != "invalid" or not grade.error:
        return grade
    error = grade.error.model_copy(
        update={"line": line, "message": f"{file}line {line}: {grade.error.message}"}
    )
    return grade.model_copy(update={"error": error})


def _start_all(
    starter: Starter, sources: Sequence[Source], columns: Columns, output: Output
) -> Iterator[_Started]:
    sizes = [source.size or 1 for source in sources]
    places: deque[tuple[Source, int, float]] = deque()

    def rows() -> Iterator[object]:
        for place, source in enumerate(sources):
            before, total = sum(sizes[:place]), sum(sizes)
            for line, row, share in columns.rows(source):
                places.append((source, line, (before + share * sizes[place]) / total))
                yield _submission(row, source, columns)
        for task, fields in columns.unanswered():
            places.append((task.source, task.line, 1))
            yield fields

    for outcome, kept in starter.start_all(rows(), output):
        yield _Started(outcome, kept, *places.popleft())


def _submission(row: object, source: Source, columns: Columns) -> object:
    if isinstance(row, InvalidSubmission):
        return failed(None, row)
    try:
        return columns.submission(row, source)
    except (InvalidSubmission, Outage) as error:
        return failed(row, error)


def ahead(items: Iterator[T], count: int) -> Iterator[T]:
    """The items, started up to `count` ahead on a thread, so that slow input delays no finished grade."""
    queue: Queue[T | Exception | None] = Queue(count)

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
