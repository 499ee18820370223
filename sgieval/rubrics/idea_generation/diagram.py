"""Two implementation graphs and their matches, as a report draws them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sgieval.rubrics.idea_generation.coverage import Coverage
from sgieval.rubrics.idea_generation.matching import Match
from sgieval.rubrics.ideas.order import Edge
from sgieval.rubrics.ideas.plan import Plan
from sgieval.schemas import Diagram, Node
from sgieval.wording import shorten


def diagram_of(reference: Plan, response: Plan, matches: Sequence[Match], coverage: Coverage) -> Diagram:
    needs, broken = _sources(reference, reference.edges), _sources(reference, coverage.broken)
    own_needs, used = (
        _sources(response, response.edges),
        {place for match in matches for place in match.steps},
    )
    return Diagram(
        reference=[
            Node(
                label=label,
                text=shorten(text),
                state="missing" if not match.steps else "matched" if match.credit == 1 else "flawed",
                note=f"covered for {match.credit:.2f}" if match.steps and match.credit < 1 else "",
                after=needs[label],
                broken=broken[label],
                partners=list(match.steps),
            )
            for (label, text), match in zip(reference.steps.items(), matches, strict=True)
        ],
        response=[
            Node(
                label=label,
                text=shorten(text),
                state="matched" if place in used else "extra",
                after=own_needs[label],
            )
            for place, (label, text) in enumerate(response.steps.items())
        ],
    )


def _sources(plan: Plan, edges: Iterable[Edge]) -> dict[str, list[int]]:
    places, sources = {label: place for place, label in enumerate(plan.steps)}, defaultdict(list)
    for before, after in edges:
        sources[after].append(places[before])
    return sources
