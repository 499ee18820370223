"""Running a test: its setup, and then the program, in one new folder."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass

from sgieval.errors import InvalidSubmission, Outage
from sgieval.rubrics.dry_experiment.needs import needed_imports
from sgieval.rubrics.source.code import parse
from sgieval.rubrics.source.running import missing_package, traceback_of
from sgieval.tools.sandbox.jobs import Execution, Job, Script
from sgieval.tools.sandbox.pool import Session

SETUP, PROGRAM, DATA_FOLDER = "data_en.py", "main.py", "data/"
"""Upstream's names. A program may import its setup."""

_SETUP_SECONDS = 600
_IMPORT_ERROR = re.compile(r"(?m)^(?:ModuleNotFound|Import)Error: (.*)")


@dataclass(frozen=True, kw_only=True)
class Runner:
    session: Session
    task: ast.Module
    files: Mapping[str, bytes]
    seconds: float

    async def run(self, program: str, setup: str, number: int) -> Execution:
        files = {DATA_FOLDER: b"", **self.files, SETUP: setup.encode(), PROGRAM: program.encode()}
        steps = [Script(SETUP, _SETUP_SECONDS)] * bool(setup.strip()) + [Script(PROGRAM, self.seconds)]
        executions = await self.session.run(Job(files=files, steps=steps))
        last = executions[-1]
        if len(executions) < len(steps) and last.limit != "tampering":
            raise self._setup_failure(last, number)
        if not last.succeeded and _IMPORT_ERROR.search(last.stderr):
            await self._check_imports(setup, last.stderr)
        return last

    async def _check_imports(self, setup: str, stderr: str) -> None:
        """Try the task's own imports without the answer, which could have faked the error to go unscored."""
        own = {SETUP[:-3], *(name.partition("/")[0].removesuffix(".py") for name in self.files)}
        trees = [self.task, *filter(None, [parse(setup)])]
        suspects = {line for tree in trees for line, word in needed_imports(tree, own) if word in stderr}
        if suspects:
            files = {PROGRAM: "\n".join(sorted(suspects)).encode()}
            (probe,) = await self.session.run(Job(files=files, steps=[Script(PROGRAM, _SETUP_SECONDS)]))
            if complaint := _complaint(probe):
                raise missing_package(complaint, self.session.backend)

    def _setup_failure(self, execution: Execution, number: int) -> Exception:
        if complaint := _complaint(execution):
            return missing_package(complaint, self.session.backend)
        if execution.limit:
            message = f"The setup of test {number + 1} {execution.ending}. See the SGIEVAL_SANDBOX_ settings."
            return Outage("sandbox_limit", message, retryable=False)
        last_line = traceback_of(execution).rpartition("\n")[2]
        return InvalidSubmission(f"reference.tests.{number}.setup", f"{execution.ending}: {last_line}")


def _complaint(execution: Execution) -> str | None:
    """The message of the ImportError that ended a script, less the path in brackets."""
    found = _IMPORT_ERROR.findall(traceback_of(execution)) if execution.returncode == 1 else []
    return found[-1].partition(" (")[0] if found else None
