"""A row as it waits in the store. This is part of the store's format."""

import json
from dataclasses import dataclass
from typing import Any, Self

from sgieval.batch.runner import located
from sgieval.errors import InvalidSubmission
from sgieval.json_text import not_json
from sgieval.judge import loop
from sgieval.judge.grades import failed
from sgieval.judge.pipeline import Pipeline
from sgieval.schemas import Failure, Grade


@dataclass(frozen=True)
class Queued:
    row: Any
    """Or the InvalidSubmission that stands for a row that could not be read."""
    line: int | None = None

    def pack(self) -> bytes:
        if isinstance(error := self.row, InvalidSubmission):
            return json.dumps({"line": self.line, "unreadable": [error.field, error.problem]}).encode()
        try:
            text = json.dumps({"line": self.line, "row": self.row}, ensure_ascii=False)
        except RecursionError as error:
            return Queued(not_json(error), self.line).pack()
        return text.encode(errors="backslashreplace")  # Half of an emoji becomes JSON's own escape.

    @classmethod
    def unpack(cls, stored: bytes) -> Self:
        try:
            fields = json.loads(stored)
        except RecursionError as error:
            return cls(not_json(error))
        return cls(
            fields["row"] if "row" in fields else InvalidSubmission(*fields["unreadable"]), fields["line"]
        )

    async def grade(self, pipeline: Pipeline) -> Grade:
        is_unreadable = isinstance(self.row, InvalidSubmission)
        grade = failed(None, self.row) if is_unreadable else await loop.arun(pipeline.grade(self.row))
        return located(grade, self.line) if self.line else grade

    def failed(self, code: str, message: str, *, retryable: bool) -> Grade:
        return failed(self.row, Failure(code=code, message=message, retryable=retryable))
