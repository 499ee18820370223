"""The tests' process. A test passes only if it ran to its end here, where no submitted code runs."""

import ast
import builtins
import importlib
import json
import linecache
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any

from .channel import Gone
from .collection import Test, Unsupported, checking_functions, checks, collect
from .remote import Submission, Uncrossable

_FILE = "tests.py"
_SOLUTION_MODULES = ("solution", "main", "submission", "answer", "candidate")
_ALIASES = {"np": "numpy", "pd": "pandas", "numpy": "numpy", "scipy": "scipy", "pytest": "pytest"}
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
        report(event="unusable", detail=f"they pass a {error}, which cannot be sent to another process")
    except Unsupported as error:
        report(event="unusable", detail=str(error))


class _Missing(BaseException):
    """A module that the tests import is not installed."""


class _Run:
    def __init__(self, secret: dict[str, Any], report: Callable[..., None]) -> None:
        self._secret, self._report = secret, report
        self._submission = Submission()
        self._namespace: dict[str, Any] = {"__name__": "tests"}
        self._broken: str | None = secret["broken"]
        """Why every remaining test fails, once the submission or the tests' preparation has."""
        self._count = 0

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
            self._report(event="ended", name=name, detail=detail)
            if self._submission.gone and not self._broken:
                self._report(event="lost")
                return

    def _bind(self, tree: ast.Module) -> None:
        """Give the tests the submission's names, but never in place of a built-in, a module or a helper."""
        entry, trusted = self._secret["entry_point"], ast.parse(self._secret["trusted"])
        for statement in trusted.body:
            if detail := self._attempt(partial(self._execute, statement, "prompt.py")):
                raise Unsupported(f"the prompt fails: {detail}")
        used = {node.id for root in (tree, trusted) for node in ast.walk(root) if isinstance(node, ast.Name)}
        dotted = {getattr(node.value, "id", "") for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        modules = dotted & {*sys.stdlib_module_names, *_ALIASES} - self._namespace.keys() - {entry}
        stored = {
            node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store
        }
        for name in modules - stored:
            self._attempt(partial(self._import, name))

        solution = ModuleType("solution")
        sys.modules.update(dict.fromkeys(_SOLUTION_MODULES, solution))
        imported = {node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
        attributes = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        protected = {*vars(builtins), *self._namespace} - {entry}

        def load() -> None:
            module, names = self._submission.ask("load")
            for name in {*names} & {*used, *imported, *attributes, entry}:
                if not name.startswith("__"):
                    setattr(solution, name, getattr(module, name))
            self._namespace.update(
                {name: getattr(solution, name) for name in {*names} & {*used, entry} - protected}
            )
            solution.__all__ = []  # type: ignore[attr-defined]  # So that `import *` replaces nothing either.
            if entry and entry not in names:
                raise NameError(f"the submission does not define {entry}")

        if not self._broken:
            self._report(event="preparing")
            if detail := self._attempt(load):
                self._broken = f"The code did not load. {detail}"

    def _tests(self, tree: ast.Module) -> Iterator[Test]:
        checking, entry = checking_functions(tree), self._secret["entry_point"]
        called = set()
        for statement in tree.body:
            if isinstance(statement, ast.If) and "__name__" in ast.dump(statement.test):
                called_here = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
                if any(name.startswith("test") for name in called_here) or not checks(statement, checking):
                    continue  # It only starts the tests that are collected below.
                statement.test = ast.copy_location(ast.Constant(True), statement.test)
            run = partial(self._execute, statement, _FILE)
            if not isinstance(statement, ast.FunctionDef | ast.ClassDef) and checks(statement, checking):
                called |= {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
                yield f"line {statement.lineno}", run
            else:
                self._report(event="preparing")
                if (detail := self._attempt(run)) and not self._broken:
                    self._broken = f"The code failed before this test. {detail}"
                if (
                    detail
                    and isinstance(statement, ast.FunctionDef | ast.ClassDef)
                    and statement.name.lower()[:4] == "test"
                ):
                    yield statement.name, run
        for name, value in list(self._namespace.items()):
            if (
                name not in called
                and type(value).__name__ != "Remote"
                and getattr(value, "__module__", "") == "tests"
            ):
                yield from collect(name, value, self._namespace)
        if "check" in checking - called:
            if not entry:
                raise Unsupported("they define check(candidate), so entry_point is needed")
            yield "check", lambda: self._namespace["check"](self._namespace[entry])

    def _import(self, name: str) -> None:
        self._namespace[name] = importlib.import_module(_ALIASES.get(name, name))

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
        try:
            action()
        except (Uncrossable, Unsupported):
            raise
        except BaseException as error:
            if isinstance(error, ModuleNotFoundError) and not hasattr(error, "remote_trace"):
                raise _Missing(error.name) from None
            if not isinstance(error, Gone):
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
