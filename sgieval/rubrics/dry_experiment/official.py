"""SGI-Bench's splice and pass rules. Its splice drops all of an answer but the functions asked for."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean

from sgieval.rubrics.sgi_bench.official import PARSED, logged_answer
from sgieval.rubrics.source.code import parse
from sgieval.schemas import Submission
from sgieval.tools.sandbox.jobs import Execution


def official_program(
    task: str, stubs: Sequence[str], submission: Submission, extracted: str
) -> tuple[str, bool]:
    """The program, and whether our own extraction had to stand in for upstream's model-made one."""
    fallback, approximate = str(submission.logged.get(PARSED, extracted)), False
    for name in stubs:
        spliced = _replace(task, logged_answer(submission) or "", name)
        approximate |= spliced is None and PARSED not in submission.logged and bool(extracted)
        task = spliced or _replace(task, fallback, name) or task
    return task, approximate


def official_output(execution: Execution) -> str:
    return f"{execution.stderr}\n{execution.stdout}".strip()


def pass_rates(verdicts: Sequence[bool | None], executions: Sequence[Execution]) -> dict[str, float | None]:
    """PassAll@k is 1 if at least k tests pass. It is null if that hangs on a test that is undecided."""
    least, most = verdicts.count(True), len(verdicts) - verdicts.count(False)
    counts = sorted({len(verdicts), *(k for k in (1, 3, 5) if k < len(verdicts))})
    finished = [execution.seconds for execution in executions if execution.limit is None]
    return {
        **{f"PassAll@{k}": 1 if least >= k else 0 if most < k else None for k in counts},
        "SER": fmean([execution.succeeded for execution in executions] or [0]),
        "AET": round(fmean(finished), 4) if finished else None,
    }


def _replace(program: str, answer: str, name: str) -> str | None:
    """Line for line, so that an answer's last line, having no line end, runs into the program's next."""
    with suppress(KeyError):
        old, new = _lines_of(program)[name], _lines_of(answer)[name]
        lines = program.splitlines(keepends=True)
        lines[old] = answer.splitlines(keepends=True)[new]
        if parse(spliced := "".join(lines)):
            return spliced
    return None


def _lines_of(code: str) -> dict[str, slice]:
    tree = parse(code)
    functions = (node for node in tree.body if isinstance(node, ast.FunctionDef)) if tree else ()
    return {function.name: slice(function.lineno - 1, function.end_lineno) for function in functions}
