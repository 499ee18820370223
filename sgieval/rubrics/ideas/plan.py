"""An idea's implementation graph: its steps, and which must come before which."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

from sgieval.rubrics.fields import unpacked
from sgieval.rubrics.ideas.order import Edge, read_order
from sgieval.rubrics.ideas.steps import label_of, read_steps
from sgieval.wording import as_text

MAX_STEPS = 200
"""Real plans have 5 to 15."""

_MAX_LINKS = 4 * MAX_STEPS**2


@dataclass(frozen=True)
class Plan:
    steps: Mapping[str, str] = field(default_factory=dict)
    """By label."""
    edges: Sequence[Edge] = ()
    dangling: Sequence[Edge] = ()
    """Edges that name a step that is not there."""
    has_order: bool = False
    """If not, the edges chain the steps as they are listed."""
    left_out: int = 0
    """Steps past the limit."""

    @property
    def joined_share(self) -> float:
        """Of its edges, those whose steps are both there."""
        return len(self.edges) / (len(self.edges) + len(self.dangling)) if self.dangling else 1


def read_plan(steps: object, order: object) -> Plan:
    listed = list(read_steps(unpacked(steps)))
    texts: dict[str, str] = {}
    links: list[Edge] = []
    for number, step in enumerate(listed[:MAX_STEPS], 1):
        # Markdown numbers every item 1, and phases each start again.
        label = next(each for each in (step.label, str(number), f"{number}+") if each and each not in texts)
        texts[label] = step.text
        links += [(label_of(need), label) for need in step.needs[:MAX_STEPS]]
    links += islice(read_order(unpacked(order), texts), _MAX_LINKS) if texts else ()
    links = list(dict.fromkeys(links))
    edges = [edge for edge in links if edge[0] in texts and edge[1] in texts]
    dangling = [edge for edge in links if edge[0] not in texts or edge[1] not in texts]
    # Words that name few of the steps are a remark on the order, or the order of phases.
    is_remark = 2 * len({end for edge in edges for end in edge}) < len(texts) and re.search(
        "[A-Za-z]{4}", as_text(order)
    )
    has_order = bool(edges) and not is_remark
    return Plan(
        texts,
        edges if has_order else list(pairwise(texts)),
        [] if is_remark else dangling,
        has_order,
        len(listed) - len(texts),
    )
