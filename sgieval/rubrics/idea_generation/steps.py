"""The step-by-step comparison as a criterion: what a judge is asked, and what the Grade shows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sgieval.rubrics.idea_generation.coverage import Coverage, coverage_of
from sgieval.rubrics.idea_generation.diagram import diagram_of
from sgieval.rubrics.idea_generation.matching import MAX_PARTS, Match
from sgieval.rubrics.ideas.plan import Plan
from sgieval.rubrics.response import cite
from sgieval.rubrics.rubric import Inquiry, Ruling, prompt
from sgieval.rubrics.scales import Matching
from sgieval.schemas import Criterion, Diagram
from sgieval.wording import numbered, shorten

NAME = "graph_coverage"
_NAMED_EDGES = 20


def inquiry_for(reference: Plan, response: Plan, matches: Sequence[Match]) -> list[Inquiry]:
    """The judge sees no order, so that the order cannot change which steps match."""
    unsettled = [
        text for text, match in zip(reference.steps.values(), matches, strict=True) if not match.is_settled
    ]
    if not unsettled or not response.steps:
        return []
    inquiry = Inquiry(
        criterion=NAME,
        instruction=prompt(__package__, "steps"),
        exhibits={"reference": numbered(unsettled), "response": numbered(list(response.steps.values()))},
        scale=Matching(items=len(unsettled), options=len(response.steps)),
        why=f"embeddings cannot settle {len(unsettled)} of the reference's steps",
    )
    return [inquiry]


def compare(
    reference: Plan,
    response: Plan,
    matches: Sequence[Match],
    ruling: Ruling | None,
    sources: Mapping[str, str],
) -> tuple[Criterion, Coverage, Diagram]:
    criterion = Criterion(name=NAME, score=None, decided_by="embedding", rationale="")
    if ruling and ruling.criterion.score is not None:
        links, criterion = iter(ruling.links), ruling.criterion
        matches = [
            match if match.is_settled else Match(own := next(links), float(bool(own)), True)
            for match in matches
        ]
        # One step that is said to do everything earns no more than a merge can.
        load = Counter(step for match in matches for step in match.steps)
        matches = [
            replace(match, credit=min(1, sum(MAX_PARTS / load[step] for step in match.steps)))
            for match in matches
        ]
    elif ruling and ruling.criterion.error:
        criterion = ruling.criterion
    coverage, labels, texts = (
        coverage_of(reference, response, matches),
        list(response.steps),
        list(response.steps.values()),
    )
    lines, evidence = [criterion.rationale], []
    for (label, text), match in zip(reference.steps.items(), matches, strict=True):
        by = " and ".join(labels[place] for place in match.steps)
        finding = f"covered by step {by}" if by else "missing"
        if not match.is_settled:
            finding = f"perhaps step {by}, for {match.credit:.2f}" if by else "not found"
        lines.append(f"Reference step {label}, {finding}: {shorten(text, 100)}")
        # A step is read without its markup and line breaks, so its source may not have it as it stands.
        quotes = [("reference", text), *(("response", texts[place]) for place in match.steps)]
        evidence += [item for source, quote in quotes for item in cite(source, quote, sources[source])]
    if coverage.broken:
        lines.append(f"Dependencies that do not hold: {listed(coverage.broken)}.")
    if not all(match.is_settled for match in matches) and not criterion.error:
        lines.append("A judge would settle the steps that are estimated or not found (set SGIEVAL_JUDGES).")
    update = {
        "score": None if criterion.error else round(coverage.graph, 4),
        "rationale": "\n".join(filter(None, lines)),
        "evidence": [*evidence, *(item for item in criterion.evidence if item not in evidence)],
    }
    return criterion.model_copy(update=update), coverage, diagram_of(reference, response, matches, coverage)


def listed(edges: Sequence[tuple[str, str]]) -> str:
    more = len(edges) - _NAMED_EDGES
    return ", ".join(f"{a} -> {b}" for a, b in edges[:_NAMED_EDGES]) + f" and {more} more" * (more > 0)
