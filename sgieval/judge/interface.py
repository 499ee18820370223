"""The four methods that `Grader` and `Client` have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

from sgieval.judge import loop
from sgieval.schemas import Grade, Submission

Row = Submission | Mapping[str, Any]


class Grading(ABC):
    def grade(self, submission: Row) -> Grade:
        """Grade one Submission, or a dict in its form or in a benchmark's."""
        return loop.run(self._grade(submission))

    def grade_many(self, submissions: Iterable[Row]) -> list[Grade]:
        """Grade concurrently. The grades are in the order of the submissions."""
        return loop.run(self._grade_many(_listed(submissions)))

    async def agrade(self, submission: Row) -> Grade:
        """As `grade`, without holding up the caller's event loop."""
        return await loop.arun(self._grade(submission))

    async def agrade_many(self, submissions: Iterable[Row]) -> list[Grade]:
        """As `grade_many`, without holding up the caller's event loop."""
        return await loop.arun(self._grade_many(_listed(submissions)))

    @abstractmethod
    async def _grade(self, row: object) -> Grade: ...

    @abstractmethod
    async def _grade_many(self, rows: list[Row]) -> list[Grade]: ...


def _listed(submissions: Iterable[Row]) -> list[Row]:
    if isinstance(submissions, Mapping | Submission | str):
        raise TypeError("This takes a list of submissions. For one, use grade or agrade.")
    return list(submissions)
