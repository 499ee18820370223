"""What a run over files, or a service, needs of a Grader, beyond its public methods."""

from collections.abc import Iterator
from concurrent.futures import Future
from functools import cached_property

from sgieval.batch.output import Output
from sgieval.errors import InvalidSubmission, Outage
from sgieval.judge import loop
from sgieval.judge.docket import Allowance, questions_of
from sgieval.judge.grader import Grader
from sgieval.judge.grades import VERSION
from sgieval.judge.prompts import write_brief
from sgieval.judge.spending import cost_of
from sgieval.rubrics.catalog import Catalog
from sgieval.rubrics.intake import to_submission
from sgieval.rubrics.rubric import Measurement
from sgieval.schemas import Grade, Provenance, Usage
from sgieval.tools.memo import digest

_TYPICAL_VERDICT_TOKENS = 200


class BatchGrader(Grader):
    @property
    def window(self) -> int:
        return self._window

    @property
    def catalog(self) -> Catalog:
        return self._catalog

    @property
    def has_judge(self) -> bool:
        return bool(self._endpoints)

    @cached_property
    def identity(self) -> str:
        """What decides whether rules settle a submission, and how."""
        rubrics = [(name, self._catalog.find(name).version) for name in self._catalog.names()]
        judges = [endpoint.identity for endpoint in self._endpoints]
        return digest([judges, bool(self._settings.search), rubrics])[:12]

    def settle(self, row: object) -> Grade | None:
        """The Grade, if it takes no tool and no judge."""
        measured = self._measure(row)
        return measured if isinstance(measured, Grade) else None

    def start_all(
        self, rows: Iterator[object], output: Output | None
    ) -> Iterator[tuple[Grade | Future[Grade], bool]]:
        for row in rows:
            if isinstance(row, Grade):
                yield row, False
            elif output is None:
                yield self._estimate(row), False
            elif output.earlier and (kept := output.kept(self.fingerprint(row))):
                yield kept, True
            else:
                yield self.start(row), False

    def abandon(self) -> None:
        """Its calls end with the process."""

    def start(self, row: object) -> Grade | Future[Grade]:
        """Measure in the caller's thread, and leave any running and judging under way."""
        measured = self._measure(row)
        return measured if isinstance(measured, Grade) else loop.submit(self._finish(measured))

    def _estimate(self, row: object) -> Grade:
        """The Grade that rules alone give, with the usage that judging would add."""
        progress = self._begin(row)
        if isinstance(progress, Grade):
            return progress
        account, step = progress.account, progress.step
        inquiries = step.inquiries if isinstance(step, Measurement) else step.foreseen
        for question in (question for inquiry in inquiries for question in questions_of(inquiry)):
            sent, returned = write_brief(question.inquiry).estimated_tokens, _TYPICAL_VERDICT_TOKENS
            costs = [cost_of(endpoint, self._settings.prices, sent, returned) for endpoint in self._endpoints]
            for cost in costs or [0]:
                account.usage += Usage(
                    model_calls=1, input_tokens=sent, output_tokens=returned, cost_usd=cost or 0
                )
            if None in costs:
                account.notes.add("A judge's price is unknown and counted as 0; set SGIEVAL_PRICES")
        if any(inquiry.tools for inquiry in inquiries):
            most = Allowance.of(self._settings, progress.case.params)
            account.notes.add(
                f"A criterion with tools is counted as one call, and can take {most.steps} more, "
                f"up to about {most.tokens:,} tokens in all"
            )
        if inquiries and progress.case.params.panel:
            account.notes.add("The panel's calls are not counted")
        if isinstance(step, Measurement):
            return self._conclude(progress, step)
        note = (
            "Code and embeddings are not run in a dry run, so the judge calls that they lead to are a guess"
        )
        provenance = Provenance(version=VERSION, notes=sorted({note, *account.notes}))
        return Grade(
            rubric=progress.rubric.name, status="partial", usage=account.usage, provenance=provenance
        )

    def fingerprint(self, row: object) -> str | None:
        try:
            submission = to_submission(row)
            return self._fingerprint(submission, self._catalog.find(submission.rubric))
        except (InvalidSubmission, Outage):
            return None

    def halted(self) -> Outage | None:
        building = self._process.graph.task
        if building is None or not building.done():
            return None
        if error := building.exception():
            return error if isinstance(error, Outage) else None
        return building.result().halted

    def lift_halts(self, *, older_than: float) -> None:
        """Try again the judges that halted at least so many seconds ago."""
        building = self._process.graph.task
        if building and building.done() and not building.exception():
            building.result().lift_halts(older_than)
