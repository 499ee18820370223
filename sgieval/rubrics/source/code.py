"""The Python in a response, fenced or not. It is parsed here, and never run."""

import ast
import re
import textwrap
from collections.abc import Iterator

from sgieval.errors import InvalidSubmission
from sgieval.rubrics.response import Response, answer_blocks
from sgieval.rubrics.syntax import FILE, syntax_tree

MAX_CODE_CHARS = 500_000
"""More than a model writes in one reply. Parsing takes about a hundred bytes of memory for each."""

EXTRACTED_CHARS = 4000
"""How much of the code a Grade repeats."""

_FENCE = re.compile(r"(?m)(?:^[ \t]*~~~+|```+)[ \t]*([\w+-]*)[ \t]*$")
_STATEMENT = re.compile(
    r"(?:async )?def \w+ ?\(|class \w+|import \w|from [\w.]+ import |@\w|[\w.\[\], ]+ ?[-+*:]?= ?\S"
    r"|(?:for|if|try|with|while)\b.*:$|[\w.]+\(.*\)$"
)
_CONTINUATION = re.compile(r"[\s)\]}#]|$|(?:else|elif|except|finally)\b")
_MAX_JOINS = 20

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def parse(code: str) -> ast.Module | None:
    try:
        return _parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def parse_reference(code: str, field: str) -> ast.Module:
    try:
        return _parse(code)
    except SyntaxError as error:
        raise InvalidSubmission(
            field, f"is not valid Python: {error.msg}, on its line {error.lineno}"
        ) from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise InvalidSubmission(field, f"is not valid Python: {error}") from None


def is_same_program(one: str, other: str) -> bool:
    """Layout and comments aside."""
    first, second = parse(one), parse(other)
    try:
        return first is not None and second is not None and ast.dump(first) == ast.dump(second)
    except RecursionError:
        return False


def code_blocks(response: Response) -> list[str]:
    """The Python of the answer blocks, else of the whole response, in order. Some may not parse."""
    text = response.text.replace("\r\n", "\n")
    answers = [block for _, _, block in answer_blocks(text)]
    return [block for answer in answers or [text] for block in _blocks(answer)]


def defined_names(statement: ast.AST) -> set[str]:
    """The names that a top-level statement binds."""
    names, waiting = set(), [statement]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Definition):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif not isinstance(node, ast.comprehension | ast.Lambda):
            waiting += ast.iter_child_nodes(node)
    return names


def used_names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _parse(code: str) -> ast.Module:
    if len(code) > MAX_CODE_CHARS:
        raise ValueError(f"it is longer than {MAX_CODE_CHARS:,} characters")
    compile(code, FILE, "exec", dont_inherit=True)  # Only this finds a `return` outside a function.
    return syntax_tree(code)


def _fenced(text: str) -> Iterator[str]:
    fences = list(_FENCE.finditer(text))
    if len(fences) == 1 and not fences[0][1] and parse(text[: fences[0].start()]):
        yield text[: fences[0].start()]  # The prompt opened the fence.
    for opening, closing in zip(fences[::2], [*fences[1::2], None], strict=False):
        if (opening[1] or "").lower() in ("", "python", "python3", "py"):
            yield text[opening.end() + 1 : closing.start() if closing else None]


def _blocks(text: str) -> list[str]:
    if parse(text):
        return [text]  # Any fence in it is inside a string.
    if fenced := [textwrap.dedent(block) for block in _fenced(text) if block.strip()]:
        return fenced
    lines = text.split("\n")
    if len(lines) > 1 and parse(indented := textwrap.dedent(_restore_indent(lines))):
        return [indented]
    return list(_between_prose(lines)) or [text]


def _between_prose(lines: list[str]) -> Iterator[str]:
    """Each top-level statement. A definition that does not parse is given too, so that its fault is shown."""
    starts = [place for place, line in enumerate(lines) if not _CONTINUATION.match(line)] + [len(lines)]
    done = 0
    for number, start in enumerate(starts[:-1]):
        if start >= done and _STATEMENT.match(lines[start]):
            ends = starts[number + 1 : number + 1 + _MAX_JOINS]
            end = next((end for end in ends if parse("\n".join(lines[start:end]))), None)
            if end or lines[start].startswith(("def ", "class ")):
                done = end or ends[0]
                yield "\n".join(lines[start:done])


def _restore_indent(lines: list[str]) -> str:
    """Stripping an indented block takes the indent from its first line alone."""
    indents = [len(line) - len(line.lstrip()) for line in lines[1:] if line.strip()]
    return " " * min(indents, default=0) + "\n".join(lines)
