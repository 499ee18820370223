"""The score of a compared protocol, and the words that explain it.

    credit of a matched step = (1/4 + 3/4 × share of its parameters that are right)
                               × share of its dependencies that come before it
    score = total credit / (matched + missing + extra steps) × share of steps that are in the pool

The divisor does not shrink when a step is left out, so leaving out a badly done step never pays.
"""

from collections.abc import Sequence

from sgieval.rubrics.response import cite
from sgieval.rubrics.wet_experiment.comparison import Comparison, Match, Parameter
from sgieval.rubrics.wet_experiment.protocol import Step
from sgieval.schemas import Criterion, Evidence
from sgieval.wording import shorten

ACTION_CREDIT = 0.25
"""The right action on the wrong material is worth little, but more than leaving it out."""

_MAX_NAMED = 200
"""More faults of one kind than any real protocol has steps. The rest are counted."""
_MAX_QUOTED = 10
_FAULTS = {
    "missing": "lacks {key}",
    "extra": "has an extra {key}",
    "miswired": "is miswired: {key} is {given!r}, where the reference has {expected!r}",
    "wrong": "has {key} = {given!r}, not {expected!r}",
}


def score(comparison: Comparison) -> float:
    steps = len(comparison.matches) + len(comparison.missing) + len(comparison.extra)
    pool_use = _pool_use(comparison)
    return sum(map(_credit, comparison.matches)) / steps * (1 if pool_use is None else pool_use)


def metrics(comparison: Comparison) -> dict[str, float | None]:
    """A share is null where there is nothing to measure."""
    matches = comparison.matches
    parameters = [parameter for match in matches for parameter in match.parameters]
    shared = [parameter for parameter in parameters if parameter.outcome not in ("missing", "extra")]
    needs, late = sum(len(match.needs) for match in matches), sum(len(match.late) for match in matches)
    return {
        "step_precision": _share(len(matches), len(matches) + len(comparison.extra)),
        "step_recall": _share(len(matches), len(matches) + len(comparison.missing)),
        "order": _share(needs - late, needs),
        "parameter_keys": _share(len(shared), len(parameters)),
        "wiring": _right([p for p in shared if p.wired or p.outcome == "miswired"], fault="miswired"),
        "values": _right(
            [p for p in shared if not p.wired and p.outcome in ("right", "wrong")], fault="wrong"
        ),
        "pool_use": _pool_use(comparison),
        "unchecked_values": sum(parameter.outcome == "unchecked" for parameter in parameters),
    }


def criteria(comparison: Comparison, reference: str, response: str) -> list[Criterion]:
    matches, missing, extra = comparison.matches, comparison.missing, comparison.extra
    misordered = [match for match in matches if match.late]
    faulty = [(match, p) for match in matches for p in match.parameters if p.outcome in _FAULTS]
    parameters = sum(len(match.parameters) for match in matches)
    found = [
        _criterion(
            "steps",
            len(matches) / (len(matches) + len(missing) + len(extra)),
            [f"Missing: reference step {step}." for step in missing]
            + [f"Extra: step {step}." for step in extra],
            f"All {len(matches)} steps are there, and no others.",
            _quote("reference", missing, reference) + _quote("response", extra, response),
        ),
        _criterion(
            "order",
            1 - (_share(sum(len(m.late) for m in matches), sum(len(m.needs) for m in matches)) or 0),
            [
                f"Misordered: step {m.response} must follow step {', '.join(map(str, m.late))}."
                for m in misordered
            ],
            "No step comes before one that it needs.",
            _quote("response", [match.response for match in misordered], response),
        ),
        _criterion(
            "parameters",
            1 - (_share(len(faulty), parameters) or 0),
            [f"Step {match.response} {_fault(parameter)}." for match, parameter in faulty],
            "No key, wire or value of a matched step is wrong.",
            [e for _, p in faulty[:_MAX_QUOTED] for e in cite("response", p.given, response)],
        ),
    ]
    if comparison.outside_pool is not None:
        faults = [f"Not in the pool: step {step}." for step in comparison.outside_pool]
        found.append(
            _criterion("action_pool", _pool_use(comparison), faults, "Every action is in the pool.", [])
        )
    return found


def faults_of(match: Match) -> list[str]:
    return [_fault(parameter) for parameter in match.parameters if parameter.outcome in _FAULTS]


def _credit(match: Match) -> float:
    wrong = _share(sum(p.outcome in _FAULTS for p in match.parameters), len(match.parameters)) or 0
    late = _share(len(match.late), len(match.needs)) or 0
    return (1 - (1 - ACTION_CREDIT) * wrong) * (1 - late)


def _pool_use(comparison: Comparison) -> float | None:
    if comparison.outside_pool is None:
        return None
    steps = len(comparison.matches) + len(comparison.extra)
    return _share(steps - len(comparison.outside_pool), steps)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _right(parameters: Sequence[Parameter], *, fault: str) -> float | None:
    return _share(sum(parameter.outcome != fault for parameter in parameters), len(parameters))


def _fault(parameter: Parameter) -> str:
    given, expected = shorten(parameter.given, 80), shorten(parameter.expected, 80)
    return _FAULTS[parameter.outcome].format(key=parameter.key, given=given, expected=expected)


def _quote(source: str, steps: Sequence[Step], text: str) -> list[Evidence]:
    return [evidence for step in steps[:_MAX_QUOTED] for evidence in cite(source, step.title, text)]


def _criterion(
    name: str, share: float | None, faults: list[str], clean: str, evidence: list[Evidence]
) -> Criterion:
    if len(faults) > _MAX_NAMED:
        faults = [*faults[:_MAX_NAMED], f"And {len(faults) - _MAX_NAMED:,} more."]
    return Criterion(
        name=name, score=share, decided_by="rule", rationale="\n".join(faults) or clean, evidence=evidence
    )
