"""The tests' process. A test passes only if it ran to its end here, where no submitted code runs."""

import ast
import json
import linecache
import os
import sys
import traceback
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any

from . import names
from .channel import Gone
from .collection import Test, Unsupported, checking_functions, checks, collect, is_skip, top_level
from .remote import Submission, Uncrossable

_FILE = "tests.py"
_SKIPPED = "skipped"
_DETAIL_CHARS = 1500
_LEFT, _RIGHT = "@left", "@right"


def main(secret: dict[str, Any]) -> None:
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # What the tests print is not a report.

    def report(**fields: object) -> None:
        print(json.dumps(fields), file=reports)

    try:
        _Run(secret, report).run()
        report(event="finished")
    except _Missing as error:
        report(event="missing", detail=str(error))
    except Uncrossable as error:
        report(event="unusable", detail=f"they pass a value that cannot be sent to another process: {error}")
    except Unsupported as error:
        report(event="unusable", detail=str(error))


class _Missing(BaseException):
    """Something that the tests import is not installed."""


class _Run:
    def __init__(self, secret: dict[str, Any], report: Callable[..., None]) -> None:
        self._secret, self._report = secret, report
        self._submission = Submission(shares_random_state="seed" in secret["tests"])
        self._namespace: dict[str, Any] = {"__name__": "tests"}
        self._broken: str | None = secret["broken"]
        """Why every remaining test fails, once the submission or the tests' preparation has."""
        self._count = 0
        self._error: BaseException | None = None

    def run(self) -> None:
        source = self._secret["tests"]
        linecache.cache[_FILE] = (len(source), None, source.splitlines(keepends=True), _FILE)
        tree = ast.parse(source, _FILE)
        self._bind(tree)
        for name, test in self._tests(tree):
            self._count += 1
            if self._count <= self._secret["done"]:
                if name.startswith("line ") and self._count not in self._secret["fatal"] and not self._broken:
                    self._report(event="preparing")
                    self._attempt(test)  # Later statements may rely on what it did.
                continue
            self._report(event="started", name=name)
            detail = self._broken or self._attempt(test)
            self._report(event="ended", name=name, detail=detail, skipped=detail is _SKIPPED)
            if self._submission.gone and not self._broken:
                self._report(event="lost")
                return

    def _bind(self, tree: ast.Module) -> None:
        entry, trusted = self._secret["entry_point"], ast.parse(self._secret["trusted"])
        sys.meta_path.append(names.AttachedModules(self._secret["modules"]))
        for statement in trusted.body:
            if detail := self._attempt(partial(self._execute, statement, "prompt.py")):
                raise Unsupported(f"the prompt fails: {detail}")
        self._attempt(partial(names.import_assumed_modules, tree, self._namespace, entry))
        solution, used = names.solution_stand_in(), names.names_in(tree) | names.names_in(trusted)
        if not self._broken:
            self._report(event="preparing")
            if detail := self._attempt(
                partial(names.load, self._submission, solution, used, self._namespace, entry)
            ):
                self._broken = f"The code did not load. {detail}"

    def _tests(self, tree: ast.Module) -> Iterator[Test]:
        checking, entry = checking_functions(tree), self._secret["entry_point"]
        called, unreported = yield from self._statements(tree, checking)
        for test in self._defined(called):
            unreported = None
            yield test
        if "check" in checking - called:
            if not entry:
                raise Unsupported("they define check(candidate), so entry_point is needed")
            yield "check", lambda: self._namespace["check"](self._namespace[entry])
        elif unreported:
            yield unreported  # It failed after the last test, and would have failed a plain run of the file.

    def _statements(
        self, tree: ast.Module, checking: set[str]
    ) -> Generator[Test, None, tuple[set[str], Test | None]]:
        """Yields those that check and runs the rest. Returns the names they use, and any later failure."""
        called: set[str] = set()
        unreported: Test | None = None
        for statement in top_level(tree):
            run = partial(self._execute, statement, _FILE)
            is_definition = isinstance(statement, ast.FunctionDef | ast.ClassDef)
            if not is_definition and checks(statement, checking):
                called, unreported = called | names.names_in(statement), None
                yield f"line {statement.lineno}", run
            elif self._prepare(statement) and getattr(statement, "name", "").lower().startswith("test"):
                yield getattr(statement, "name", ""), run
            elif self._broken and self._error and not unreported and self._submission.was_called:
                unreported = f"line {statement.lineno}", run
        return called, unreported

    def _defined(self, called: set[str]) -> Iterator[Test]:
        """The test functions and classes that no statement has called."""
        for name, value in list(self._namespace.items()):
            is_own = type(value).__name__ != "Remote" and getattr(value, "__module__", "") == "tests"
            if is_own and name not in called:
                yield from collect(name, value, self._namespace)

    def _prepare(self, statement: ast.stmt) -> bool:
        """Run a statement that is not a test. True if it failed."""
        self._report(event="preparing")
        detail = self._attempt(partial(self._execute, statement, _FILE))
        if detail is _SKIPPED:
            raise Unsupported(f"they skip themselves: {self._error}")
        if detail and not self._broken:
            if not self._submission.was_called and self._is_own_fault():
                raise Unsupported(f"they fail before they use the submission: {detail}")
            self._broken = f"The code failed outside a test. {detail}"
        return bool(detail)

    def _is_own_fault(self) -> bool:
        """Only a file that was never attached is surely so. The submission could cause anything else."""
        error = self._error
        if not isinstance(error, FileNotFoundError) or hasattr(error, "remote_trace") or not error.filename:
            return False
        return os.path.relpath(error.filename) not in self._secret["attached"]

    def _execute(self, statement: ast.stmt, file: str) -> None:
        module = ast.fix_missing_locations(_Remembering().visit(ast.Module([statement], [])))
        self._namespace[_LEFT] = partial(self._remember, 0)
        self._namespace[_RIGHT] = partial(self._remember, 1)
        exec(compile(module, file, "exec", dont_inherit=True), self._namespace)

    def _remember(self, side: int, line: int, value: Any) -> Any:
        self._compared[side] = line, value
        return value

    def _attempt(self, action: Callable[[], object]) -> str | None:
        """None if it succeeded, and otherwise what went wrong."""
        self._compared: dict[int, tuple[int, Any]] = {}
        self._error = None
        try:
            action()
        except (Uncrossable, Unsupported):
            raise
        except BaseException as error:
            self._error = error
            is_ours = isinstance(error, ImportError) and not hasattr(error, "remote_trace")
            if is_ours and getattr(error, "name", None) not in (None, *names.SOLUTION_MODULES):
                raise _Missing(str(error).partition(" (")[0]) from None
            if is_skip(error):
                return _SKIPPED
            if not isinstance(error, Gone) and not (type(error) is SystemExit and not error.code):
                return self._explain(error)[-_DETAIL_CHARS:]
        # A test that catches everything must not pass because the submission has exited.
        return "The code ended its process." if self._submission.gone else None

    def _explain(self, error: BaseException) -> str:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == _FILE]
        place = f"{frames[-1].line}\n" if frames else ""
        if trace := getattr(error, "remote_trace", ""):
            return f"{place}{trace}".strip()
        values = [value for line, value in self._compared.values() if frames and line == frames[-1].lineno]
        sides = f"\nleft:  {values[0]!r:.400}\nright: {values[1]!r:.400}" if len(values) == 2 else ""
        return f"{place}{type(error).__name__}: {error}".removesuffix(": ") + sides


class _Remembering(ast.NodeTransformer):
    """Has `assert a == b` keep both sides, to show them if it fails."""

    def visit_Assert(self, node: ast.Assert) -> ast.Assert:
        test = node.test
        if isinstance(test, ast.Compare) and len(test.ops) == 1:
            test.left, test.comparators[0] = (
                ast.Call(ast.Name(name, ast.Load()), [ast.Constant(node.lineno), side], [])
                for name, side in ((_LEFT, test.left), (_RIGHT, test.comparators[0]))
            )
        return node
