"""The output file, and the grades in it that a second run can keep."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from sgieval.batch.sources import Source
from sgieval.errors import SetupError
from sgieval.schemas import Grade

_GRADE_START = b'{"format":'


@dataclass
class Output:
    stream: BinaryIO
    earlier: sqlite3.Connection | None = None
    earlier_count: int = 0
    has_graded: bool = False

    def write(self, grade: Grade) -> None:
        self.stream.write(grade.model_dump_json().encode() + b"\n")
        self.stream.flush()
        self.has_graded |= grade.status in ("graded", "partial")

    def kept(self, fingerprint: str | None) -> Grade | None:
        query = "SELECT grade FROM grades WHERE fingerprint = ?"
        row = self.earlier.execute(query, [fingerprint]).fetchone() if self.earlier else None
        return Grade.model_validate_json(row[0]) if row else None


@contextmanager
def open_output(path: Path, sources: Sequence[Source]) -> Iterator[Output]:
    """Rewrite `path`. Its complete grades wait in `path.resume` until a run ends, so a kill loses none."""
    if any(source.is_at(path) for source in sources):
        raise SetupError(f"{path} is also an input. Name another file after -o.")
    if path.exists() and not path.is_file():
        with _open(path) as device:
            yield Output(device)
        return
    waiting = path.with_name(path.name + ".resume")
    was_waiting = waiting.exists()
    with closing(_lock(waiting, path)) as earlier:
        try:
            _set_aside(path, earlier)
        except SetupError:
            if not was_waiting:
                waiting.unlink()
            raise
        (count,) = earlier.execute("SELECT count(*) FROM grades").fetchone()
        with _open(path) as stream:
            yield (output := Output(stream, earlier if count else None, count))
    # A run that graded nothing was a slip, such as a wrong --map, and must not cost the earlier grades.
    if output.has_graded or not count:
        waiting.unlink()


def _open(path: Path) -> BinaryIO:
    try:
        return path.open("wb")
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None


def _lock(waiting: Path, path: Path) -> sqlite3.Connection:
    """The lock lasts as long as the connection, and the system frees it after a kill."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        earlier = sqlite3.connect(waiting, timeout=0, check_same_thread=False)
        earlier.executescript("""
            PRAGMA locking_mode = EXCLUSIVE;
            BEGIN EXCLUSIVE;
            CREATE TABLE IF NOT EXISTS grades (fingerprint TEXT PRIMARY KEY, grade BLOB NOT NULL);
            PRAGMA user_version = 1;
            COMMIT;
        """)
    except (OSError, sqlite3.Error) as error:
        if "locked" in str(error):
            raise SetupError(f"Another run is writing {path}. Wait for it, or name another file.") from None
        raise SetupError(f"Cannot write {waiting}: {error}.") from None
    return earlier


def _set_aside(path: Path, earlier: sqlite3.Connection) -> None:
    if path.exists():
        with earlier:
            earlier.executemany("INSERT OR REPLACE INTO grades VALUES (?, ?)", _complete_grades(path))


def _complete_grades(path: Path) -> Iterator[tuple[str | None, bytes]]:
    ours = False
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            line = line.removeprefix(b"\xef\xbb\xbf").strip(b" \t\r\n\0")
            try:
                grade = Grade.model_validate_json(line)
            except ValidationError as error:
                if error.errors()[0]["type"] == "json_invalid" and (
                    ours or _GRADE_START.startswith(line[:10])
                ):
                    continue  # Blank, or torn by a kill.
                raise SetupError(
                    f"Line {number} of {path} is not a grade that this sgieval can read, so the file is left "
                    "as it is. Name another file after -o, or delete this one."
                ) from None
            ours = True
            if grade.status in ("graded", "partial") and "incomplete" not in grade.flags:
                yield grade.provenance.fingerprint, line
