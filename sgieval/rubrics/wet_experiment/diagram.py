"""A compared protocol, as a report draws it."""

from sgieval.limits import MAX_DRAWN_STEPS
from sgieval.rubrics.wet_experiment.comparison import Comparison
from sgieval.rubrics.wet_experiment.protocol import Step
from sgieval.rubrics.wet_experiment.scoring import faults_of
from sgieval.schemas import Diagram
from sgieval.wording import shorten


def diagram_of(comparison: Comparison) -> Diagram | None:
    matches, missing, extra = comparison.matches, comparison.missing, comparison.extra
    if len(matches) + max(len(missing), len(extra)) > MAX_DRAWN_STEPS:
        return None
    reference = {step.index: _node(step, "missing") for step in missing}
    response = {step.index: _node(step, "extra") for step in extra}
    origins = {match.response.index: match.reference.index for match in matches}
    for match in matches:
        wanted, given = match.reference, match.response
        note = shorten(
            "; ".join([f"must follow step {step.index + 1}" for step in match.late] + faults_of(match))
        )
        state = "flawed" if note else "matched"
        late = sorted({origins[step.index] for step in match.late} & wanted.sources) if match.late else []
        reference[wanted.index] = _node(wanted, state) | {"broken": late, "partners": [given.index]}
        response[given.index] = _node(given, state) | {"note": note}
    sides = {"reference": reference, "response": response}
    return Diagram.model_validate(
        {side: [nodes[at] for at in sorted(nodes)] for side, nodes in sides.items()}
    )


def _node(step: Step, state: str) -> dict[str, object]:
    return {"label": str(step.index + 1), "text": step.title, "state": state, "after": sorted(step.sources)}
