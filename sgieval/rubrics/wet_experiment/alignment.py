"""Pairing the response's steps with the reference's, by action and wiring, not by position."""

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence

from sgieval.rubrics.wet_experiment.literals import gist
from sgieval.rubrics.wet_experiment.protocol import Step

Pairs = dict[int, int]
"""For each paired step of the response, the index of the reference's step."""

_ROUNDS = 3
"""A pairing informs its neighbours' in the next round. Real protocols settle in two."""
_SPARE_CANDIDATES = 100
"""Uses of one action, beyond the reference's own count, that compete for a place. Later ones are extra."""
_POSITION_WEIGHT = 1e-3
"""Position only breaks ties."""


def align(reference: Sequence[Step], response: Sequence[Step]) -> Pairs:
    """Steps pair only if their actions are the same, and as many pair as can."""
    uses = Counter(step.action for step in reference), Counter(step.action for step in response)
    repeated = {action for action, count in uses[0].items() if count * uses[1][action] > 1}
    if not repeated:
        places = {step.action: step.index for step in reference}
        return {step.index: places[step.action] for step in response if step.action in places}
    names: dict[Hashable, int] = {}
    sides = _Side(reference, repeated, names), _Side(response, repeated, names)
    pairs = _pair_twins(*sides)
    _pair_the_rest(*sides, pairs)
    return pairs


class _Side:
    """A protocol as a graph. `names` numbers equal structures alike on both sides."""

    def __init__(self, steps: Sequence[Step], repeated: Container[str], names: dict[Hashable, int]) -> None:
        self.steps = steps
        self.inputs = [
            [(key, wire) for key, value in step.arguments.items() for wire in value.wires] for step in steps
        ]
        self._uses: list[list[tuple[str, int]]] = [[] for _ in steps]
        for index, inputs in enumerate(self.inputs):
            for key, wire in inputs:
                self._uses[wire.step].append((key, index))
        self._values = [
            frozenset((key, gist(value.literal)) for key, value in step.arguments.items())
            if step.action in repeated
            else frozenset()
            for step in steps
        ]
        actions = [step.action for step in steps]
        self._shapes = self._signatures(actions, names)
        self.signatures = self._signatures(list(zip(actions, self._values, strict=True)), names)

    def _signatures(self, own: Sequence[Hashable], names: dict[Hashable, int]) -> list[int]:
        """For each step, a number that stands for all that leads to it and all that follows from it."""
        past: list[int] = []
        for index, inputs in enumerate(self.inputs):
            history = frozenset((key, past[wire.step]) for key, wire in inputs if wire.firm)
            past.append(names.setdefault((own[index], history), len(names)))
        whole = [0] * len(own)
        for index in reversed(range(len(own))):
            fate = tuple(sorted((key, whole[user]) for key, user in self._uses[index] if user > index))
            whole[index] = names.setdefault((past[index], fate), len(names))
        return whole

    def features(self, index: int, partners: Mapping[int, int]) -> Iterator[Hashable]:
        """What a step could share with its partner. `partners` gives paired neighbours a common name."""
        yield self._shapes[index]
        for key, pieces in self._values[index]:
            yield from (key, (key, pieces), *((key, piece) for piece in pieces))
        sources = [(key, wire.step) for key, wire in self.inputs[index]]
        for direction, links in (("from", sources), ("to", self._uses[index])):
            for key, neighbour in links:
                yield direction, key, self.steps[neighbour].action
                if neighbour in partners:
                    yield direction, key, partners[neighbour]


def _pair_twins(reference: _Side, response: _Side) -> Pairs:
    """Pair steps whose whole past and future agree, keeping parallel branches apart."""
    candidates = defaultdict(list)
    for index, signature in enumerate(response.signatures):
        candidates[signature].append(index)
    pairs: Pairs = {}
    for index, signature in enumerate(reference.signatures):
        if twins := candidates[signature][:_SPARE_CANDIDATES]:
            sources = {(key, wire.step) for key, wire in reference.inputs[index]}
            shared = [
                sum((key, pairs.get(wire.step)) in sources for key, wire in response.inputs[twin])
                for twin in twins
            ]
            pairs[candidates[signature].pop(shared.index(max(shared)))] = index
    return pairs


def _pair_the_rest(reference: _Side, response: _Side, pairs: Pairs) -> None:
    taken = set(pairs.values())
    groups: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for step in reference.steps:
        if step.index not in taken:
            groups[step.action][0].append(step.index)
    for step in response.steps:
        if step.index not in pairs and step.action in groups:
            rows, columns = groups[step.action]
            if len(columns) < len(rows) + _SPARE_CANDIDATES:
                columns.append(step.index)

    pairs.update({columns[0]: rows[0] for rows, columns in groups.values() if len(rows) == len(columns) == 1})
    contested = [(rows, columns) for rows, columns in groups.values() if len(rows) * len(columns) > 1]
    for _ in range(_ROUNDS):
        before = dict(pairs)
        for rows, columns in contested:
            assigned = _assign(reference, response, rows, columns, pairs)
            for column in columns:
                pairs.pop(column, None)
            pairs.update(assigned)
        if pairs == before:
            break


def _assign(reference: _Side, response: _Side, rows: list[int], columns: list[int], pairs: Pairs) -> Pairs:
    """Among the steps of one action, the pairing that shares the most features."""
    import numpy as np
    from scipy.optimize import linear_sum_assignment

    itself = {index: index for index in range(len(reference.steps))}
    holders: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for row, index in enumerate(rows):
        for feature in set(reference.features(index, itself)):
            holders[feature][0].append(row)
    for column, index in enumerate(columns):
        for feature in holders.keys() & set(response.features(index, pairs)):
            holders[feature][1].append(column)

    places = np.array(rows) / len(reference.steps), np.array(columns) / len(response.steps)
    shared = -_POSITION_WEIGHT * np.subtract.outer(*places) ** 2
    for having_rows, having_columns in holders.values():
        if having_columns:
            shared[np.ix_(having_rows, having_columns)] += 1
    best = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
    return {columns[column]: rows[row] for row, column in best}
