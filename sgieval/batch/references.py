"""`--references`: tasks from files of their own, joined to responses by id."""

import pickle
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sgieval.batch.keyed import ID_COLUMNS, identified_rows, ids_of
from sgieval.batch.sources import Source
from sgieval.errors import InvalidSubmission, SetupError

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet")


@dataclass(frozen=True)
class Task:
    id: str
    row: dict[str, Any]
    source: Source
    line: int


class References:
    """The rows wait in a temporary file, since they may hold images."""

    def __init__(
        self,
        names: Sequence[str],
        known_columns: Collection[str],
        id_column: str | None,
        *,
        as_bank: bool = False,
    ) -> None:
        """In a bank, a row with no id goes by its file and its place there."""
        self._option, self._as_bank = "--bank" if as_bank else "--references", as_bank
        self.sources = [source for name in names for source in _sources(name)]
        self._name = names[0] if len(names) == 1 else "the references"
        self._id_column = id_column
        self._stored = sqlite3.connect("", check_same_thread=False)
        self._stored.execute("CREATE TABLE tasks (id TEXT PRIMARY KEY, task BLOB)")
        self._ids: dict[str, None] = {}
        self._short_ids: dict[str, list[str]] = defaultdict(list)
        self._answered: dict[str, set[str]] = {}
        """By model."""
        self._unnamed: Counter[Source] = Counter()
        self.unknown: dict[str, None] = {}
        for source in self.sources:
            for line, row, _ in identified_rows(source, known_columns):
                self._add(row, source, line)
        if not self._ids:
            raise SetupError(f"{self._option}: {self._name} holds no rows.")

    def find(self, row: Mapping[str, Any]) -> Task:
        """The task that a row answers."""
        ids = list(ids_of(row, self._id_column))
        if not ids:
            problem = f"is missing, and --references needs it. Name its column {' or '.join(ID_COLUMNS[:2])}"
            raise InvalidSubmission("id", f"{problem}, or pass --map id=COLUMN")
        given = next((each for each in ids if each in self._ids), ids[0])  # One may be only a row number.
        meant = [given] if given in self._ids else self._short_ids.get(given, [])
        if len(meant) > 1:
            raise InvalidSubmission(
                "id", f"{given[:100]!r} could be {meant[0]!r} or {meant[1]!r}. Write it in full"
            )
        if not meant:
            self.unknown[given] = None
            raise InvalidSubmission("id", f"{given[:100]!r} is not in {self._name}")
        return self.task(meant[0])

    def task(self, task_id: str) -> Task:
        (stored,) = self._stored.execute("SELECT task FROM tasks WHERE id = ?", [task_id]).fetchone()
        task: Task = pickle.loads(stored)
        return task

    def tasks(self) -> Iterator[Task]:
        return map(self.task, self._ids)

    def mark(self, task: Task, model: str) -> None:
        self._answered.setdefault(model, set()).add(task.id)

    def missing(self) -> Iterator[tuple[str, list[str]]]:
        """Each model that left tasks unanswered, with their ids."""
        for model, answered in self._answered.items():
            if ids := [task_id for task_id in self._ids if task_id not in answered]:
                yield model, ids

    def _add(self, row: object, source: Source, line: int) -> None:
        place = f"{self._option}: {source}, line {line}"
        if not isinstance(row, dict):
            raise SetupError(
                f"{place}: {row if isinstance(row, InvalidSubmission) else 'it is not an object'}."
            )
        task_id = next(ids_of(row, self._id_column), None)
        if task_id is None and self._as_bank:
            self._unnamed[source] += 1
            task_id = f"{source.model}-{self._unnamed[source]}"
        if task_id is None:
            raise SetupError(f"{place}: it has no id. Pass --map id=COLUMN. It has: {', '.join(row):.300}.")
        if source.path and isinstance(gold := row.get("answer"), dict) and "has_answer" in gold:
            # InfiniteScienceGym has a file for each seed, and the same names in all of them.
            short, task_id = task_id, f"{source.path.stem}.{task_id}"
            if task_id not in self._ids:
                self._short_ids[short].append(task_id)
        if task_id in self._ids:
            if (earlier := self.task(task_id)).row == row:
                return
            raise SetupError(
                f"{place}: the id {task_id[:100]!r} is also at {earlier.source}, line {earlier.line}."
            )
        self._ids[task_id] = None
        stored = pickle.dumps(Task(task_id, row, source, line))
        self._stored.execute("INSERT INTO tasks VALUES (?, ?)", [task_id, stored])


def _sources(name: str) -> list[Source]:
    if not Path(name).is_dir():
        return [Source.named(name)]
    files = (path for path in sorted(Path(name).iterdir()) if path.suffix.lower() in _SUFFIXES)
    return [Source.named(str(path)) for path in files if not path.name.startswith((".", "~$"))]
