"""`code_tests`: the share of tests that the code passes, checked from another process."""

import ast
import re
import textwrap
from collections.abc import Mapping, Sequence
from statistics import fmean
from types import UnionType
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints, model_validator

from sgieval.errors import InvalidSubmission
from sgieval.rubrics.code_tests.running import SOLUTION, Result, run_tests
from sgieval.rubrics.fields import Filled, unpacked
from sgieval.rubrics.response import Response, no_answer, read_response, response_flags
from sgieval.rubrics.rubric import Assessment, Case, Measurement, Params, Rubric, Ruling, Trial
from sgieval.rubrics.source.code import (
    EXTRACTED_CHARS,
    Definition,
    code_blocks,
    defined_names,
    parse,
    parse_reference,
)
from sgieval.rubrics.source.running import Seconds, attached_files
from sgieval.schemas import Criterion, Evidence
from sgieval.tools.toolbox import Workbench
from sgieval.wording import shorten

_DEFINITION = re.compile(r"(?m)^(?:def|class) \w+")
_INDENT = "    "


def _one_script(tests: object) -> object:
    tests = unpacked(tests) if isinstance(tests, str) and tests.startswith(('["', "['")) else tests
    is_list = isinstance(tests, list) and all(isinstance(test, str) for test in tests)
    return "\n".join(textwrap.dedent(test) for test in tests) if is_list else tests  # type: ignore[attr-defined]


class Tests(BaseModel):
    tests: Annotated[Filled, BeforeValidator(_one_script, json_schema_input_type=str | list[str])] = Field(
        description="Asserts, pytest or unittest tests, or check(candidate)."
    )
    prompt: str | None = Field(default=None, description="Code that the response continues.")
    entry_point: Annotated[str, StringConstraints(strip_whitespace=True)] | None = Field(
        default=None, description="The function under test."
    )

    @model_validator(mode="before")
    @classmethod
    def _tests_alone(cls, value: object) -> object:
        return {"tests": value} if isinstance(value, str | list) else value


class CodeParams(Params):
    timeout: Seconds = Field(default=10, description="Seconds for each test.")


def measure(case: Case[Tests, CodeParams]) -> Measurement | Trial:
    reference = case.reference
    tests = textwrap.dedent(reference.tests)
    parse_reference(tests, "reference.tests")
    prompt = _completed(reference.prompt or "")
    files = attached_files(case.submission, {SOLUTION})
    checks = {
        "tests": tests,
        "entry_point": reference.entry_point,
        "trusted": _trusted(prompt, reference.entry_point),
        "attached": list(files),
        "modules": {
            name[:-3]: code.decode(errors="replace") for name, code in files.items() if name.endswith(".py")
        },
    }
    response = read_response(case.submission)
    code = "" if response.is_empty else _code(response, reference, prompt)
    if not code.strip():
        return _measurement(response, "", [])
    program = _program(code, reference, prompt).encode()

    async def trial(bench: Workbench) -> Measurement:
        async with bench.session() as session:
            results = await run_tests(session, {**files, SOLUTION: program}, checks, case.params.timeout)
        if not results:
            raise InvalidSubmission("reference.tests", "holds no assert, test function or check(candidate)")
        return _measurement(response, code, results)

    return Trial(trial)


def _code(response: Response, reference: Tests, prompt: str) -> str:
    """The blocks that define something, so that an example or a test of the response's own is left out."""
    if reference.prompt and f"def {reference.entry_point}(" not in response.text:
        body = response.text.partition("```")[0].rstrip()
        if body and parse(_program(body, reference, prompt)):
            return body
    blocks = code_blocks(response)
    trees = [parse(block) for block in blocks]
    defining = [place for place, tree in enumerate(trees) if tree and _defines_more_than_tests(tree)]
    if not defining:
        return blocks[0]
    imports = ast.Import | ast.ImportFrom
    return "\n".join(
        blocks[place]
        for place, tree in enumerate(trees)
        if tree
        and (
            place in defining or _is_made_of(tree, imports | ast.Assign if place < defining[-1] else imports)
        )
    )


