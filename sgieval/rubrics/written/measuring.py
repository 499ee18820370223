"""Measuring a submission against weighted criteria, some judged and some scored by other rubrics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sgieval.errors import InvalidSubmission
from sgieval.rubrics.images import images_of
from sgieval.rubrics.registry import find_rubric
from sgieval.rubrics.response import Response, no_answer, read_response, response_flags
from sgieval.rubrics.rubric import Assessment, Case, Inquiry, Measurement, Ruling, Trial, prompt
from sgieval.rubrics.tool_params import SearchParams
from sgieval.rubrics.validation import to_case
from sgieval.rubrics.written.scoring import Mark, conclude, weighted
from sgieval.rubrics.written.spec import Called, Judged
from sgieval.schemas import Criterion, decider_of
from sgieval.tools.toolbox import Workbench
from sgieval.wording import as_text


@dataclass(frozen=True, kw_only=True)
class Scheme:
    criteria: Sequence[Judged | Called]
    extended: Called | None = None
    guidance: str | None = None
    pass_mark: float | None = None


def measure(scheme: Scheme, case: Case[Any, Any]) -> Measurement | Trial:
    reference = case.submission.reference
    steps = {each.name: _call(each, scheme, case) for each in scheme.criteria if isinstance(each, Called)}
    measured = {name: step for name, step in steps.items() if isinstance(step, Measurement)}
    if len(measured) == len(steps):
        return measure_judged(scheme, case, reference, measured)

    async def trial(bench: Workbench) -> Measurement:
        done = {
            name: step if isinstance(step, Measurement) else await step.run(bench)
            for name, step in steps.items()
        }
        return measure_judged(scheme, case, reference, done)

    outline = {
        name: Measurement(inquiries=step.foreseen, combine=lambda _: Assessment(score=None, criteria=()))
        if isinstance(step, Trial)
        else step
        for name, step in steps.items()
    }
    return Trial(trial, foreseen=measure_judged(scheme, case, reference, outline).inquiries)


def _call(criterion: Called, scheme: Scheme, case: Case[Any, Any]) -> Measurement | Trial:
    rubric, submission = find_rubric(criterion.rubric), case.submission
    reference = submission.reference if criterion.reference is None else criterion.reference
    if (key := criterion.reference_key) is not None:
        if not isinstance(reference, Mapping) or key not in reference:
            raise InvalidSubmission(
                f"reference.{key}", f"is missing. The criterion {criterion.name!r} reads it"
            )
        reference = reference[key]
    shared = set(rubric.params.model_fields)
    if criterion is not scheme.extended:
        shared &= set(SearchParams.model_fields)
    params = criterion.params | {name: value for name, value in submission.params.items() if name in shared}
    own = submission.model_copy(update={"reference": reference, "params": params})
    try:
        return rubric.measure(to_case(own, rubric, has_judge=case.has_judge, can_search=case.can_search))
    except InvalidSubmission as error:
        raise InvalidSubmission(
            error.field, f"{error.problem} (for the criterion {criterion.name!r})"
        ) from None


def measure_judged(
    scheme: Scheme, case: Case[Any, Any], reference: object, called: Mapping[str, Measurement]
) -> Measurement:
    """What is left for a judge once each called rubric has been measured. It is shown `reference`."""
    response, submission = read_response(case.submission), case.submission
    exhibits = {"question": submission.question, "reference": as_text(reference), "response": response.text}
    # A called rubric knows its reference, and may find an answer in a lone symbol.
    is_blank = response.is_blank and not any(
        each.inquiries or each.combine({}).extracted for each in called.values()
    )
    inquiries, images = [], images_of(submission)
    for criterion in scheme.criteria:
        if isinstance(criterion, Called):
            inquiries += [
                replace(
                    each,
                    criterion=f"{criterion.name}.{each.criterion}",
                    counts=each.counts and criterion.counts,
                )
                for each in called[criterion.name].inquiries
            ]
        elif not is_blank:
            fault = prompt(__package__, "fault") if criterion.weight < 0 else None
            parts = [scheme.guidance, criterion.instruction, prompt(__package__, "criterion"), fault]
            inquiries.append(
                Inquiry(
                    criterion=criterion.name,
                    instruction="\n\n".join(filter(None, parts)),
                    exhibits=exhibits,
                    scale=criterion.scale,
                    images=images,
                    counts=criterion.counts,
                    tools=criterion.tools,
                )
            )
    return Measurement(
        inquiries=inquiries,
        combine=lambda rulings: _combine(scheme, response, called, rulings, is_blank=is_blank),
    )


def _combine(
    scheme: Scheme,
    response: Response,
    called: Mapping[str, Measurement],
    rulings: Mapping[str, Ruling],
    *,
    is_blank: bool,
) -> Assessment:
    marks, criteria, extracted, diagram = [], [], None, None
    metrics: dict[str, float | None] = {}
    official: dict[str, Any] = {}
    flags = response_flags(response, answered=not is_blank)
    for each in scheme.criteria:
        if isinstance(each, Judged):
            own = no_answer(each.name, response) if is_blank else rulings[each.name].criterion
            marks.append(Mark(each, own.score))
            criteria.append(own.model_copy(update={"weight": each.weight}))
            continue
        assessment = _assess(each.name, called[each.name], rulings)
        marks.append(Mark(each, assessment.score, assessment.passed))
        criteria += _criteria_of(each, assessment)
        prefix = "" if each is scheme.extended else f"{each.name}."
        metrics |= {prefix + name: value for name, value in assessment.metrics.items()}
        official |= {prefix + name: value for name, value in assessment.official.items()}
        flags += [flag for flag in assessment.flags if flag != "no_answer" or len(scheme.criteria) == 1]
        extracted, diagram = extracted or assessment.extracted, diagram or assessment.diagram
    for tag in dict.fromkeys(tag for each in scheme.criteria for tag in each.tags):
        metrics[tag] = 0 if is_blank else weighted([mark for mark in marks if tag in mark.criterion.tags])
    score, passed = conclude(marks, scheme.pass_mark)
    flags += ["failed_required"] * any(mark.is_failed for mark in marks if mark.criterion.required)
    if is_blank:  # Saying nothing avoids every fault, and must not earn for that.
        score, passed = 0, None if passed is None else False
    return Assessment(
        score=score,
        passed=passed,
        criteria=criteria,
        extracted=extracted,
        metrics=metrics,
        official=official,
        flags=flags,
        diagram=diagram,
    )


def _assess(name: str, measurement: Measurement, rulings: Mapping[str, Ruling]) -> Assessment:
    """The called rubric gets its rulings under its own names."""
    own = {}
    for inquiry in measurement.inquiries:
        ruling = rulings[f"{name}.{inquiry.criterion}"]
        own[inquiry.criterion] = replace(
            ruling, criterion=ruling.criterion.model_copy(update={"name": inquiry.criterion})
        )
    return measurement.combine(own)


def _criteria_of(called: Called, assessment: Assessment) -> list[Criterion]:
    """One for the called rubric's score, and then its own."""
    inner = [
        each.model_copy(
            update={"name": f"{called.name}.{each.name}", "counts": each.counts and called.counts}
        )
        for each in assessment.criteria
    ]
    whole = Criterion(
        name=called.name,
        score=assessment.score,
        decided_by="judge" if assessment.score is None else decider_of(inner),
        rationale=inner[0].rationale if len(inner) == 1 else f"The score of the rubric {called.rubric}.",
        weight=called.weight,
        counts=called.counts,
    )
    return [whole, *inner]
