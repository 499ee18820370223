"""Pairing the response's steps with the reference's, by action and wiring, not by position."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

from sgieval.rubrics.wet_experiment.literals import spelling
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
    sides = _Side(reference), _Side(response)
    pairs = _pair_twins(*sides)
    _pair_the_rest(*sides, pairs)
    return pairs


class _Side:
    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps
        self.inputs = [
            [(key, wire.step) for key, value in step.arguments.items() for wire in value.wires if wire.firm]
            for step in steps
        ]
        self.uses: list[list[tuple[str, int]]] = [[] for _ in steps]
        for step in steps:
            for key, value in step.arguments.items():
                for wire in value.wires:
                    self.uses[wire.step].append((key, step.index))
        self.literals = [
            frozenset((key, spelling(value.literal)) for key, value in step.arguments.items())
            for step in steps
        ]

    def signatures(self, names: dict[Hashable, int]) -> list[int]:
        """For each step, a number that stands for all that leads to it and all that follows from it."""
        own = [(step.action, self.literals[step.index]) for step in self.steps]
        past: list[int] = []
        for index, inputs in enumerate(self.inputs):
            history = frozenset((key, past[source]) for key, source in inputs)
            past.append(names.setdefault((own[index], history), len(names)))
        future = [0] * len(own)
        for index in reversed(range(len(own))):
            fate = tuple(sorted((key, future[user]) for key, user in self.uses[index] if user > index))
            future[index] = names.setdefault((past[index], fate), len(names))
        return future

    def features(self, index: int, partners: Mapping[int, int]) -> Iterator[Hashable]:
        """What a step could share with its partner. `partners` gives paired neighbours a common name."""
        yield from self.literals[index]
        yield from ((key, "key") for key in self.steps[index].arguments)
        inputs = [(k, w.step) for k, value in self.steps[index].arguments.items() for w in value.wires]
        for direction, links in (("from", inputs), ("to", self.uses[index])):
            for key, neighbour in links:
                yield direction, key, self.steps[neighbour].action
                if neighbour in partners:
                    yield direction, key, partners[neighbour]


def _pair_twins(reference: _Side, response: _Side) -> Pairs:
    """Pair steps whose whole past and future agree, keeping parallel branches apart."""
    names: dict[Hashable, int] = {}
    wanted = reference.signatures(names)
    candidates = defaultdict(list)
    for index, signature in enumerate(response.signatures(names)):
        candidates[signature].append(index)
    pairs: Pairs = {}
    for index, signature in enumerate(wanted):
        if twins := candidates[signature][:_SPARE_CANDIDATES]:
            inputs = set(reference.inputs[index])
            twin = max(twins, key=lambda at: sum((k, pairs.get(s)) in inputs for k, s in response.inputs[at]))
            candidates[signature].remove(twin)
            pairs[twin] = index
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
