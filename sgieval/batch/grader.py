"""What a run over files needs of a Grader, beyond its public methods."""

import os
from concurrent.futures import Future

from sgieval.errors import InvalidSubmission, Outage
from sgieval.judge import loop
from sgieval.judge.grader import Grader, _Measured
from sgieval.judge.grades import VERSION
from sgieval.judge.prompts import write_brief
from sgieval.judge.spending import Account, cost_of
from sgieval.rubrics.intake import to_submission
from sgieval.schemas import Grade, Provenance, Usage

_TYPICAL_VERDICT_TOKENS = 200


class BatchGrader(Grader):
    @property
    def window(self) -> int:
        """How many rows to have under way."""
        return self._window

    @property
    def has_judge(self) -> bool:
        return bool(self._endpoints)

    def start(self, row: object) -> Grade | Future[Grade]:
        """Measure in the caller's thread, and leave any running and judging under way."""
        measured = self._measure(row)
        return measured if isinstance(measured, Grade) else loop.submit(self._finish(measured))

    def estimate(self, row: object) -> Grade:
        """The Grade that rules alone give, with the usage that judging would add."""
        measured = self._measure_or_fail(row)
        if isinstance(measured, Grade):
            return measured
        if not isinstance(measured, _Measured):
            note = "Code is not run in a dry run, so any judge calls that its output needs are not counted"
            provenance = Provenance(version=VERSION, notes=[note])
            return Grade(rubric=measured.rubric.name, status="partial", provenance=provenance)
        account = Account()
        for inquiry in measured.measurement.inquiries:
            sent, returned = write_brief(inquiry).estimated_tokens, _TYPICAL_VERDICT_TOKENS
            costs = [cost_of(endpoint, self._settings.prices, sent, returned) for endpoint in self._endpoints]
            for cost in costs or [0]:
                account.usage += Usage(
                    model_calls=1, input_tokens=sent, output_tokens=returned, cost_usd=cost or 0
                )
            if None in costs:
                account.notes.add("A judge's price is unknown and counted as 0; set SGIEVAL_PRICES")
        return self._conclude(measured, None, [], account)

    def fingerprint(self, row: object) -> str | None:
        try:
            return self._fingerprint(to_submission(row))
        except (InvalidSubmission, Outage):
            return None

    def halted(self) -> Outage | None:
        """Why a judge is no longer being called, if one is not."""
        building = self._graphs.get(os.getpid())
        if building is None or not building.done():
            return None
        if error := building.exception():
            return error if isinstance(error, Outage) else None
        return building.result().halted
