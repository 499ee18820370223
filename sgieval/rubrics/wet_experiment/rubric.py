"""`wet_experiment`: how far a protocol agrees with the reference in steps, order and parameters."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pydantic import BaseModel, Field, model_validator

from sgieval.errors import InvalidSubmission
from sgieval.rubrics.fields import Filled, Lines, Tolerance
from sgieval.rubrics.response import answer_blocks, no_answer, read_response, response_flags
from sgieval.rubrics.rubric import Assessment, Case, Inquiry, Measurement, Params, Rubric, Ruling, prompt
from sgieval.rubrics.scales import Checklist
from sgieval.rubrics.sgi_bench.leaderboard import SGI_BENCH
from sgieval.rubrics.sgi_bench.official import logged_answer
from sgieval.rubrics.wet_experiment import scoring
from sgieval.rubrics.wet_experiment.comparison import Comparison, Parameter, compare
from sgieval.rubrics.wet_experiment.diagram import diagram_of
from sgieval.rubrics.wet_experiment.official import official_scores
from sgieval.rubrics.wet_experiment.protocol import UNNAMED, Pool, Step, read_pool, read_protocol
from sgieval.wording import numbered, shorten

MAX_REFERENCE_STEPS = 2000
"""Real protocols have tens. Pairing the steps of one action takes time with the square of their number."""

_WORDING = "wording"
_NO_STEP = "has no step of the form name = <Action>(key=value)"
_EXTRACTED_CHARS = 2000


class Procedure(BaseModel):
    """The protocol and its action pool, or the protocol alone."""

    protocol: Filled
    action_pool: Lines = Field(default=[], description="If absent, it is looked for in the question.")

    @model_validator(mode="before")
    @classmethod
    def _protocol_alone(cls, value: object) -> object:
        return {"protocol": value} if isinstance(value, str) else value


class WetParams(Params):
    tolerance: Tolerance = Field(default=0.005, description="Relative, for stated quantities.")


def measure(case: Case[Procedure, WetParams]) -> Measurement:
    pool = read_pool("\n".join(case.reference.action_pool) or case.submission.question)
    reference = _read_reference(case.reference.protocol, pool)
    response = read_response(case.submission)
    signatures = {step.action: list(step.arguments) for step in reference} | pool
    if any(key.startswith(UNNAMED) for step in reference for key in step.arguments):
        reference = _read_reference(
            case.reference.protocol, signatures
        )  # So that both sides name them alike.
    steps = _read_answer(response.text, signatures)
    if steps and not steps[-1].closed:
        response = replace(response, truncated=True)
    comparison = compare(reference, steps, pool, case.params.tolerance)
    official = official_scores(case.reference.protocol, logged_answer(case.submission))
    unchecked = [f"<{step.title}>, {_pair(parameter)}" for step, parameter in _unchecked(comparison)]

    def combine(rulings: Mapping[str, Ruling]) -> Assessment:
        wording = rulings.get(_WORDING)
        settled = _settle(comparison, wording.marks) if wording and wording.marks else comparison
        criteria = scoring.criteria(settled, case.reference.protocol, response.text)
        return Assessment(
            score=scoring.score(settled),
            criteria=[*criteria, *([wording.criterion] if wording else [])]
            if steps
            else [no_answer("steps", response, _NO_STEP)],
            extracted=shorten(" → ".join(step.title for step in steps), _EXTRACTED_CHARS) or None,
            metrics=scoring.metrics(settled),
            official=official,
            flags=response_flags(response, answered=bool(steps)),
            diagram=diagram_of(settled) if steps else None,
        )

    if not unchecked:
        return Measurement(combine=combine)
    inquiry = Inquiry(
        criterion=_WORDING,
        instruction=prompt(__package__, "wording"),
        exhibits={"reference_protocol": case.reference.protocol, "pairs": numbered(unchecked)},
        scale=Checklist(len(unchecked)),
        why="these values differ in wording, are unchecked, and cost nothing:\n" + numbered(unchecked),
    )
    return Measurement(inquiries=[inquiry], combine=combine)


def _read_reference(text: str, pool: Pool) -> list[Step]:
    steps = read_protocol(text, pool)
    if not steps:
        raise InvalidSubmission("reference.protocol", _NO_STEP)
    if len(steps) > MAX_REFERENCE_STEPS:
        raise InvalidSubmission("reference.protocol", f"has more than {MAX_REFERENCE_STEPS:,} steps")
    if not steps[-1].closed:
        raise InvalidSubmission("reference.protocol", f"ends before the closing bracket of step {steps[-1]}")
    return steps


def _read_answer(text: str, signatures: Pool) -> list[Step]:
    """The steps of the last answer block that has any, so that a draft does not count twice."""
    for _, _, block in reversed(answer_blocks(text)):
        if steps := read_protocol(block, signatures):
            return steps
    return read_protocol(text, signatures)


def _unchecked(comparison: Comparison) -> Iterator[tuple[Step, Parameter]]:
    for match in comparison.matches:
        yield from ((match.response, p) for p in match.parameters if p.outcome == "unchecked")


def _pair(parameter: Parameter) -> str:
    expected, given = shorten(parameter.expected), shorten(parameter.given)
    return f"{parameter.key}: the reference has {expected!r}, the response has {given!r}"


def _settle(comparison: Comparison, marks: Sequence[bool]) -> Comparison:
    """The comparison with the judge's mark on each unchecked value, in the order they were listed."""
    verdicts = iter(marks)

    def settle(parameter: Parameter) -> Parameter:
        if parameter.outcome != "unchecked":
            return parameter
        return parameter._replace(outcome="right" if next(verdicts) else "wrong")

    matches = [match._replace(parameters=list(map(settle, match.parameters))) for match in comparison.matches]
    return replace(comparison, matches=matches)


WET_EXPERIMENT = Rubric(
    name="wet_experiment",
    version="1",
    summary="How far a protocol agrees with the reference in its steps, their order and their parameters.",
    reference=Procedure,
    params=WetParams,
    measure=measure,
    leaderboard=SGI_BENCH,
    example={
        "id": "miniprep",
        "question": "Prepare a cleared lysate from an overnight culture.",
        "response": (
            'p = <Centrifuge>(sample="overnight culture", time="120 s")\n'
            'l = <Lyse>(cells=p, volume="0.25 mL")\n'
            'c = <Centrifuge>(sample=l, time="1 min")'
        ),
        "reference": {
            "protocol": (
                'pellet = <Centrifuge>(\n    sample="overnight culture",\n    time="2 min"\n)\n'
                'lysate = <Lyse>(\n    cells=pellet,\n    volume="250 µL"\n)\n'
                'cleared = <Centrifuge>(\n    sample=lysate,\n    time="10 min"\n)'
            ),
            "action_pool": "<Centrifuge>(sample, time)\n<Lyse>(cells, volume)\n<Vortex>(sample)",
        },
    },
)
