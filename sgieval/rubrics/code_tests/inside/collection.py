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

_CHECKING = ("assert", "raises", "fail")


class Unsupported(BaseException):
    """The tests use something that this runner lacks."""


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


def collect(name: str, value: Any, namespace: dict[str, Any]) -> Iterator[Test]:
    if isinstance(value, type) and issubclass(value, unittest.TestCase):
        for method in unittest.TestLoader().getTestCaseNames(value):
            if not getattr(getattr(value, method), "__unittest_skip__", False):
                yield f"{name}.{method}", partial(_run_case, value, method)
    elif isinstance(value, type) and name.startswith("Test"):
        for method, function in vars(value).items():
            if method.startswith("test") and inspect.isfunction(function):
                for label, given in _cases(function):
                    yield f"{name}.{method}{label}", partial(_run_method, value, method, given, namespace)
    elif inspect.isfunction(value) and name.startswith("test"):
        for label, given in _cases(value):
            yield f"{name}{label}", partial(_run_function, value, given, namespace)


def _cases(function: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """The arguments of each run, from pytest's marks."""
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise Unsupported(f"{function.__name__} is async or a generator, so calling it would check nothing")
    axes = []
    for mark in getattr(function, "pytestmark", ()):
        if mark.name in ("skip", "xfail") or (mark.name == "skipif" and mark.args[0]):
            return
        if mark.name == "parametrize":
            names, rows = [
                *mark.args,
                *(mark.kwargs[key] for key in ("argnames", "argvalues") if key in mark.kwargs),
            ][:2]
            is_single = isinstance(names, str) and "," not in names
            names = names.replace(",", " ").split() if isinstance(names, str) else names
            rows = (
                row.values if type(row).__name__ == "ParameterSet" else [row] if is_single else row
                for row in rows
            )
            axes.append([dict(zip(names, row, strict=True)) for row in rows])
    for number, choice in enumerate(itertools.product(*axes), 1):
        yield (
            f"[{number}]" if axes else "",
            {name: value for given in choice for name, value in given.items()},
        )


def _run_case(kind: type[unittest.TestCase], method: str) -> None:
    kind.setUpClass()
    kind(method).debug()
    kind.tearDownClass()


def _run_method(kind: type, method: str, given: dict[str, Any], namespace: dict[str, Any]) -> None:
    instance = kind()
    if setup := getattr(instance, "setup_method", None):
        setup(*[getattr(instance, method)] * len(inspect.signature(setup).parameters))
    _run_function(getattr(instance, method), given, namespace)


def _run_function(function: Callable[..., object], given: dict[str, Any], namespace: dict[str, Any]) -> None:
    with ExitStack() as cleanup:
        _call_with_fixtures(function, dict(given), namespace, cleanup)


def _call_with_fixtures(
    function: Any, known: dict[str, Any], namespace: dict[str, Any], cleanup: ExitStack
) -> Any:
    parameters = inspect.signature(function).parameters
    wanted = [name for name, each in parameters.items() if name in known or each.default is each.empty]
    for name in wanted:
        if name in known:
            continue
        if fixture := getattr(namespace.get(name), "__wrapped__", None):
            known[name] = _call_with_fixtures(fixture, known, namespace, cleanup)
            if inspect.isgeneratorfunction(fixture):
                cleanup.callback(next, known[name], None)
                known[name] = next(known[name])
        elif name == "tmp_path":
            known[name] = Path(tempfile.mkdtemp())
        else:
            raise Unsupported(f"the fixture {name!r} is not available")
    return function(**{name: known[name] for name in wanted})
