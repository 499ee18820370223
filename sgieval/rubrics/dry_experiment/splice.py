"""The task's program with the answer's functions in place of its stubs, and all that they rely on."""

import ast
import copy
from collections.abc import Collection, Sequence

from sgieval.rubrics.source.code import defined_names, parse, used_names

Function = ast.FunctionDef | ast.AsyncFunctionDef

_RENAMED = "{}_of_the_answer"


def splice(task: ast.Module, stubs: Collection[str], blocks: Sequence[str]) -> str | None:
    """None if the answer defines none of the functions."""
    try:
        return _splice(copy.deepcopy(task), stubs, blocks)
    except RecursionError:  # Python runs expressions that are nested deeper than `ast` can rewrite.
        return _with_raw_code(copy.deepcopy(task), stubs, "\n".join(blocks))


def _splice(task: ast.Module, stubs: Collection[str], blocks: Sequence[str]) -> str | None:
    answer = [
        statement for block in blocks if (tree := parse(block)) for statement in _one_import_each(tree.body)
    ]
    written = {node.name: node for node in _functions(answer) if node.name in stubs and not _is_elided(node)}
    broken = [
        block for block in blocks if parse(block) is None and any(f"def {name}" in block for name in stubs)
    ]
    if not written and not broken:
        return None

    support = _support(answer, written, _one_import_each(task.body))
    for stub in _functions(task.body):
        if function := written.get(stub.name):
            stub.args, stub.body, stub.returns = function.args, function.body, function.returns
            stub.decorator_list = function.decorator_list or stub.decorator_list
    _insert(task.body, support, _places(task, stubs))
    return (
        _with_raw_code(task, stubs, broken[-1])
        if broken and written.keys() != set(stubs)
        else ast.unparse(task)
    )


def _with_raw_code(task: ast.Module, stubs: Collection[str], code: str) -> str:
    """The code as it is, after the stubs, for the sandbox's interpreter to run or to find fault with."""
    end = _places(task, stubs)[-1] + 1
    before, after = (ast.unparse(ast.Module(part, [])) for part in (task.body[:end], task.body[end:]))
    return f"{before}\n{code}\n{after}"


def _places(task: ast.Module, stubs: Collection[str]) -> list[int]:
    return [place for place, each in enumerate(task.body) if any(f.name in stubs for f in _functions([each]))]


def function_names(program: ast.Module) -> set[str]:
    return {function.name for function in _functions(program.body)}


def _functions(statements: Sequence[ast.stmt]) -> list[Function]:
    """Top-level functions, and methods."""
    members = [
        each for statement in statements if isinstance(statement, ast.ClassDef) for each in statement.body
    ]
    return [node for node in (*members, *statements) if isinstance(node, Function)]


def _is_elided(node: ast.stmt) -> bool:
    """A function that was only echoed, with `pass` or `...` for its body."""
    return isinstance(node, Function) and all(
        isinstance(line, ast.Pass) or (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))
        for line in node.body
    )


