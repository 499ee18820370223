"""Running the tests to their end, starting again after each one that hangs or kills the submission."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sgieval.errors import InvalidSubmission, Outage
from sgieval.rubrics.source.running import missing_package, traceback_of
from sgieval.tools.sandbox.jobs import Execution, Job, Pair
from sgieval.tools.sandbox.pool import Session

SOLUTION = "solution.py"
MAX_RESTARTS = 10
"""After so many hangs or crashes, the remaining tests fail unrun, so that one row cannot take hours."""


@dataclass(frozen=True)
class Result:
    name: str
    failure: str | None
    skipped: bool = False


async def run_tests(
    session: Session, files: Mapping[str, bytes], checks: Mapping[str, Any], seconds: float
) -> list[Result]:
    results: list[Result] = []
    fatal: list[int] = []
    broken = None
    while True:
        secret = {**checks, "done": len(results), "fatal": fatal, "broken": broken}
        pair = Pair(
            package=f"{__package__}.inside",
            subject="subject",
            checker="checker",
            secret=secret,
            seconds=seconds,
        )
        (execution,) = await session.run(Job(files=files, steps=pair))
        reports = [json.loads(line) for line in execution.stdout.split("\n")[:-1]]
        results += [
            Result(each["name"], each["detail"], each["skipped"])
            for each in reports
            if each["event"] == "ended"
        ]
        last = reports[-1] if reports else {"event": "preparing"}
        if last["event"] == "missing":
            lack = missing_package(last["detail"], session.backend)
            advice = "If it is the response that the tests mean, import it as `solution`."
            raise Outage(lack.code, f"{lack} {advice}", retryable=False)
        if last["event"] == "unusable":
            raise InvalidSubmission("reference.tests", last["detail"])
        if last["event"] == "finished" and not any(each["event"] == "lost" for each in reports):
            return [result for result in results if not result.skipped]
        if broken:
            raise _own_failure(execution)
        if last["event"] == "started":
            results.append(Result(last["name"], f"The code {execution.ending}."))
        elif last["event"] != "finished":
            broken = f"The code {execution.ending} outside any test."
        fatal.append(len(results))
        if len(fatal) >= MAX_RESTARTS:
            broken = f"Not run, since the code had hung or crashed {MAX_RESTARTS} times."


def _own_failure(execution: Execution) -> Exception:
    """No submitted code ran, so the tests themselves are at fault."""
    message = f"With no submission loaded, the tests {execution.ending}. {traceback_of(execution)}".strip()
    return Outage("tests_failed", message, retryable=False)
