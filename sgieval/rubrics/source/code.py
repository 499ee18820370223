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

_FENCE = re.compile(r"(?m)^[ \t]*(?:```|~~~)+[ \t]*([\w+-]*)[^\n`]*$|```[ \t]*$")
_STATEMENT = re.compile(r"(?:(?:async )?def \w+ ?\(|class \w+|import \w|from [\w.]+ import |@\w|\w+ ?= ?\S)")
_MAX_TRIMS = 20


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
    """The fenced Python of the last answer block, else of the response. With no fence, the text itself."""
    text = response.text.replace("\r\n", "\n")
    blocks = [block for _, _, block in answer_blocks(text) if block.strip(". …") not in ("", "and")]
    text = blocks[-1] if blocks else text
    if parse(text):
        return [text]  # Any fence in it is inside a string.
    return [textwrap.dedent(block) for block in _fenced(text) if block.strip()] or [_without_prose(text)]


def defined_names(statement: ast.AST) -> set[str]:
    """The names that a top-level statement binds."""
    names, waiting = set(), [statement]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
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
    if len(fences) == 1 and not fences[0][1] and not text[fences[0].end() :].strip():
        yield text[: fences[0].start()]  # The prompt opened the fence.
    for opening, closing in zip(fences[::2], [*fences[1::2], None], strict=False):
        if (opening[1] or "").lower() in ("", "python", "python3", "py"):
            yield text[opening.end() + 1 : closing.start() if closing else None]


def _without_prose(text: str) -> str:
    """The longest run of lines, from the first that looks like a statement, that is valid Python."""
    lines = text.split("\n")
    if len(lines) > 1 and parse(indented := textwrap.dedent(_restore_indent(lines))):
        return indented
    start = next((place for place, line in enumerate(lines) if _STATEMENT.match(line)), None)
    if start is None:
        return text
    ends = [place for place in range(start + 1, len(lines)) if re.match(r"[A-Z*][^=(]* ", lines[place])]
    for end in [len(lines), *reversed(ends[:_MAX_TRIMS])]:
        if parse(code := "\n".join(lines[start:end])):
            return code
    return text


def _restore_indent(lines: list[str]) -> str:
    """Stripping an indented block takes the indent from its first line alone."""
    indents = [len(line) - len(line.lstrip()) for line in lines[1:] if line.strip()]
    return " " * min(indents, default=0) + "\n".join(lines)
