"""Which of the response's steps do the work of each reference step."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from sgieval.rubrics.ideas.wording import ramp
from sgieval.tools.embeddings.meanings import Meanings

CLEAR = 0.8
"""Two different steps of one real plan are seldom this alike: 95% of them stay under 0.75."""
UNRELATED = 0.25
"""Steps of a bakery reach about this. True paraphrases start even lower, so only a judge can rule one out."""
MAX_PARTS = 3
"""How many steps can be merged into one, or one split into."""

_GAIN = 0.03
"""What a further part must add to the likeness of the whole. A mere neighbour of a step lowers it."""


@dataclass(frozen=True)
class Match:
    steps: Sequence[int] = ()
    """Places in the response's list."""
    credit: float = 0
    is_settled: bool = False


def match_steps(reference: Sequence[str], response: Sequence[str], meanings: Meanings) -> list[Match]:
    """One match for each reference step. Those that are not settled are estimates, for a judge to replace."""
    if not response:
        return [Match(is_settled=True)] * len(reference)
    cosines = meanings.between(reference, response).round(4)
    # Of equal steps, the one at the same place is taken.
    leaning = cosines - 1e-7 * abs(np.subtract.outer(range(len(reference)), range(len(response))))
    links = [(a, b) for a, b in _assign(np.where(cosines >= CLEAR, leaning, 0)) if cosines[a, b] >= CLEAR]
    links += _merges(
        links, cosines, lambda parts, b: meanings.to_whole([response[b]], [reference[a] for a in parts])[0]
    )
    turned = [(b, a) for a, b in links]
    splits = _merges(
        turned, cosines.T, lambda parts, a: meanings.to_whole([reference[a]], [response[b] for b in parts])[0]
    )
    links += [(a, b) for b, a in splits]

    matches = [Match()] * len(reference)
    for a, b in links:
        matches[a] = Match(sorted([*matches[a].steps, b]), 1, is_settled=True)
    rest = np.maximum(leaning - UNRELATED, 0)
    rest[[a for a, _ in links], :] = rest[:, [b for _, b in links]] = 0
    for a, b in _assign(rest):
        if rest[a, b] > 0:
            matches[a] = Match([b], ramp(cosines[a, b], UNRELATED, CLEAR))
    return matches


def _assign(weights: np.ndarray) -> Iterator[tuple[int, int]]:
    rows, columns = linear_sum_assignment(weights, maximize=True)
    return zip(rows.tolist(), columns.tolist(), strict=True)


def _merges(
    links: Sequence[tuple[int, int]], cosines: np.ndarray, likeness: Callable[[Sequence[int], int], float]
) -> list[tuple[int, int]]:
    """Further links from unmatched rows to a column that is clearly the sum of several rows."""
    free = set(range(len(cosines))) - {row for row, _ in links}
    found = []
    for column in np.argsort(-cosines.max(0), kind="stable").tolist():
        own = [row for row, linked in links if linked == column]
        parts, best = list(own), likeness(own, column) if own else 0
        near = sorted(
            (row for row in free if cosines[row, column] > UNRELATED), key=lambda row: -cosines[row, column]
        )
        near = near[: 2 * MAX_PARTS]
        while near and len(parts) < MAX_PARTS:
            joint, row = max((likeness([*parts, row], column), row) for row in near)
            if joint < best + _GAIN:
                break
            parts, best = [*parts, row], joint
            near.remove(row)
        if best >= CLEAR and len(parts) > 1:
            found += [(row, column) for row in parts[len(own) :]]
            free -= set(parts)
    return found
