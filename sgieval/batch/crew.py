"""Further processes that settle a file's rows by rule, since one Python process uses one core."""

import gc
import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from sgieval.settings import Settings

T = TypeVar("T")

OBJECTS_PER_COLLECTION = 50_000
"""At Python's default of 700, up to a fifth of a run goes on searching live objects for garbage."""
_CHUNK_ROWS = 64


class Crew:
    """It only ever saves work: a row that it does not settle, for whatever cause, is left to the caller.

    A member ends when its connection closes, so none outlives a killed run.
    """

    def __init__(self, settings: "Settings") -> None:
        context = multiprocessing.get_context("spawn")  # A fork would copy locks that other threads hold.
        self._members: list[Connection] = []
        with suppress(OSError):
            for _ in range(settings.processes - 1):
                ours, theirs = context.Pipe()
                with theirs:
                    context.Process(target=_serve, args=[theirs], daemon=True).start()
                ours.send(settings.model_copy(update={"cache": False, "redis_url": None}))
                self._members.append(ours)

    @property
    def is_ready(self) -> bool:
        return bool(self._members) and all(member.poll() for member in self._members)

    def settle(
        self, rows: Iterator[tuple[object, T]], here: Callable[[object], object]
    ) -> Iterator[tuple[object, T]]:
        """The rows in order, each with its tag, and with its Grade in its place where rules give one.

        `here` does the same for one row. It is given rows while the members are busy.
        """
        from sgieval.schemas import Grade

        def hand_over(member: Connection) -> None:
            if chunk := list(islice(rows, _CHUNK_ROWS)):
                try:
                    member.send([None if isinstance(row, Grade) else row for row, _ in chunk])
                except (OSError, RecursionError):
                    under_way.append((member, chunk, False))
                else:
                    under_way.append((member, chunk, True))

        def work_beside(member: Connection) -> list[tuple[object, T]]:
            done: list[tuple[object, T]] = []
            while len(done) < 2 * _CHUNK_ROWS and not member.poll() and (taken := next(rows, None)):
                done.append((taken[0] if isinstance(taken[0], Grade) else here(taken[0]), taken[1]))
            return done

        under_way: deque[tuple[Connection | None, list[tuple[object, T]], bool]] = deque()
        for each in self._members:
            _receive(each)
            hand_over(each)
        while under_way:
            member, chunk, was_sent = under_way.popleft()
            grades = {}
            if member:
                if was_sent:
                    under_way.append((None, work_beside(member), False))
                    grades = _receive(member)
                hand_over(member)
            for place, (row, tag) in enumerate(chunk):
                yield Grade.model_validate_json(grades[place]) if place in grades else row, tag

    def close(self) -> None:
        for member in self._members:
            member.close()


def _receive(member: Connection) -> dict[int, str]:
    try:
        grades: dict[int, str] = member.recv()
    except (EOFError, OSError):
        return {}
    return grades


def _serve(caller: Connection) -> None:
    """It says that it is ready, and then answers each chunk with the Grades that it has, by place."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Before the slow imports. Ctrl-C is the caller's to report.
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    from sgieval.judge.pipeline import Pipeline

    with suppress(EOFError, OSError):
        pipeline = Pipeline(caller.recv())
        caller.send({})
        while True:
            grades = (None if row is None else pipeline.settle(row) for row in caller.recv())
            caller.send({place: grade.model_dump_json() for place, grade in enumerate(grades) if grade})
