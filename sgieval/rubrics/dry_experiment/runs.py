"""Running a test: its setup, and then the program, in one new folder."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass

from sgieval.errors import InvalidSubmission, Outage
from sgieval.rubrics.source.running import missing_package, traceback_of
from sgieval.tools.sandbox.jobs import Execution, Job, Script
from sgieval.tools.sandbox.pool import Session

SETUP, PROGRAM, DATA_FOLDER = "data_en.py", "main.py", "data/"
"""Upstream's names. A program may import its setup."""

_SETUP_SECONDS = 600
_NO_MODULE = re.compile(
    r"ModuleNotFoundError: No module named '([\w.]+)'|Missing optional dependency '([\w.]+)'"
)


@dataclass(frozen=True, kw_only=True)
class Bench:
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
        if not last.succeeded and (module := _missing(last)) in self._imports():
            # The answer could have printed that itself, to be left out of the mean. So ask again without it.
            probe = Job(files={PROGRAM: f"import {module}".encode()}, steps=[Script(PROGRAM, _SETUP_SECONDS)])
            if module and module != SETUP[:-3] and _missing((await self.session.run(probe))[0]):
                raise missing_package(module, self.session.backend)
        return last

    def _imports(self) -> set[str]:
        """The modules that the task imports whatever happens. One in a `try` is optional."""
        optional = {
            id(node) for each in ast.walk(self.task) if isinstance(each, ast.Try) for node in ast.walk(each)
        }
        names = set()
        for node in ast.walk(self.task):
            if isinstance(node, ast.Import | ast.ImportFrom) and id(node) not in optional:
                names |= (
                    {node.module or ""} if isinstance(node, ast.ImportFrom) else {a.name for a in node.names}
                )
        attached = {name.partition("/")[0].removesuffix(".py") for name in self.files}
        dotted = (name.split(".") for name in names if name.partition(".")[0] not in attached)
        return {".".join(parts[: length + 1]) for parts in dotted for length in range(len(parts))}

    def _setup_failure(self, execution: Execution, number: int) -> Exception:
        if module := _missing(execution):
            return missing_package(module, self.session.backend)
        if execution.limit:
            message = f"The setup of test {number + 1} {execution.ending}. See the SGIEVAL_SANDBOX_ settings."
            return Outage("sandbox_limit", message, retryable=False)
        last_line = traceback_of(execution).rpartition("\n")[2]
        return InvalidSubmission(f"reference.tests.{number}.setup", f"{execution.ending}: {last_line}")


def _missing(execution: Execution) -> str | None:
    found = _NO_MODULE.search(execution.stderr.strip().rpartition("\n")[2])
    return found[1] or found[2] if found else None
