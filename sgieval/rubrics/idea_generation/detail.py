"""Detailedness: sections that are really filled. Each part has a ceiling, so more words earn nothing."""

import re
from collections.abc import Sequence

import numpy as np

from sgieval.rubrics.ideas.pitch import Pitch, Topic
from sgieval.rubrics.ideas.reading import Idea
from sgieval.rubrics.ideas.wording import ramp, repeated_share, terms
from sgieval.schemas import Criterion
from sgieval.tools.embeddings.meanings import Meanings

WEIGHTS = {"idea": 0.25, "steps": 0.3, "order": 0.05, "data": 0.15, "metrics": 0.15, "outcome": 0.1}

# Each is a little under the least that the ten ideas in SGI-Bench's paper have.
_IDEA_TERMS, _STEP_TERMS, _SECTION_TERMS = 25, 5, 12
_STEPS, _METRICS = 6, 3
_RESTATED = 0.9
"""Two sentences this alike say the same."""
_OPENING_CHARS = 300
_ON_TOPIC = (0.08, 0.22)
"""A step or section that lies no nearer to the task or the idea would fit any plan."""


def sections_of(idea: Idea) -> dict[str, str]:
    """Their openings, which are enough to tell what they are about."""
    return {name: getattr(idea, name)[:_OPENING_CHARS] for name in ("data", "metrics", "outcome")}


def concreteness(idea: Idea, pitch: Pitch, topic: Topic, meanings: Meanings) -> float:
    """Of the steps. Each counts by the words that it adds to the task and to the steps before it."""
    steps, seen, worth = list(idea.plan.steps.values()), set(pitch.draft.task_terms), []
    for step, bearing in zip(steps, _bearing(steps, pitch, topic, meanings), strict=True):
        worth.append(ramp(len(terms(step) - seen), 0, _STEP_TERMS) * bearing)
        seen |= terms(step)
    return sum(sorted(worth)[-_STEPS:]) / _STEPS


def _bearing(texts: Sequence[str], pitch: Pitch, topic: Topic, meanings: Meanings) -> list[float]:
    return [ramp(cosine, *_ON_TOPIC) for cosine in meanings.between(texts, [pitch.core, *topic.texts]).max(1)]


def detailedness(idea: Idea, pitch: Pitch, topic: Topic, meanings: Meanings, concrete: float) -> Criterion:
    """`concrete` is the `concreteness` of its steps."""
    plan, draft, sections = idea.plan, pitch.draft, sections_of(idea)
    bearing = dict(zip(sections, _bearing(list(sections.values()), pitch, topic, meanings), strict=True))
    filled = {name: ramp(len(terms(text)), 0, _SECTION_TERMS) for name, text in sections.items()}
    named = {frozenset(terms(each)) for each in re.split(r"[\n;,]| and ", idea.metrics)} - {frozenset()}
    filled["metrics"] = (filled["metrics"] + ramp(len(named), 0, _METRICS)) / 2
    parts = {
        "idea": ramp(len(terms(pitch.core)), 0, _IDEA_TERMS)
        * draft.coherence
        * pitch.substance
        * draft.is_stated,
        "steps": concrete,
        "order": plan.joined_share if plan.has_order else 0,
        **{name: filled[name] * bearing[name] for name in sections},
    }
    steps = list(plan.steps.values())
    repeated = max(
        repeated_share([idea.text, *steps, idea.data, idea.metrics, idea.outcome]),
        _restated_share([draft.sentences, steps], meanings),
    )
    repeated = min(1, repeated + draft.praise * WEIGHTS["idea"])
    score = sum(WEIGHTS[name] * value for name, value in parts.items()) * (1 - repeated) * pitch.relevance
    findings = [f"Filled: {', '.join(f'{name} {value:.0%}' for name, value in parts.items())}."]
    findings += [f"{repeated:.0%} of it is repetition or praise."] * (repeated >= 0.005)
    findings += pitch.relevance_remarks()
    return Criterion(
        name="detailedness", score=round(score, 4), decided_by="embedding", rationale=" ".join(findings)
    )


def _restated_share(lists: Sequence[Sequence[str]], meanings: Meanings) -> float:
    restated = sum(
        int((np.tril(meanings.between(texts, texts), -1) >= _RESTATED).any(1).sum()) for texts in lists
    )
    return restated / max(1, sum(map(len, lists)))
