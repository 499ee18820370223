"""Which of an answer's other statements its functions rely on, and which only demonstrate them."""

import ast
import builtins
import copy
from collections.abc import Collection, Sequence

from sgieval.rubrics.source.code import Definition, Function, defined_names, used_names

_RENAMED = "{}_of_the_answer"
_SHOWING = {"print", "input", "__name__"}
_SETTINGS = ("seed", "set", "filterwarnings", "simplefilter", "use", "manual_seed")
"""How the calls start that configure a module, such as `random.seed` and `sys.setrecursionlimit`."""


def one_import_each(statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    single: list[ast.stmt] = []
    for statement in statements:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in statement.names:
                single.append(one := copy.copy(statement))
                one.names = [alias]
        else:
            single.append(statement)
    return single


def is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def is_elided(node: ast.stmt) -> bool:
    """A function that was only echoed, with `pass`, `...` or NotImplementedError for its body."""
    return isinstance(node, Function) and all(
        isinstance(line, ast.Pass)
        or (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))
        or (isinstance(line, ast.Raise) and "NotImplementedError" in used_names(line))
        for line in node.body
    )


def support_of(written: Sequence[Function], answer: list[ast.stmt], task: list[ast.stmt]) -> list[ast.stmt]:
    """The statements that the functions need. Names that clash with the task's are renamed, in place."""
    stubs = {function.name for function in written}
    candidates = _candidates(answer, task, stubs)
    imported = {name for each in (*task, *answer) if _is_import(each) for name in defined_names(each)}
    helpers = {each.name: each for each in candidates if isinstance(each, Function)}
    providers: dict[str, list[ast.stmt]] = {}
    for statement in candidates:
        for name in defined_names(statement) | (_affected_names(statement, helpers) - imported):
            providers.setdefault(name, []).append(statement)

    kept = [each for each in candidates if is_future(each) or _is_setting(each)] + providers.get("*", [])
    wanted = [name for statement in (*written, *kept) for name in _global_names(statement)]
    seen = {id(statement) for statement in kept}
    while wanted:
        for statement in providers.pop(wanted.pop(), []):
            if id(statement) not in seen:
                seen.add(id(statement))
                wanted += _global_names(statement)
    support = [each for each in candidates if id(each) in seen]

    clashes = _clashes(support, task) - stubs
    for node in (*support, *written):
        _rename(node, clashes)
    return support


def _candidates(answer: list[ast.stmt], task: list[ast.stmt], stubs: Collection[str]) -> list[ast.stmt]:
    """Less echoes of the task, superseded definitions, and examples of use."""
    echoed = {ast.dump(statement) for statement in task}
    # Two copies of a class are different classes, so the task's own is the one that counts.
    settled = {*stubs, *(each.name for each in task if isinstance(each, ast.ClassDef))}
    last = {each.name: each for each in answer if isinstance(each, Definition) and not is_elided(each)}
    examples_from = max((at for at, each in enumerate(answer) if isinstance(each, Definition)), default=0)
    has_example = any(used_names(each) & {*stubs} for each in answer[examples_from + 1 :])
    bound = {name for statement in task for name in defined_names(statement)}

    candidates = []
    for place, statement in enumerate(answer):
        if isinstance(statement, Definition):
            is_current = statement.name == "_" or last.get(statement.name) is statement
            keep = is_current and statement.name not in settled
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            keep = not (has_example and place > examples_from and defined_names(statement) & bound)
        else:
            keep = not isinstance(statement, ast.Assert) and not used_names(statement) & {*stubs, *_SHOWING}
        if keep and ast.dump(statement) not in echoed:
            candidates.append(statement)
            bound |= defined_names(statement)
    return candidates


def _affected_names(statement: ast.stmt, helpers: dict[str, Function]) -> set[str]:
    """What a statement may fill in, as `TABLE[0] = 1`, `fill(TABLE)` and `@table.register` do."""
    if isinstance(statement, Definition):
        registries = (node for each in statement.decorator_list for node in ast.walk(each))
        return {name for node in registries if isinstance(node, ast.Attribute) for name in used_names(node)}
    if isinstance(statement, ast.Assign):
        return {name for target in statement.targets for name in used_names(target)}
    names = used_names(statement) - {*vars(builtins)}
    through_helpers = {name for called in names & helpers.keys() for name in _global_names(helpers[called])}
    return (names | through_helpers) - helpers.keys() - {*vars(builtins)}


def _is_setting(statement: ast.stmt) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and getattr(call.func, "attr", "").startswith(_SETTINGS)


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _clashes(support: list[ast.stmt], task: list[ast.stmt]) -> set[str]:
    """The answer's `sqrt`, `pow` or `R` must not replace the task's."""

    def modules(statements: list[ast.stmt]) -> set[str]:
        plain = [each for each in statements if isinstance(each, ast.Import) and not each.names[0].asname]
        return {name for statement in plain for name in defined_names(statement)}

    theirs = {name for each in task for name in defined_names(each) | (used_names(each) & {*vars(builtins)})}
    ours = {name for statement in support for name in defined_names(statement)}
    return (ours & theirs) - (modules(support) & modules(task)) - {"*"}


def _global_names(node: ast.AST) -> set[str]:
    return used_names(node) - _local_names(node)


def _local_names(node: ast.AST) -> set[str]:
    """The names that a function binds for itself, at any depth, and does not also take from outside."""
    if not isinstance(node, Function):
        return set()
    names, shared = set(), {name for default in node.args.defaults for name in used_names(default)}
    for each in ast.walk(node):
        if isinstance(each, ast.arg):
            names.add(each.arg)
        elif isinstance(each, ast.Global):
            shared.update(each.names)
        elif isinstance(each, ast.Name | ast.alias | Definition) and each is not node:
            names |= defined_names(each)
    return names - shared


def _rename(node: ast.AST, names: set[str], *, at_top: bool = True) -> None:
    if isinstance(node, Definition) and at_top and node.name in names:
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
