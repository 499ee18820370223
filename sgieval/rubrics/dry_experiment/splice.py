"""The task's program with the answer's functions in place of its stubs, and all that they rely on."""

import ast
import copy
from collections.abc import Collection, Sequence

from sgieval.rubrics.dry_experiment.support import is_elided, is_future, one_import_each, support_of
from sgieval.rubrics.source.code import Function, defined_names, parse, used_names


def splice(task: ast.Module, stubs: Collection[str], blocks: Sequence[str]) -> str | None:
    """None if the answer defines none of the functions."""
    try:
        return _splice(copy.deepcopy(task), stubs, blocks)
    except RecursionError:  # Python runs expressions that are nested deeper than `ast` can rewrite.
        return _with_raw_code(copy.deepcopy(task), stubs, "\n".join(blocks))


def function_names(program: ast.Module) -> set[str]:
    return {function.name for function in _functions(program.body)}


def _splice(task: ast.Module, stubs: Collection[str], blocks: Sequence[str]) -> str | None:
    trees = [parse(block) for block in blocks]
    answer = [statement for tree in trees if tree for statement in one_import_each(tree.body)]
    written = {node.name: node for node in _functions(answer) if node.name in stubs and not is_elided(node)}
    # A block that does not parse here, or that assigns to a stub's name, goes in as it is.
    unwritten = set(stubs) - written.keys()
    raw = [
        block
        for block, tree in zip(blocks, trees, strict=True)
        if (_assigned(tree) & unwritten if tree else any(f"def {name}" in block for name in unwritten))
    ]
    if not written and not raw:
        return None

    support = support_of([*written.values()], answer, one_import_each(task.body))
    for stub in {function.name: function for function in _functions(task.body)}.values():
        if function := written.get(stub.name):
            stub.args, stub.body, stub.returns = function.args, function.body, function.returns
            stub.decorator_list = function.decorator_list or stub.decorator_list
    _insert(task.body, support, _places(task, stubs))
    return _with_raw_code(task, stubs, raw[-1]) if raw else ast.unparse(task)


def _assigned(tree: ast.Module) -> set[str]:
    return {name for each in tree.body if not isinstance(each, Function) for name in defined_names(each)}


def _with_raw_code(task: ast.Module, stubs: Collection[str], code: str) -> str:
    """The code after the stubs, for the sandbox's interpreter to run or to find fault with."""
    end = _places(task, stubs)[-1] + 1
    before, after = (ast.unparse(ast.Module(part, [])) for part in (task.body[:end], task.body[end:]))
    return f"{before}\n{code}\n{after}"


def _places(task: ast.Module, stubs: Collection[str]) -> list[int]:
    return [place for place, each in enumerate(task.body) if any(f.name in stubs for f in _functions([each]))]


def _functions(statements: Sequence[ast.stmt]) -> list[Function]:
    """Methods, and then top-level functions, so that by name the latter win."""
    members = [each for owner in statements if isinstance(owner, ast.ClassDef) for each in owner.body]
    return [node for node in (*members, *statements) if isinstance(node, Function)]


def _insert(body: list[ast.stmt], support: list[ast.stmt], stubs: list[int]) -> None:
    """Support goes before the first stub, unless it uses at once something that is not defined by then."""
    first, place = stubs[0], stubs[-1] + 1
    pending = {name for statement in body[first:] for name in defined_names(statement)}
    early, late = [], []
    for statement in support:
        at_once = statement.decorator_list if isinstance(statement, Function) else [statement]
        if waits_for := pending & {name for node in at_once for name in used_names(node)}:
            late.append(statement)
            pending |= defined_names(statement)
            place = max([place, *(at + 1 for at, each in enumerate(body) if defined_names(each) & waits_for)])
        else:
            early.append(statement)
    body[place:place] = late
    body[first:first] = [each for each in early if not is_future(each)]
    body[:0] = [each for each in early if is_future(each)]