def _is_made_of(tree: ast.Module, kinds: UnionType) -> bool:
    return all(isinstance(statement, kinds) for statement in tree.body)


def _defines_more_than_tests(tree: ast.Module) -> bool:
    names = [statement.name for statement in tree.body if isinstance(statement, Definition)]
    return any(not name.startswith(("test_", "Test")) for name in names)


def _program(code: str, reference: Tests, prompt: str) -> str:
    """The code after the prompt: as whole definitions if it has them, and otherwise as the open body."""
    if not reference.prompt:
        return code
    tree, opened = parse(code), parse(prompt)
    last = defined_names(opened.body[-1]) if opened and opened.body else set()
    if tree and (not last or defined_names(tree) & {reference.entry_point, *last}):
        futures = [line for line in code.split("\n") if line.startswith("from __future__ ")]
        return "\n".join([*futures, prompt, *(line for line in code.split("\n") if line not in futures)])
    start = reference.prompt.rstrip() + "\n"
    forms = [start + _INDENT + code, start + textwrap.indent(code, _INDENT), f"{reference.prompt} {code}"]
    return next((form for form in forms if parse(form)), start + code)


def _completed(prompt: str) -> str:
    """The prompt as a valid program, even if it ends on a bare `def` line."""
    closed = f"{prompt.rstrip()}\n{_INDENT * 2}pass\n"
    if parse(prompt) is None and parse(closed):
        return closed
    parse_reference(prompt, "reference.prompt")
    return prompt


def _trusted(prompt: str, entry_point: str | None) -> str:
    """The prompt's imports, constants and finished helpers. The tests use these, not the submission's."""
    tree = parse_reference(prompt, "reference.prompt")

    def is_trusted(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.FunctionDef):
            returns = any(isinstance(node, ast.Return) for node in ast.walk(statement))
            return returns and statement.name != entry_point and statement is not tree.body[-1]
        constant = isinstance(statement, ast.Assign) and not any(
            isinstance(n, ast.Call) for n in ast.walk(statement)
        )
        return constant or isinstance(statement, ast.Import | ast.ImportFrom)

    return "\n".join(ast.unparse(statement) for statement in tree.body if is_trusted(statement))


def _left_out(response: Response, code: str) -> str:
    """Which definition was not run, since a test would only say that it is missing."""
    for block in code_blocks(response):
        if block not in code and (found := _DEFINITION.search(block)) and not parse(block):
            return f" The code with `{shorten(found[0])}` is not valid Python, and was left out."
    return ""


def _measurement(response: Response, code: str, results: Sequence[Result]) -> Measurement:
    passes = [result.failure is None for result in results]
    left_out = "" if all(passes) else _left_out(response, code)
    criteria = [
        Criterion(
            name=result.name,
            score=float(result.failure is None),
            decided_by="sandbox",
            rationale=f"It failed.{left_out}" if result.failure else "It passed.",
            evidence=[Evidence(source="sandbox", quote=result.failure, verified=True)]
            if result.failure
            else [],
        )
        for result in results
    ]

    def combine(_: Mapping[str, Ruling]) -> Assessment:
        return Assessment(
            score=fmean(passes or [0]),
            passed=bool(passes) and all(passes),
            criteria=criteria or [no_answer("tests", response)],
            extracted=shorten(code.strip(), EXTRACTED_CHARS) or None,
            metrics={"tests_passed": sum(passes), "tests": len(passes) or None},
            flags=response_flags(response, answered=bool(code)),
        )

    return Measurement(combine=combine)


CODE_TESTS = Rubric(
    name="code_tests",
    version="1",
    summary="The share of tests that the response's code passes. HumanEval and MBPP rows work as they are.",
    reference=Tests,
    params=CodeParams,
    measure=measure,
    example={
        "id": "gc-content",
        "question": "Write gc_content(bases), the share of G and C.",
        "response": "def gc_content(bases):\n    return sum(base in 'GC' for base in bases) / len(bases)",
        "reference": {"tests": ["assert gc_content('GATC') == 0.5", "assert gc_content('gc') == 1"]},
    },
)
