"""How much of the reference's implementation graph the response has."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from sgieval.rubrics.idea_generation.matching import MAX_PARTS, Match
from sgieval.rubrics.ideas.order import Edge
from sgieval.rubrics.ideas.plan import Plan


@dataclass(frozen=True)
class Coverage:
    nodes: float
    edges: float | None
    """None if the reference has no dependencies."""
    broken: Sequence[Edge]
    """Dependencies whose steps are both there, but not in that order."""

    @property
    def graph(self) -> float:
        return self.nodes if self.edges is None else (self.nodes + self.edges) / 2


def coverage_of(reference: Plan, response: Plan, matches: Sequence[Match]) -> Coverage:
    """A dependency holds if a path joins the matched steps, with none back that the reference lacks."""
    theirs, ours = paths(reference), paths(response)
    place = {label: number for number, label in enumerate(reference.steps)}
    load = Counter(step for match in matches for step in match.steps)
    credits, broken = [], []
    for before, after in reference.edges:
        if before == after:
            continue
        a, b = matches[place[before]], matches[place[after]]
        shared = set(a.steps) & set(b.steps)
        pairs = [(x, y) for x in a.steps for y in b.steps if x != y]
        # A merged step holds its parts in order. One that holds the whole plan gives no order at all.
        forward = any(ours[x, y] for x, y in pairs) or any(load[step] <= MAX_PARTS for step in shared)
        back = any(ours[y, x] for x, y in pairs) and not theirs[place[after], place[before]]
        holds = forward and not back
        credits.append(min(a.credit, b.credit) * holds)
        broken += [(before, after)] * bool(a.steps and b.steps and not holds)
    return Coverage(fmean(match.credit for match in matches), fmean(credits) if credits else None, broken)


def paths(plan: Plan) -> NDArray[np.bool_]:
    """Whether a path leads from each step to each, by their places."""
    place = {label: number for number, label in enumerate(plan.steps)}
    reach = np.zeros((len(place), len(place)), bool)
    for before, after in plan.edges:
        reach[place[before], place[after]] = True
    for middle in range(len(place)):
        reach[reach[:, middle]] |= reach[middle]
    return reach


def cycles(plan: Plan) -> list[list[str]]:
    """Each set of steps that all lead back to one another."""
    reach, labels = paths(plan), list(plan.steps)
    rings = dict.fromkeys(tuple(np.flatnonzero(row)) for row in reach & reach.T if row.any())
    return [[labels[number] for number in ring] for ring in rings]
