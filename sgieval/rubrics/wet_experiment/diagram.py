"""A compared protocol, as a report draws it."""

from sgieval.limits import MAX_DRAWN_STEPS
from sgieval.rubrics.wet_experiment.comparison import Comparison, Match
from sgieval.rubrics.wet_experiment.protocol import Step
from sgieval.rubrics.wet_experiment.scoring import faults_of
from sgieval.schemas import Diagram, Node
from sgieval.wording import shorten


def diagram_of(comparison: Comparison) -> Diagram | None:
    matches, missing, extra = comparison.matches, comparison.missing, comparison.extra
    if len(matches) + max(len(missing), len(extra)) > MAX_DRAWN_STEPS:
        return None
    reference = {step.index: _node(step, state="missing") for step in missing}
    response = {step.index: _node(step, state="extra") for step in extra}
    origins = {match.response.index: match.reference.index for match in matches}
    for match in matches:
        note = shorten("; ".join(_faults(match)))
        state = "flawed" if note else "matched"
        late = sorted({origins[step.index] for step in match.late} & match.reference.sources())
        partners = [match.response.index]
        reference[match.reference.index] = _node(match.reference, state=state, broken=late, partners=partners)
        response[match.response.index] = _node(match.response, state=state, note=note)
    return Diagram(
        reference=[node for _, node in sorted(reference.items())],
        response=[node for _, node in sorted(response.items())],
    )


def _faults(match: Match) -> list[str]:
    return [*(f"must follow step {step.index + 1}" for step in match.late), *faults_of(match)]


def _node(step: Step, **fields: object) -> Node:
    return Node.model_validate(
        {"label": str(step.index + 1), "text": step.title, "after": sorted(step.sources()), **fields}
    )
