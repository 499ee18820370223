"""From what was measured and what the jury said to the four dimensions."""

from collections.abc import Mapping
from statistics import fmean

from sgieval.rubrics.idea_generation import steps
from sgieval.rubrics.idea_generation.coverage import cycles
from sgieval.rubrics.idea_generation.findings import Findings
from sgieval.rubrics.idea_generation.votes import DIMENSIONS, name_of, votes_in
from sgieval.rubrics.ideas.plan import MAX_STEPS, Plan
from sgieval.rubrics.rubric import Assessment, Ruling
from sgieval.schemas import Criterion
from sgieval.wording import shorten

COVERAGES = ("node_coverage", "edge_coverage", "graph_coverage")


def assess(
    findings: Findings,
    plan: Plan,
    reference: Plan,
    rulings: Mapping[str, Ruling],
    counting: set[str],
    sources: Mapping[str, str],
) -> Assessment:
    """`counting` names the rulings that enter the score. `sources` has the texts that may be quoted."""
    rings, relevance = cycles(plan), findings.pitch.relevance
    coverages: list[float | None] = [None] * 3
    compared: list[Criterion] = []
    diagram = None
    if reference.steps:
        criterion, coverage, diagram = steps.compare(
            reference, plan, findings.matches, rulings.get(steps.NAME), sources
        )
        compared, soundness, basis = [criterion], coverage.graph, "It covers {:.0%} of the reference's graph."
        coverages = coverages if criterion.error else [coverage.nodes, coverage.edges, coverage.graph]
    else:
        soundness, basis = (
            findings.concreteness * plan.joined_share,
            "With no reference steps, this is how concrete its own are: {:.0%}.",
        )
    remarks = {
        f"These steps form cycles: {shorten('; '.join(', '.join(ring) for ring in rings))}.": rings,
        f"These edges name a step that is not there: {steps.listed(plan.dangling)}.": plan.dangling,
        "It gives no order, so its steps are taken as listed.": len(plan.steps) > 1 and not plan.has_order,
        f"Only its first {MAX_STEPS} steps are read.": plan.left_out,
    }
    feasibility = Criterion(
        name="feasibility",
        score=round(soundness * relevance, 4),
        decided_by=compared[0].decided_by if compared else "embedding",
        rationale=" ".join(
            [
                basis.format(soundness),
                *findings.pitch.relevance_remarks(),
                *(remark for remark, holds in remarks.items() if holds),
            ]
        ),
    )
    measured = (findings.effectiveness, findings.novelty, findings.detailedness, feasibility)
    judged = votes_in(rulings)
    dimensions = [
        _joined(name, own, judged[name] if name_of(name) in counting else None)
        for name, own in zip(DIMENSIONS, measured, strict=True)
    ]
    metrics = {
        **{each.name: each.score for each in dimensions},
        **{name: value and round(value, 4) for name, value in zip(COVERAGES, coverages, strict=True)},
        "relevance": round(relevance, 4),
        "nearest_similarity": findings.nearest,
        "cycles": len(rings),
        "dangling_edges": len(plan.dangling),
    }
    return Assessment(
        score=round(fmean(each.score for each in dimensions if each.score is not None), 4),
        criteria=[*dimensions, *compared, *judged.values()],
        metrics=metrics,
        diagram=diagram,
    )


def _joined(name: str, measured: Criterion | None, judged: Criterion | None) -> Criterion:
    """The mean of the two, or whichever there is."""
    if measured is None:
        rationale = "There is no prior work to measure against, so this is the jury's alone."
        measured = Criterion(name=name, score=None, decided_by="judge", rationale=rationale)
    if judged is None or judged.score is None:
        return measured
    both = [score for score in (measured.score, judged.score) if score is not None]
    finding = f"Measured {both[0]:.2f}, judged {judged.score:.2f}. " * (len(both) == 2)
    update = {
        "score": round(fmean(both), 4),
        "decided_by": judged.decided_by,
        "rationale": finding + measured.rationale,
    }
    return measured.model_copy(update=update)
