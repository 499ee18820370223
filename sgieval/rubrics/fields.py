"""Field types for references and params, which take the forms that datasets store them in."""

import ast
import json
import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from sgieval.limits import MAX_REFERENCE_CHARS
from sgieval.rubrics.syntax import syntax_tree
from sgieval.schemas import Text

_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_ARRAY = re.compile(rf"\[(?>(?:\s*+(?:{_STRING.pattern}))+)\s*\]")
_CURLED = re.compile(r"[\[{]\s*[“„‘]")
_STRAIGHT = str.maketrans("“”„‘’", '"""\'\'')


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    if len(text) > MAX_REFERENCE_CHARS:
        raise ValueError(f"is longer than {MAX_REFERENCE_CHARS:,} characters")
    return text


def read_literal(text: str) -> object:
    """The list or mapping that was saved into one cell, as JSON or as Python prints it. Else the text."""
    if text.lstrip()[:1] not in ("[", "{") or len(text) > MAX_REFERENCE_CHARS:
        return text
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        (statement,) = syntax_tree(_as_python(text.strip())).body
        value = ast.literal_eval(getattr(statement, "value", statement))
        return json.loads(json.dumps(value, default=str)) if isinstance(value, list | dict) else text
    except (ValueError, SyntaxError, TypeError, ArithmeticError, RecursionError, MemoryError):
        return text


def _as_python(text: str) -> str:
    """NumPy prints a list with no commas, which Python reads as one string. Word curls the quotes."""
    if _CURLED.match(text):
        return text.translate(_STRAIGHT)
    return f"[{','.join(_STRING.findall(text))}]" if _ARRAY.fullmatch(text) else text


def unpacked(value: object) -> object:
    return read_literal(value) if isinstance(value, str) else value


def _listed(value: object) -> object:
    value = unpacked(value)
    if isinstance(value, str):
        return [line for line in value.splitlines() if line.strip()]
    return [] if value is None else value


def _at_commas(value: object) -> object:
    value = unpacked(value)
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _one_or_many(value: object) -> object:
    if isinstance(value, dict):
        raise ValueError("should be a string, a number or a list of them, not an object")
    return value if isinstance(value, list) else [value]


Filled = Annotated[Text, AfterValidator(_filled)]
Lines = Annotated[list[Text], BeforeValidator(_listed, json_schema_input_type=list[str] | str | None)]
"""A list, a list saved as text, or one item a line."""
Tolerance = Annotated[float, Field(ge=0, lt=1)]
one_or_many = BeforeValidator(_one_or_many, json_schema_input_type=str | float | list[str | float])
comma_separated = BeforeValidator(_at_commas, json_schema_input_type=list[str] | str)
