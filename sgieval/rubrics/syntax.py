"""Python's parser, made safe to call from several threads."""

import ast
import warnings
from contextlib import suppress

FILE = "<submitted>"

warnings.filterwarnings("ignore", module=FILE)  # A submission's bad escapes are not the user's concern.

_TRIES = 5


def syntax_tree(source: str) -> ast.Module:
    """CPython 3.11 raises SystemError if another thread parses during a garbage collection in this one."""
    for _ in range(_TRIES - 1):
        with suppress(SystemError):
            return ast.parse(source, FILE)
    return ast.parse(source, FILE)
