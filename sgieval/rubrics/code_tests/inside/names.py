"""The names that the tests see. The submission's never replace a built-in, a module or a helper."""

import ast
import builtins
import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .remote import Submission

SOLUTION_MODULES = ("solution", "main", "submission", "answer", "candidate")

# Benchmarks' tests often use these without importing them, counting on the solution to have done so.
_ASSUMED = {
    **{name: name for name in "cmath collections functools heapq itertools json math numpy operator".split()},
    **{name: name for name in "os pytest random re scipy statistics string sys".split()},
    "np": "numpy",
    "pd": "pandas",
}


class AttachedModules:
    """An importer for attached modules. It never reads the folder, where the submission can rewrite them."""

    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = sources

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in self._sources else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self._sources[module.__name__], f"{module.__name__}.py", "exec"), vars(module))


def names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def import_assumed_modules(tests: ast.Module, namespace: dict[str, Any], entry: str | None) -> None:
    dotted = {getattr(node.value, "id", "") for node in ast.walk(tests) if isinstance(node, ast.Attribute)}
    stored = {
        node.id for node in ast.walk(tests) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store
    }
    for name in dotted & _ASSUMED.keys() - namespace.keys() - stored - {entry}:
        namespace[name] = importlib.import_module(_ASSUMED[name])


def solution_stand_in() -> ModuleType:
    solution = ModuleType("solution")
    vars(solution)["__all__"] = []  # So that `import *` replaces nothing either.
    sys.modules.update(dict.fromkeys(SOLUTION_MODULES, solution))
    return solution


def load(
    submission: Submission, solution: ModuleType, used: set[str], namespace: dict[str, Any], entry: str | None
) -> None:
    module, names = submission.ask("load")
    vars(solution)["__getattr__"] = lambda name: getattr(module, name)
    protected = {*vars(builtins), *namespace} - {entry}
    namespace.update({name: getattr(module, name) for name in {*names} & {*used, entry} - protected})
    if entry and entry not in names:
        raise NameError(f"the submission does not define {entry}")
