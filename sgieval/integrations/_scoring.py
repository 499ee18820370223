"""The options that every adapter takes, and the Grader or Client that they share."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from os import PathLike, fspath
from typing import Any, Self, TypedDict

from sgieval.batch.hosts import OnUnscored, Sample, read_policy, settled, value_of
from sgieval.errors import InvalidSubmission, SetupError
from sgieval.judge.interface import Grading
from sgieval.rubrics.catalog import Catalog
from sgieval.rubrics.rows.joining import REFERENCE_COLUMNS
from sgieval.rubrics.validation import validate
from sgieval.rubrics.written.files import read_rubric_option
from sgieval.schemas import Grade
from sgieval.settings import load_settings

RubricOption = str | PathLike[str] | Mapping[str, Any] | None
"""A name, a file, or a rubric written out. With None, each row says, and `answer` is the default."""

_opening = threading.Lock()


class Options(TypedDict, total=False):
    server: str | None
    """Grade there, with the key in SGIEVAL_API_KEY, and not in this process."""
    params: Mapping[str, Any] | None
    reference: str | None
    """The column that holds the reference."""
    official: str | None
    """Give this official metric in place of the score."""
    on_unscored: OnUnscored | str | None


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """It holds no connection, so a host can pickle it for another process."""

    rubric: str | Mapping[str, Any] | None
    server: str | None
    params: Mapping[str, Any]
    reference: str | None
    official: str | None
    policy: OnUnscored

    @classmethod
    def of(cls, rubric: RubricOption, options: Mapping[str, Any], *, can_skip: bool) -> Self:
        """Raises ValueError for a wrong option, so that a long run stops at its start."""
        if unknown := options.keys() - Options.__optional_keys__:
            names = ", ".join(["rubric", *Options.__annotations__])
            raise SetupError(f"sgieval has no option {min(unknown)!r}. It takes: {names}.")
        policy = options.get("on_unscored")
        scoring = cls(
            rubric=read_rubric_option(fspath(rubric))
            if isinstance(rubric, str | PathLike)
            else _plain(rubric),
            server=options.get("server") or None,
            params=_plain(options.get("params") or {}),
            reference=options.get("reference"),
            official=options.get("official"),
            policy=read_policy(
                ("skip" if can_skip else "raise") if policy is None else policy, can_skip=can_skip
            ),
        )
        if scoring.rubric and not scoring.server:
            try:
                validate(_catalog().find(scoring.rubric).params, scoring.params, "params")
            except InvalidSubmission as error:
                raise SetupError(str(error)) from None
        return scoring

    @property
    def name(self) -> str:
        rubric = self.rubric.get("name") if isinstance(self.rubric, Mapping) else self.rubric
        return "_".join(str(part) for part in ("sgieval", rubric, self.official) if part)

    @property
    def grader(self) -> Grading:
        with _opening:
            return _grader(self.server)

    def row(self, sample: Sample) -> dict[str, Any]:
        if self.reference:
            if self.reference not in sample.columns:
                names = ", ".join(sample.columns)
                raise SetupError(f"reference: there is no column {self.reference!r}. There are: {names}.")
            columns = {name: cell for name, cell in sample.columns.items() if name not in REFERENCE_COLUMNS}
            sample = replace(sample, columns=columns, target=sample.columns[self.reference])
        return sample.row(self.rubric, self.params)

    def grade(self, samples: Iterable[Sample | Grade]) -> list[Grade]:
        """Concurrently. A sample that could not be read is a Grade already."""
        items = list(samples)
        rows = [self.row(item) for item in items if isinstance(item, Sample)]
        grades = iter([self.grader.grade(rows[0])] if len(rows) == 1 else self.grader.grade_many(rows))
        return [item if isinstance(item, Grade) else next(grades) for item in items]

    def values(self, grades: Sequence[Grade]) -> list[float | None]:
        return settled(grades, self.policy, self.official)

    def is_unscored(self, grade: Grade) -> bool:
        return value_of(grade, self.official) is None


def by_row(columns: Mapping[str, Any], count: int) -> list[dict[str, Any]]:
    """A trainer passes each dataset column as a list, among keywords of its own."""
    lists = {
        name: cells for name, cells in columns.items() if isinstance(cells, list) and len(cells) == count
    }
    return [{name: cells[place] for name, cells in lists.items()} for place in range(count)]


def _plain(value: Any) -> Any:
    """Hydra has mappings and lists of its own."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return (
        [_plain(item) for item in value]
        if isinstance(value, Sequence) and not isinstance(value, str)
        else value
    )


@cache
def _grader(server: str | None) -> Grading:
    """One for the process, since it holds the limits on calls and cost."""
    from sgieval import Client, Grader

    return Client(server) if server else Grader()


@cache
def _catalog() -> Catalog:
    return Catalog(load_settings().rubrics)
