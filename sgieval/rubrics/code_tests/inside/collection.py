"""What counts as a test: a top-level statement that checks something, a test function, or a test method."""

import ast
import inspect
import itertools
import tempfile
import unittest
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

Test = tuple[str, Callable[[], object]]

_CHECKING = ("assert", "raises", "fail", "exit")
_LAUNCHERS = ("unittest.main", "pytest.main")


class Unsupported(BaseException):
    """The tests use something that this runner lacks."""


def top_level(tree: ast.Module) -> Iterator[ast.stmt]:
    """The statements that running the file would run, less the one that hands over to a test runner."""
    for statement in tree.body:
        is_guard = isinstance(statement, ast.If) and "'__main__'" in ast.dump(statement.test)
        for each in statement.body if is_guard else [statement]:  # type: ignore[attr-defined]
            calls = (ast.unparse(node.func) for node in ast.walk(each) if isinstance(node, ast.Call))
            if isinstance(each, ast.FunctionDef | ast.ClassDef) or not any(
                call in _LAUNCHERS for call in calls
            ):
                yield each


def checking_functions(tree: ast.Module) -> set[str]:
    """The tests' own functions that assert, directly or through one another."""
    names: set[str] = set()
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    while (
        found := {each.name for each in functions if any(checks(line, names) for line in each.body)} - names
    ):
        names |= found
    return names


def checks(statement: ast.stmt, checking: set[str]) -> bool:
    for node in ast.walk(statement):
        if isinstance(node, ast.Assert | ast.Raise):
            return True
        if isinstance(node, ast.Call):
            name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
            if name in checking or name.startswith(_CHECKING):
                return True
    return False


def is_skip(error: BaseException) -> bool:
    """The tests' own decision to leave a test out. The submission's errors never count as one."""
    is_signal = isinstance(error, unittest.SkipTest) or type(error).__name__ in ("Skipped", "XFailed")
    return is_signal and not hasattr(error, "remote_trace")


def collect(name: str, value: Any, namespace: dict[str, Any]) -> Iterator[Test]:
    if isinstance(value, type) and issubclass(value, unittest.TestCase):
        for method in unittest.TestLoader().getTestCaseNames(value):
            if not getattr(getattr(value, method), "__unittest_expecting_failure__", False):
                yield f"{name}.{method}", partial(_run_case, value, method)
    elif isinstance(value, type) and name.startswith("Test"):
        for method in dict.fromkeys(each for owner in reversed(value.__mro__) for each in vars(owner)):
            if method.startswith("test") and callable(function := getattr(value, method)):
                for label, given in _cases(function, value):
                    yield f"{name}.{method}{label}", partial(_run_method, value, method, given, namespace)
    elif inspect.isfunction(value) and name.startswith("test"):
        for label, given in _cases(value):
            yield f"{name}{label}", partial(_run_function, value, given, namespace)


def _cases(function: Any, owner: type | None = None) -> Iterator[tuple[str, dict[str, Any]]]:
    """The arguments of each run, from pytest's marks."""
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise Unsupported(f"{function.__name__} is async or a generator, so calling it would check nothing")
    marks = [*getattr(function, "pytestmark", ()), *getattr(owner, "pytestmark", ())]
    axes = [list(_rows(mark)) for mark in marks if mark.name == "parametrize"]
    for number, choice in enumerate(() if _is_left_out(marks) else itertools.product(*axes), 1):
        yield (
            f"[{number}]" if axes else "",
            {name: value for given in choice for name, value in given.items()},
        )


def _rows(mark: Any) -> Iterator[dict[str, Any]]:
    names, rows = [
        *mark.args,
        *(mark.kwargs[key] for key in ("argnames", "argvalues") if key in mark.kwargs),
    ][:2]
    is_single = isinstance(names, str) and "," not in names
    names = names.replace(",", " ").split() if isinstance(names, str) else names
    for row in rows:
        if type(row).__name__ != "ParameterSet":
            yield dict(zip(names, [row] if is_single else row, strict=True))
        elif not _is_left_out(row.marks):
            yield dict(zip(names, row.values, strict=True))


def _is_left_out(marks: Any) -> bool:
    return any(mark.name in ("skip", "xfail") or (mark.name == "skipif" and mark.args[0]) for mark in marks)


def _run_case(kind: type[unittest.TestCase], method: str) -> None:
    kind.setUpClass()
    kind(method).debug()
    kind.tearDownClass()


def _run_method(kind: type, method: str, given: dict[str, Any], namespace: dict[str, Any]) -> None:
    instance = kind()
    for name, argument in (("setup_class", kind), ("setup_method", getattr(instance, method))):
        if setup := getattr(kind if argument is kind else instance, name, None):
            setup(*[argument] * len(inspect.signature(setup).parameters))
    members = {name: getattr(kind, name) for name in dir(kind)}
    fixtures = {name: _Bound(each, instance) for name, each in members.items() if _marker_of(each)}
    _run_function(getattr(instance, method), given, {**namespace, **fixtures})


class _Bound:
    """A class's fixture, bound to the instance under test."""

    def __init__(self, fixture: Any, instance: object) -> None:
        self._fixture_function_marker = _marker_of(fixture)
        self.__wrapped__ = inspect.unwrap(fixture).__get__(instance)


def _marker_of(value: Any) -> Any:
    """What pytest knows of a fixture. Its name changed in pytest 8.4."""
    own = getattr(value, "__dict__", {}) if type(value).__name__ != "Remote" else {}
    return own.get("_fixture_function_marker") or own.get("_pytestfixturefunction")


def _run_function(function: Callable[..., object], given: dict[str, Any], namespace: dict[str, Any]) -> None:
    with ExitStack() as cleanup:
        known = dict(given)
        for name, value in list(namespace.items()):
            if getattr(_marker_of(value), "autouse", False):
                _provide(name, known, namespace, cleanup)
        _call(function, known, namespace, cleanup)


def _call(function: Any, known: dict[str, Any], namespace: dict[str, Any], cleanup: ExitStack) -> Any:
    parameters = inspect.signature(function).parameters
    wanted = [name for name, each in parameters.items() if name in known or each.default is each.empty]
    return function(**{name: _provide(name, known, namespace, cleanup) for name in wanted})


def _provide(name: str, known: dict[str, Any], namespace: dict[str, Any], cleanup: ExitStack) -> Any:
    if name in known:
        return known[name]
    if _marker_of(namespace.get(name)):
        fixture = namespace[name].__wrapped__
        known[name] = _call(fixture, known, namespace, cleanup)
        if inspect.isgeneratorfunction(fixture):
            cleanup.callback(next, known[name], None)
            known[name] = next(known[name])
    elif name == "tmp_path":
        known[name] = Path(tempfile.mkdtemp())
    else:
        raise Unsupported(f"the fixture {name!r} is not available")
    return known[name]
