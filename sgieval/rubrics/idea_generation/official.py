"""SGI-Bench's idea scorer, faults included."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np

from sgieval.json_text import as_json
from sgieval.rubrics.fields import unpacked
from sgieval.rubrics.idea_generation.votes import DIMENSIONS
from sgieval.rubrics.ideas.reading import MAX_IDEA_CHARS, Idea
from sgieval.rubrics.ideas.reference import IdeaReference
from sgieval.schemas import Criterion, Submission
from sgieval.tools.embeddings.meanings import Meanings

_SECTIONS = (
    "Idea",
    "ImplementationSteps",
    "ImplementationOrder",
    "Dataset",
    "EvaluationMetrics",
    "ExpectedOutcome",
)
_VOTES_TO_WIN = dict.fromkeys(DIMENSIONS, 4 / 6) | {"novelty": 5 / 6}
_MAX_SENTENCES = 500


@dataclass(frozen=True, kw_only=True)
class Entry:
    """What the scorer reads of one row."""

    generated: Mapping[str, Any]
    idea: str
    sentences: Sequence[str]
    keywords: str
    prior: Sequence[str] | None
    recent: Sequence[str] | None
    """Either is None where reading it raises upstream."""
    reference: IdeaReference
    is_approximate: bool

    @property
    def texts(self) -> list[str]:
        return [self.idea, self.keywords, *self.sentences, *(self.prior or ()), *(self.recent or ())]


def entry_of(submission: Submission, reference: IdeaReference, ours: Idea | None) -> Entry | None:
    """None where the scorer crashes."""
    generated, is_exact = _generated(submission, ours)
    if not isinstance(generated, Mapping) or not isinstance(idea := generated.get("Idea", ""), str):
        return None
    sentences = [each.strip() for each in re.split(r"[.!?。！？]", idea) if len(each.strip()) > 10]
    columns, recent = (
        [reference.related_work or {}, reference.existing_solutions or {}],
        reference.related_work_test,
    )
    keywords = reference.keywords or []
    return Entry(
        generated=generated,
        idea=idea,
        sentences=sentences[:_MAX_SENTENCES],
        keywords=", ".join(map(str, keywords)) if isinstance(keywords, list) else str(keywords),
        prior=[str(text) for each in columns for text in each.values()]
        if all(isinstance(each, Mapping) for each in columns)
        else None,
        recent=[f"{key}: {text}" for key, text in recent.items()] if isinstance(recent, Mapping) else None,
        reference=reference,
        is_approximate=not is_exact
        or len(sentences) > _MAX_SENTENCES
        or None in (reference.keywords, recent),
    )


def objective_scores(entry: Entry, minilm: Meanings) -> dict[str, float]:
    def distance(texts: Sequence[str]) -> float:
        return _clamp(10 * (1 - minilm.between([entry.idea], texts).mean()))

    novelty = 0.0
    if entry.prior is not None and entry.recent is not None:
        # The mean of no recent work is NaN upstream, which its clamp turns into 10.
        novelty = (
            (distance(entry.prior) if entry.prior else 0) + (distance(entry.recent) if entry.recent else 10)
        ) / 2
    pairs = minilm.between(entry.sentences, entry.sentences)[np.triu_indices(len(entry.sentences), 1)]
    repetition = _clamp(10 * (pairs.mean() - 0.2)) if len(pairs) else 0
    length = len(entry.idea)
    too_long_or_short = _clamp(max(300 - length, length - 700) / 100) if length else 0
    completeness = 10 * fmean(entry.generated.get(name, "") is not None for name in _SECTIONS)
    scores = {
        "effectiveness": _clamp(10 * minilm.between([entry.idea], [entry.keywords])[0, 0]),
        "novelty": novelty,
        "detailedness": 0.2 * completeness + 0.4 * (10 - repetition) + 0.4 * (10 - too_long_or_short),
        "feasibility": 10 * _graph_similarity(entry),
    }
    return {name: round(10 * score, 4) for name, score in scores.items()}


def figures(
    objective: Mapping[str, float], shares: Mapping[str, float | None], jury_size: int | None
) -> dict[str, float | None]:
    """`shares` are of the votes won. `objective` is empty where the scorer crashes."""
    subjective = {
        name: 100 * (share >= _VOTES_TO_WIN[name] - 1e-9)
        for name, share in shares.items()
        if share is not None and objective
    }
    both = {name: (objective[name] + subjective[name]) / 2 for name in subjective}
    return {
        **{f"{name}_objective": objective.get(name) for name in DIMENSIONS},
        **{f"{name}_subjective": subjective.get(name) for name in DIMENSIONS},
        **{name: both.get(name) for name in DIMENSIONS},
        "final_score": fmean(both.values()) if len(both) == len(DIMENSIONS) else None,
        "jury_size": jury_size,
    }


def share_won(criterion: Criterion) -> float | None:
    """Upstream has no panel."""
    return criterion.score if criterion.before_panel is None else criterion.before_panel


def _generated(submission: Submission, ours: Idea | None) -> tuple[object, bool]:
    """`generated_data`, and whether it is surely what the answer step made of the response."""
    if submission.logged.get("generated_data") is not None:
        return unpacked(submission.logged["generated_data"]), True
    text = submission.response or ""
    for candidate in (*(each.removeprefix("json") for each in text.split("```", 2)[1:2]), text):
        try:
            return as_json(json.loads(candidate[: 10 * MAX_IDEA_CHARS]), "response"), True
        except (ValueError, RecursionError):
            continue
    if ours is None:
        return {}, True
    order = [f"{a}-{b}" for a, b in ours.plan.edges] * ours.plan.has_order
    return dict(zip(_SECTIONS, (ours.text, ours.plan.steps, order), strict=False)), False


def _graph_similarity(entry: Entry) -> float:
    ours = _graph(entry.generated.get("ImplementationSteps"), entry.generated.get("ImplementationOrder"))
    theirs = _graph(entry.reference.implementation_steps, entry.reference.implementation_order)
    if ours is None or theirs is None:
        return 0
    words = _jaccard(ours[0], theirs[0])
    return 0.6 * _jaccard(ours[1], theirs[1]) + 0.4 * words if ours[1] and theirs[1] else words


def _graph(steps: Any, order: Any) -> tuple[set[str], set[tuple[str, ...]]] | None:
    """Its words and its edges. None where it is empty, or reading it raises upstream."""
    if (
        not steps
        or not order
        or not isinstance(steps, Mapping)
        or not isinstance(order, list | str | Mapping)
    ):
        return None
    keys, is_sequence = set(map(str, steps)), True
    for item in order:
        if not isinstance(item, str):
            # Only a list or a mapping, after an item that is no number, gets past upstream's checks.
            if is_sequence or not isinstance(item, list | Mapping):
                return None
        elif not item.isdigit():
            is_sequence = False
    if is_sequence:
        edges: set[tuple[str, ...]] = set(pairwise(sorted(item for item in order if item in keys)))
    else:
        ends = (tuple(item.split("-")) for item in order if isinstance(item, str))
        edges = {pair for pair in ends if len(pair) == 2 and keys.issuperset(pair)}
    text = " ".join(steps.values()) if all(isinstance(each, str) for each in steps.values()) else ""
    return set(text.lower().split()) if len(text.strip()) >= 3 else set(), edges or set(
        pairwise(sorted(keys))
    )


def _jaccard(one: set[Any], other: set[Any]) -> float:
    return len(one & other) / len(one | other) if one and other else 0


def _clamp(value: float) -> float:
    return min(10.0, max(0.0, float(value)))
