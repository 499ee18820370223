"""How a response's protocol differs from the reference, step by step."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sgieval.rubrics.wet_experiment.alignment import Pairs, align
from sgieval.rubrics.wet_experiment.literals import same_literal, spelling
from sgieval.rubrics.wet_experiment.protocol import Pool, Step, Value, Wire

Outcome = Literal["right", "missing", "extra", "miswired", "wrong", "unchecked"]

_MAX_DETOUR = 20
"""How many inserted steps a wire is followed back through."""


class Parameter(NamedTuple):
    key: str
    outcome: Outcome
    expected: str = ""
    given: str = ""
    wired: bool = False
    """The reference passes an earlier step's output here."""


class Match(NamedTuple):
    reference: Step
    response: Step
    parameters: Sequence[Parameter]
    needs: Sequence[Step]
    """The response's steps that, by the reference's dependencies, must come first."""
    late: Sequence[Step]
    """Those of them that do not."""


@dataclass(frozen=True, kw_only=True)
class Comparison:
    matches: Sequence[Match]
    missing: Sequence[Step]
    extra: Sequence[Step]
    outside_pool: Sequence[Step] | None
    """None if there is no pool."""


def compare(reference: Sequence[Step], response: Sequence[Step], pool: Pool, tolerance: float) -> Comparison:
    pairs = align(reference, response)
    partners = {theirs: response[ours] for ours, theirs in pairs.items()}
    needs = _needs(reference, partners)
    wiring = _Wiring(reference, response, pairs)
    matches = []
    for step in reference:
        if partner := partners.get(step.index):
            needed = [partners[index] for index in sorted(needs[step.index])]
            late = [each for each in needed if each.index > partner.index]
            matches.append(Match(step, partner, _parameters(step, partner, wiring, tolerance), needed, late))
    # An action that the reference itself takes from outside the pool is no fault of the response.
    allowed = {*pool, *(step.action for step in reference)}
    return Comparison(
        matches=matches,
        missing=[step for step in reference if step.index not in partners],
        extra=[step for step in response if step.index not in pairs],
        outside_pool=[step for step in response if step.action not in allowed] if pool else None,
    )


def _needs(reference: Sequence[Step], present: Mapping[int, Step]) -> list[set[int]]:
    """Each step's dependencies. One that runs through a missing step still binds the steps on either side."""
    needs: list[set[int]] = []
    for step in reference:
        needs.append({need for at in step.sources for need in ([at] if at in present else needs[at])})
    return needs


class _Wiring:
    def __init__(self, reference: Sequence[Step], response: Sequence[Step], pairs: Pairs) -> None:
        self._reference, self._response, self._pairs = reference, response, pairs
        self._present = set(pairs.values())

    def agrees(self, wanted: Sequence[Wire], given: Sequence[Wire]) -> bool:
        """A missing or an inserted step is charged as such, and not again for the wires that it breaks."""
        if len(wanted) == len(given) == 1 and self._leads_to(given[0], wanted[0]):
            return True
        required = [wire for wire in wanted if wire.step in self._present]
        if not all(any(self._leads_to(wire, source) for wire in given) for source in required):
            return False
        strays = [w for w in given if w.firm and not any(self._leads_to(w, source) for source in required)]
        return len(strays) <= len(wanted) - len(required)

    def is_inserted(self, wires: Sequence[Wire]) -> bool:
        return not any(wire.step in self._pairs for wire in wires)

    def _leads_to(self, wire: Wire, source: Wire) -> bool:
        if wire.step in self._pairs:
            same_outputs = len(self._response[wire.step].outputs) == len(self._reference[source.step].outputs)
            return self._pairs[wire.step] == source.step and (wire.slot == source.slot or not same_outputs)
        inserted = [wire.step]
        for _ in range(_MAX_DETOUR):
            if not inserted:
                break
            earlier = {at for index in inserted for at in self._response[index].sources}
            if any(self._pairs.get(at) == source.step for at in earlier):
                return True
            inserted = [at for at in earlier if at not in self._pairs][:_MAX_DETOUR]
        return False


def _parameters(expected: Step, given: Step, wiring: _Wiring, tolerance: float) -> list[Parameter]:
    parameters = []
    for key, wanted in expected.arguments.items():
        stated = given.arguments.get(key)
        wired = bool(wanted.wires and _firm(wanted.wires))
        if stated is None:
            outcome: Outcome = "missing"
        elif not wanted.wires and wanted == stated:
            outcome = "right"
        else:
            outcome = _outcome(key, wanted, stated, wiring, tolerance)
        parameters.append(Parameter(key, outcome, wanted.text, stated.text if stated else "", wired))
    extra = [key for key in given.arguments if key not in expected.arguments]
    return parameters + [Parameter(key, "extra", given=given.arguments[key].text) for key in extra]


def _outcome(key: str, wanted: Value, stated: Value, wiring: _Wiring, tolerance: float) -> Outcome:
    if sources := _firm(wanted.wires):
        if not wiring.agrees(sources, stated.wires):
            return "miswired"
        if not wanted.literal:
            # A list may add a reagent to the right inputs. A lone name may be that of a missing step.
            return "unchecked" if stated.adds_text else "right"
    elif wanted.wires and stated.wires and wiring.agrees(wanted.wires, stated.wires):
        return "right"
    elif _firm(stated.wires):
        if spelling(stated.text) == spelling(wanted.text):
            return "right"
        # A reagent that the response prepares in a step of its own may still be the right one.
        return "unchecked" if wiring.is_inserted(stated.wires) else "miswired"
    verdict = same_literal(wanted.literal, stated.literal, key, tolerance)
    return "unchecked" if verdict is None else "right" if verdict else "wrong"


def _firm(wires: Iterable[Wire]) -> list[Wire]:
    return [wire for wire in wires if wire.firm]
