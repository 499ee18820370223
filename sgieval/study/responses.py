"""Stage 3, first half: a response from each model to each question, kept as soon as it comes."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from sgieval.batch.cells import by_field
from sgieval.batch.keyed import identified_rows
from sgieval.batch.sources import Source
from sgieval.errors import InvalidSubmission, Outage, SetupError
from sgieval.json_text import as_json
from sgieval.judge.juror import Juror
from sgieval.judge.spending import Account
from sgieval.rubrics.images import images_of
from sgieval.rubrics.rows.intake import COLUMNS, to_submission
from sgieval.rubrics.rubric import Case
from sgieval.rubrics.source.running import attached_files
from sgieval.rubrics.validation import validate
from sgieval.schemas import Failure, Text, TraceStep, Usage
from sgieval.study.bank import Bank
from sgieval.study.folder import write_whole
from sgieval.study.posing import pose
from sgieval.study.staff import Staff
from sgieval.study.subjects import Attempt, Subject
from sgieval.tools.memo import digest

Key = tuple[str, str]
"""A question's id and a model's name."""


class Response(BaseModel):
    format: Literal[1] = 1
    id: Text
    model: Text
    response: Text | None = None
    finish_reason: str | None = None
    logged: dict[str, Any] = {}
    error: Failure | None = None
    prompt: str | None = None
    asked: str | None = None
    """A hash of the prompt, its attachments and the model's address. If that changes, it is asked again."""
    max_tokens: int | None = None
    trace: list[TraceStep] = []
    usage: Usage = Usage()

    @property
    def failure(self) -> Failure | None:
        """A response that a person has filled in stands, even beside an error."""
        return self.error if self.response is None else None


class Responses:
    """The file of a study's responses. A later line for the same question and model replaces an earlier."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.kept: dict[Key, Response] = {}
        rows = list(Source(path).rows(Response.model_fields)) if path.exists() else []
        is_torn = (
            bool(rows)
            and isinstance(rows[-1][1], InvalidSubmission)
            and not path.read_bytes().endswith((b"\n", b"}"))
        )
        for line, row, _ in rows[: -1 if is_torn else None]:
            try:
                if isinstance(row, InvalidSubmission):
                    raise row
                response = validate(Response, as_json(row, "it"))
            except InvalidSubmission as error:
                raise SetupError(f"{path}, line {line}: {error}. Mend that line, or delete it.") from None
            self.kept[response.id, response.model] = response

    def owed(
        self, ids: Sequence[str], subjects: Sequence[Subject], bank: Bank, max_tokens: int
    ) -> list[tuple[str, Subject]]:
        """What has no response yet, or only a failure, or one that was cut off at a lower limit."""
        owed = []
        for question_id in ids:
            rubric, case = bank.case(question_id)
            prompt = pose(rubric.name, case)
            for subject in subjects:
                kept = self.kept.get((question_id, subject.name))
                if (
                    kept is None
                    or kept.failure
                    or kept.asked not in (None, _asked(prompt, case, subject))
                    or (kept.finish_reason == "length" and (kept.max_tokens or max_tokens) < max_tokens)
                ):
                    owed.append((question_id, subject))
        return owed

    async def gather(
        self,
        owed: Sequence[tuple[str, Subject]],
        bank: Bank,
        staff: Staff,
        max_tokens: int,
        tick: Callable[[], None],
    ) -> None:
        graph, waiting = await staff.graph(), iter(owed)
        seats = {
            subject.name: list(map(graph.under_test, subject.seats)) for subject in {each for _, each in owed}
        }
        self._rewrite()
        with self._path.open("a", encoding="utf-8") as file:

            async def work() -> None:
                for question_id, subject in waiting:
                    response = await _predict(
                        question_id, subject, seats[subject.name], bank, staff, max_tokens
                    )
                    if earlier := self.kept.get((question_id, subject.name)):
                        response.usage += earlier.usage
                    self.kept[question_id, subject.name] = response
                    print(_line(response), end="", file=file, flush=True)
                    tick()

            await asyncio.gather(*(work() for _ in range(staff.settings.concurrency)))
        self._rewrite()

    def _rewrite(self) -> None:
        write_whole(self._path, "".join(_line(response) for _, response in sorted(self.kept.items())))


def _asked(prompt: str, case: Case[Any, Any], subject: Subject) -> str:
    attachments = [(each.name, each.data) for each in case.submission.attachments]
    return digest([prompt, attachments, subject.endpoint.name])[:16]


def _line(response: Response) -> str:
    return response.model_dump_json(exclude=set() if response.error else {"error"}) + "\n"


async def _predict(
    question_id: str, subject: Subject, seats: Sequence[Juror], bank: Bank, staff: Staff, max_tokens: int
) -> Response:
    (rubric, case), account = bank.case(question_id), Account()
    prompt = pose(rubric.name, case)
    asked = _asked(prompt, case, subject)
    response = Response(id=question_id, model=subject.name, prompt=prompt, asked=asked, max_tokens=max_tokens)
    attempt = None
    try:
        files = attached_files(case.submission, set()) if subject.mode != "plain" else {}
        attempt = Attempt(
            mode=subject.mode,
            seats=seats,
            question=prompt,
            images=images_of(case.submission),
            kits=staff.kits(has_files=bool(files)),
            docket=staff.docket(account, case.params, files),
            max_tokens=max_tokens,
        )
        turn = await attempt.answer()
        response.response, response.finish_reason = turn.text, "length" if turn.cut_off else None
    except (Outage, InvalidSubmission) as error:
        response.error = Failure.of(error)
    response.trace, response.usage = attempt.trace if attempt else [], account.usage
    return response


def _failure(cell: object) -> Failure | None:
    message = cell.get("message") or cell if isinstance(cell, dict) else cell
    return (
        Failure(code="model_failed", message=f"The call failed: {message!s:.300}", retryable=False)
        if cell
        else None
    )


def given_responses(names: Sequence[str], bank: Bank) -> Iterator[Response]:
    """Those in files, which are read as `sgieval grade --references` reads them."""
    for source in map(Source.named, names):
        for line, row, _ in identified_rows(source, COLUMNS):
            try:
                if not isinstance(row, dict):
                    raise (
                        row
                        if isinstance(row, InvalidSubmission)
                        else InvalidSubmission(None, "it is not an object")
                    )
                question_id = bank.references.find(row).id
                submission = to_submission(bank.fields(question_id, row))
            except (InvalidSubmission, Outage) as error:
                raise SetupError(f"--responses: {source}, line {line}: {error}.") from None
            named = by_field(row, {})
            metadata = named.get("metadata") if isinstance(named.get("metadata"), dict) else {}
            yield Response(
                id=question_id,
                model=str(named.get("model") or (metadata or {}).get("model") or source.model),
                response=submission.response,
                finish_reason=submission.finish_reason,
                logged=submission.logged,
                error=_failure(named.get("error")),
            )
