"""SGI-Bench's wet-experiment scores, faults included, but in time that is linear in the response."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

_STRICT = ("action_sequence_similarity", "parameter_accuracy", "final_score")
_SOFT = tuple(f"soft_{name}" for name in _STRICT)

_OPENING = re.compile(r"(?<!\w)(\w++)\s*+=\s*+<")
_CLOSING_LINE = re.compile(r"\n[^\S\n]*+(\))[^\S\n]*+(?![^\n])")
_SPACE = re.compile(r"\s*")
_ARGUMENT = re.compile(r"(?m)^[^\S\n]*+(\w++)[^\S\n]*+=(.*)")


class _Step(NamedTuple):
    output: str
    action: str
    values: dict[str, str]


def official_scores(reference: str, answer: str | None) -> dict[str, float | None]:
    """A score is null where the official scorer crashes."""
    scores: dict[str, float | None] = dict.fromkeys(_STRICT + _SOFT)
    if answer is not None:
        truth, given = _steps(reference), _steps(answer)
        if truth or given:
            scores.update(_with_mean(_STRICT, _sequence_similarity(truth, given), _accuracy(truth, given)))
        scores.update(_with_mean(_SOFT, *_soft_scores(truth, given)))
    return scores


def _with_mean(names: Sequence[str], sequence: float, parameters: float) -> dict[str, float]:
    return dict(zip(names, (sequence, parameters, (sequence + parameters) / 2), strict=True))


def _steps(text: str) -> list[_Step]:
    closings = [line.start(1) for line in _CLOSING_LINE.finditer(text)]
    steps = []
    position, bracket = 0, -1
    while opening := _OPENING.search(text, position):
        position = opening.end()
        if bracket < position and (bracket := text.find(">", position)) < 0:
            break
        if bracket == position or not text.startswith(">(", bracket):
            continue
        space = _SPACE.match(text, bracket + 2)
        body = space.end() if space else bracket + 2
        following = bisect_left(closings, body)
        if following == len(closings):
            break
        # A step with no arguments overlooks its own closing line if there is a later one.
        if closings[following] == body and following + 1 < len(closings):
            following += 1
        steps.append(
            _Step(opening[1], text[position:bracket].strip(), _values(text[body : closings[following]]))
        )
        position = closings[following]
    return steps


def _values(body: str) -> dict[str, str]:
    values = {}
    for key, value in _ARGUMENT.findall(body):
        value = value.strip().removesuffix(",").strip()
        values[key] = value[1:-1] if value.startswith('"') and value.endswith('"') else value
    return values


def _sequence_similarity(truth: list[_Step], given: list[_Step]) -> float:
    """It compares how the actions' names sort, which has nothing to do with the order of the steps."""
    if len(truth) != len(given):
        return 0.0
    if len(truth) <= 1:
        return 1.0
    actions = [(one.action, other.action) for one, other in zip(truth, given, strict=True)]
    discordant = sum((a < c and b > d) or (a > c and b < d) for (a, b), (c, d) in combinations(actions, 2))
    return 1 - discordant / (len(truth) * (len(truth) - 1) / 2)


class _Names:
    """The outputs of both protocols, and which of them have been found to correspond."""

    def __init__(self, truth: list[_Step], given: list[_Step]) -> None:
        self._made = {step.output for step in truth}, {step.output for step in given}
        self._known: dict[str, str] = {}

    def agreeing(self, one: _Step, other: _Step) -> int:
        """How many shared keys hold two literals, of any value, or corresponding outputs."""
        count = 0
        for key in one.values.keys() & other.values.keys():
            wanted, stated = one.values[key], other.values[key]
            if wanted in self._made[0] and stated in self._made[1]:
                count += self._known.get(stated) == wanted
            else:
                count += wanted not in self._made[0] and stated not in self._made[1]
        return count

    def link(self, one: _Step, other: _Step) -> None:
        self._known[other.output] = one.output


def _accuracy(truth: list[_Step], given: list[_Step]) -> float:
    names = _Names(truth, given)
    errors = abs(len(truth) - len(given))
    for one, other in zip(truth, given, strict=False):
        same_call = one.action == other.action and one.values.keys() == other.values.keys()
        if same_call and names.agreeing(one, other) == len(one.values):
            names.link(one, other)
        else:
            errors += 1
    return 1 - errors / max(len(truth), len(given))


def _soft_scores(truth: list[_Step], given: list[_Step]) -> tuple[float, float]:
    if not truth or not given:
        return (float(not truth and not given),) * 2
    aligned = _common_subsequence(truth, given)
    names = _Names(truth, given)
    credit = 0.0
    for one, other in aligned:
        keys = len(one.values) + len(other.values)
        # The keys' Dice overlap, times the share of shared keys that agree.
        credit += 2 * names.agreeing(one, other) / keys if keys else 1
        names.link(one, other)
    size = len(truth) * len(given)
    return len(aligned) ** 2 / size, credit**2 / size


def _common_subsequence(truth: list[_Step], given: list[_Step]) -> list[tuple[_Step, _Step]]:
    """Each column of the usual table is held as the bits of one integer, with a 0 where the length grows."""
    wanted, stated = ([" ".join(step.action.lower().split()) for step in steps] for steps in (truth, given))
    places: dict[str, int] = {}
    for index, action in enumerate(wanted):
        places[action] = places.get(action, 0) | 1 << index
    everything = (1 << len(wanted)) - 1
    columns = [everything]
    for action in stated:
        hits = columns[-1] & places.get(action, 0)
        columns.append(((columns[-1] + hits) | (columns[-1] - hits)) & everything)

    def length(row: int, column: int) -> int:
        return row - (columns[column] & ((1 << row) - 1)).bit_count()

    aligned = []
    row, column = len(wanted), len(stated)
    while row and column:
        if wanted[row - 1] == stated[column - 1]:
            row, column = row - 1, column - 1
            aligned.append((truth[row], given[column]))
        elif length(row - 1, column) >= length(row, column - 1):
            row -= 1
        else:
            column -= 1
    return aligned[::-1]
