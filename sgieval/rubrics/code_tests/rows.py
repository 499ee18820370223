"""HumanEval's and MBPP's rows, as the fields of a Submission."""

import ast
import re
from collections.abc import Mapping
from typing import Any

from sgieval.errors import InvalidSubmission
from sgieval.rubrics.fields import unpacked
from sgieval.rubrics.rows.columns import own_fields, response_field
from sgieval.rubrics.source.code import parse

_RESPONSES = ("response", "completion", "solution", "generation")

COLUMNS = frozenset(
    {
        "task_id",
        "prompt",
        "entry_point",
        "test",
        "test_list",
        "test_setup_code",
        "test_imports",
        "text",
        *_RESPONSES,
    }
)


def recognises(row: Mapping[str, Any]) -> bool:
    return row.get("test_list") is not None or None not in (row.get("test"), row.get("entry_point"))


def to_fields(row: Mapping[str, Any]) -> dict[str, Any]:
    """`canonical_solution` and `code` are the benchmark's own answers, and are never taken for a response."""
    if row.get("test_list") is None:
        reference = {"tests": row["test"], "prompt": row.get("prompt"), "entry_point": row["entry_point"]}
    else:
        parts = [unpacked(row.get(column)) for column in ("test_imports", "test_setup_code", "test_list")]
        lines = [line for part in parts if part for line in (part if isinstance(part, list) else [part])]
        reference = {
            "tests": lines,
            "entry_point": row.get("entry_point") or _tested(row.get("code"), parts[-1]),
        }
    fields = {"id": row.get("task_id"), "question": row.get("text") or row.get("prompt") or ""}
    fields |= response_field(row, _RESPONSES)
    if "prompt" in reference and not reference["prompt"] and _is_a_body(fields.get("response")):
        raise InvalidSubmission("prompt", "is missing, and the response is only the body that continues it")
    return {**fields, **own_fields(row), "rubric": row.get("rubric") or "code_tests", "reference": reference}


def _is_a_body(response: object) -> bool:
    return (
        isinstance(response, str) and not parse(response) and bool(parse(f"def _():\n    {response.strip()}"))
    )


def _tested(solution: object, tests: object) -> str | None:
    """MBPP does not name its function. One named like a built-in has to be known, to take its place."""
    tree = parse(solution) if isinstance(solution, str) else None
    functions = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)] if tree else []
    if tested := next((name for name in reversed(functions) if f"{name}(" in str(tests)), None):
        return tested
    called = set(re.findall(r"(?<![\w.])(\w+) ?\(", str(tests))) - {"assert"}
    return called.pop() if len(called) == 1 else None