def _one_import_each(statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    single: list[ast.stmt] = []
    for statement in statements:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in statement.names:
                single.append(one := copy.copy(statement))
                one.names = [alias]
        else:
            single.append(statement)
    return single


def _support(answer: list[ast.stmt], written: dict[str, Function], task: list[ast.stmt]) -> list[ast.stmt]:
    """The answer's imports, helpers and constants that its functions use. Its demonstrations are left out."""
    echoed = {ast.dump(statement) for statement in task}
    last_definition = {each.name: each for each in answer if isinstance(each, Function | ast.ClassDef)}
    candidates = [
        each
        for each in answer
        if ast.dump(each) not in echoed
        and not _is_elided(each)
        and not any(function.name in written for function in _functions([each]))
        and last_definition.get(getattr(each, "name", ""), each) is each
        and "__name__" not in used_names(getattr(each, "test", ast.Pass()))
    ]
    providers: dict[str, list[ast.stmt]] = {}
    for statement in candidates:
        for name in defined_names(statement) | _changed_names(statement):
            providers.setdefault(name, []).append(statement)

    kept = {id(each) for each in providers.get("*", []) + [each for each in candidates if _is_future(each)]}
    wanted = [name for function in written.values() for name in _global_names(function)]
    while wanted:
        for statement in providers.pop(wanted.pop(), []):
            if id(statement) not in kept:
                kept.add(id(statement))
                wanted += _global_names(statement)
    support = [each for each in candidates if id(each) in kept]

    # The answer's `sqrt` or `R` must not replace the task's own.
    own = {name for each in support if not _is_plain_import(each) for name in defined_names(each)}
    clashes = (
        (own & {name for statement in task for name in defined_names(statement)}) - written.keys() - {"*"}
    )
    for node in (*support, *written.values()):
        _rename(node, clashes)
    return support


def _changed_names(statement: ast.stmt) -> set[str]:
    """What a statement fills in, as `TABLE[0] = 1` and `TABLE.append(1)` do."""
    if isinstance(statement, Function | ast.ClassDef):
        return set()
    changed: list[ast.expr] = []
    for node in ast.walk(statement):
        if isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store):
            changed.append(node.value)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            method = node.value.func
            if isinstance(method, ast.Attribute) and method.attr in (
                "append",
                "extend",
                "update",
                "add",
                "sort",
            ):
                changed.append(method.value)
    return {name for target in changed for name in used_names(target)}


def _global_names(node: ast.AST) -> set[str]:
    return used_names(node) - _local_names(node)


def _local_names(node: ast.AST) -> set[str]:
    if not isinstance(node, Function):
        return set()
    declared = {name for each in ast.walk(node) if isinstance(each, ast.Global) for name in each.names}
    arguments = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    in_defaults = {name for default in node.args.defaults for name in used_names(default)}
    return (arguments - in_defaults | {name for line in node.body for name in defined_names(line)}) - declared


def _rename(node: ast.AST, names: set[str], *, at_top: bool = True) -> None:
    if isinstance(node, Function | ast.ClassDef) and at_top and node.name in names:
        node.name = _RENAMED.format(node.name)
    elif isinstance(node, ast.Name) and node.id in names:
        node.id = _RENAMED.format(node.id)
    elif isinstance(node, ast.alias) and (bound := node.asname or node.name) in names:
        node.asname = _RENAMED.format(bound)
    elif isinstance(node, ast.Global):
        node.names = [_RENAMED.format(name) if name in names else name for name in node.names]
    if not isinstance(node, Function):
        for child in ast.iter_child_nodes(node):
            _rename(child, names, at_top=at_top and not isinstance(node, ast.ClassDef))
        return
    for outer in (node.args, *node.decorator_list):
        _rename(outer, names, at_top=False)
    inner = (
        names - _local_names(node) - {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    )
    for line in node.body:
        _rename(line, inner, at_top=False)


def _is_plain_import(statement: ast.stmt) -> bool:
    """`import scipy.signal` binds `scipy` to what the task means by it too."""
    return isinstance(statement, ast.Import) and statement.names[0].asname is None


def _is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _insert(body: list[ast.stmt], support: list[ast.stmt], stubs: list[int]) -> None:
    """Support goes before the first stub, unless it uses at once something that is not defined by then."""
    first, last = stubs[0], stubs[-1]
    pending = {name for statement in body[first:] for name in defined_names(statement)}
    place, early, late = last + 1, [], []
    for statement in support:
        if isinstance(statement, Function) or not (waits_for := used_names(statement) & pending):
            early.append(statement)
        else:
            late.append(statement)
            pending |= defined_names(statement)
            place = max([place, *(at + 1 for at, each in enumerate(body) if defined_names(each) & waits_for)])
    body[place:place] = late
    body[first:first] = [each for each in early if not _is_future(each)]
    body[:0] = [each for each in early if _is_future(each)]
