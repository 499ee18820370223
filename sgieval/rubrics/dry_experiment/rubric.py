"""`dry_experiment`: the share of tests on which the completed program prints what the reference printed."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from sgieval.errors import InvalidSubmission
from sgieval.rubrics.dry_experiment.official import official_output, official_program, pass_rates
from sgieval.rubrics.dry_experiment.outputs import Match, compare_output
from sgieval.rubrics.dry_experiment.runs import DATA_FOLDER, PROGRAM, SETUP, Runner
from sgieval.rubrics.dry_experiment.splice import function_names, splice
from sgieval.rubrics.fields import Filled, Lines, Tolerance, unpacked
from sgieval.rubrics.response import Response, no_answer, read_response, response_flags
from sgieval.rubrics.rubric import (
    Assessment,
    Case,
    Inquiry,
    Measurement,
    Params,
    Rubric,
    Ruling,
    Trial,
    prompt,
)
from sgieval.rubrics.scales import Checklist
from sgieval.rubrics.sgi_bench.leaderboard import SGI_BENCH
from sgieval.rubrics.source.code import EXTRACTED_CHARS, code_blocks, is_same_program, parse_reference
from sgieval.rubrics.source.running import Seconds, attached_files, traceback_of
from sgieval.schemas import Criterion, Evidence, Text
from sgieval.tools.sandbox.jobs import Execution
from sgieval.tools.toolbox import Workbench
from sgieval.wording import QUOTE_CHARS, shorten

_WORDING, _DIGITS = "wording", "official_match"
_SHOWN_CHARS = 8000


class Test(BaseModel):
    setup: Text = Field(default="", description="A script that runs first, in the same folder.")
    output: Text


class Task(BaseModel):
    incomplete_main_code: Filled
    incomplete_functions: Annotated[Lines, Field(min_length=1)]
    tests: Annotated[list[Test], Field(min_length=1, max_length=200), BeforeValidator(unpacked)]


class DryParams(Params):
    tolerance: Tolerance | None = Field(
        default=None, description="Relative. By default a number must round to the reference as printed."
    )
    timeout: Seconds = Field(default=300, description="Seconds for the program, on each test.")
    official: bool = Field(
        default=True, description="Also give SGI-Bench's figures, which can take more runs."
    )


@dataclass(frozen=True, kw_only=True)
class _Runs:
    ours: Sequence[Execution]
    """Empty if there is no answer."""
    theirs: Sequence[Execution]


def measure(case: Case[Task, DryParams]) -> Measurement | Trial:
    task, stubs = case.reference, case.reference.incomplete_functions
    tree = parse_reference(task.incomplete_main_code, "reference.incomplete_main_code")
    if unknown := set(stubs) - function_names(tree):
        raise InvalidSubmission(
            "reference.incomplete_functions", f"the program has no function {min(unknown)!r}"
        )
    files = attached_files(case.submission, {SETUP, PROGRAM, DATA_FOLDER})
    response = read_response(case.submission)
    blocks = [] if response.is_empty else code_blocks(response)
    program = splice(tree, stubs, blocks)
    code = "\n".join(blocks).strip() if program else ""
    upstream, approximate = None, False
    if case.params.official:
        upstream, approximate = official_program(task.incomplete_main_code, stubs, case.submission, code)
    if not program and not upstream:
        return _compare(case, response, code, _Runs(ours=[], theirs=[]), [])
    is_same = bool(program and upstream and is_same_program(program, upstream))

    async def trial(workbench: Workbench) -> Measurement:
        async with workbench.session() as session:
            runner = Runner(session=session, task=tree, files=files, seconds=case.params.timeout)

            async def run_tests(source: str) -> list[Execution]:
                return [
                    await runner.run(source, test.setup, number) for number, test in enumerate(task.tests)
                ]

            ours = await run_tests(program) if program else []
            theirs = ours if is_same else await run_tests(upstream) if upstream else []
        flags = ["official_approximate"] * approximate
        return await asyncio.to_thread(_compare, case, response, code, _Runs(ours=ours, theirs=theirs), flags)

    return Trial(trial)


def _compare(
    case: Case[Task, DryParams], response: Response, code: str, runs: _Runs, flags: list[str]
) -> Measurement:
    expected = [test.output for test in case.reference.tests]
    matches = [
        compare_output(output, run.stdout, case.params.tolerance, stderr=run.stderr)
        for output, run in zip(expected, runs.ours, strict=False)
    ]
    ours = [run.succeeded and match.same for run, match in zip(runs.ours, matches, strict=True)]
    exact = [official_output(run) == output for output, run in zip(expected, runs.theirs, strict=False)]
    theirs = [
        same or (None if run.succeeded else False) for same, run in zip(exact, runs.theirs, strict=True)
    ]
    if not code:
        theirs = [bool(verdict) for verdict in theirs]  # No answer, so no judge call.

    inquiries = [
        *_inquiry(_WORDING, "wording", ours, [(match.expected, match.printed) for match in matches]),
        *_inquiry(
            _DIGITS, "digits", theirs, list(zip(expected, map(official_output, runs.theirs), strict=False))
        ),
    ]

    def combine(rulings: Mapping[str, Ruling]) -> Assessment:
        verdicts = _settle(ours, rulings.get(_WORDING))
        decided = [verdict for verdict in verdicts if verdict is not None]
        criteria = [
            _criterion(number, *test)
            for number, test in enumerate(zip(verdicts, runs.ours, matches, strict=True), 1)
        ]
        official = {}
        if runs.theirs:
            lists = {
                "returncode": [run.returncode for run in runs.theirs],
                "exact_match": list(map(int, exact)),
            }
            official = {**pass_rates(_settle(theirs, rulings.get(_DIGITS)), runs.theirs), **lists}
        return Assessment(
            score=fmean(decided) if decided else None if code else 0,
            passed=False if False in verdicts or not code else None if None in verdicts else True,
            criteria=[
                *(criteria or [no_answer("tests", response)]),
                *(each.criterion for each in rulings.values()),
            ],
            extracted=shorten(code, EXTRACTED_CHARS) or None,
            metrics=pass_rates(verdicts or [False] * len(expected), runs.ours),
            official=official,
            flags=[*response_flags(response, answered=bool(code)), *flags],
        )

    return Measurement(inquiries=inquiries, combine=combine)


def _inquiry(
    name: str, instruction: str, verdicts: Sequence[bool | None], outputs: Sequence[tuple[str, str]]
) -> list[Inquiry]:
    """One call for all the tests that are undecided."""
    undecided = [number for number, verdict in enumerate(verdicts, 1) if verdict is None]
    exhibits = {
        f"test_{number}_{side}_output": text[-_SHOWN_CHARS:] or "(nothing)"
        for number in undecided
        for side, text in zip(("reference", "program"), outputs[number - 1], strict=True)
    }
    inquiry = Inquiry(
        criterion=name,
        instruction=prompt(__package__, instruction),
        exhibits=exhibits,
        scale=Checklist(len(undecided)),
        counts=name == _WORDING,
        why=f"the output differs on test {', '.join(map(str, undecided))}",
    )
    return [inquiry] if undecided else []


def _settle(verdicts: Sequence[bool | None], ruling: Ruling | None) -> list[bool | None]:
    marks = iter(ruling.marks if ruling else ())
    return [next(marks, None) if verdict is None else verdict for verdict in verdicts]


def _criterion(number: int, verdict: bool | None, run: Execution, match: Match) -> Criterion:
    if not run.succeeded:
        rationale, source, quote = f"The program {run.ending}.", "stderr", traceback_of(run)
    elif match.same:
        rationale, source, quote = "The output matches.", "stdout", match.printed[:QUOTE_CHARS]
    else:
        rationale = "The output differs" + (" in wording." if match.same is None else ".")
        source, quote = "difference", match.difference
    return Criterion(
        name=f"test_{number}",
        score=None if verdict is None else float(verdict),
        decided_by="judge" if run.succeeded and match.same is None else "sandbox",
        rationale=rationale,
        evidence=[Evidence(source=source, quote=quote, verified=True)] if quote else [],
    )


DRY_EXPERIMENT = Rubric(
    name="dry_experiment",
    version="1",
    summary="The share of tests on which the completed program prints the right output.",
    reference=Task,
    params=DryParams,
    measure=measure,
    leaderboard=SGI_BENCH,
    example={
        "id": "rms",
        "question": "Complete rms(values).",
        "response": "import math\n\ndef rms(values):\n    return math.hypot(*values) / len(values) ** 0.5",
        "reference": {
            "incomplete_main_code": (
                "from data_en import SIGNAL\n\ndef rms(values):\n    pass\n\n"
                "print('[Final Output]')\nprint(f'RMS: {rms(SIGNAL):.3f} V')\n"
            ),
            "incomplete_functions": ["rms"],
            "tests": [
                {"setup": "SIGNAL = [3, 4]", "output": "[Final Output]\nRMS: 3.536 V"},
                {"setup": "SIGNAL = [1, -1, 1]", "output": "[Final Output]\nRMS: 1.000 V"},
            ],
        },
    },
)
