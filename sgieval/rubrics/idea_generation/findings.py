"""All that embeddings can tell of an idea, before any judge is asked."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from sgieval.rubrics.idea_generation.detail import concreteness, detailedness, sections_of
from sgieval.rubrics.idea_generation.matching import Match, match_steps
from sgieval.rubrics.ideas.pitch import Draft, Pitch, Topic, hear
from sgieval.rubrics.ideas.prior import PriorWork, novelty_of, retrieve
from sgieval.rubrics.ideas.reading import Idea
from sgieval.rubrics.ideas.reference import IdeaReference
from sgieval.rubrics.ideas.wording import ramp
from sgieval.schemas import Criterion
from sgieval.tools.embeddings.meanings import Meanings
from sgieval.tools.toolbox import Workbench

_SAME_AIM = (0.25, 0.8)
"""The cosine with the reference idea, from that of another field's idea to that of a close rewording."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    pitch: Pitch
    effectiveness: Criterion
    novelty: Criterion | None
    nearest: float | None
    detailedness: Criterion
    concreteness: float
    matches: Sequence[Match]


async def examine(
    idea: Idea, draft: Draft, topic: Topic, reference: IdeaReference, bench: Workbench
) -> Findings:
    prior = PriorWork(reference.works, await retrieve(bench, draft.text))
    theirs, ours = list(reference.idea.plan.steps.values()), list(idea.plan.steps.values())
    others = [reference.idea.text, *prior.texts, *theirs, *ours, *sections_of(idea).values()]
    pitch, meanings = await hear(draft, topic, await bench.embeddings(), others)

    def work_out() -> Findings:
        novelty, nearest = novelty_of(pitch, prior, meanings) or (None, None)
        concrete = concreteness(idea, pitch, topic, meanings)
        return Findings(
            pitch=pitch,
            effectiveness=_effectiveness(pitch, reference.idea.text, meanings),
            novelty=novelty,
            nearest=nearest,
            detailedness=detailedness(idea, pitch, topic, meanings, concrete),
            concreteness=concrete,
            matches=match_steps(theirs, ours, meanings) if theirs else [],
        )

    return await asyncio.to_thread(work_out)


def _effectiveness(pitch: Pitch, reference: str, meanings: Meanings) -> Criterion:
    closeness, finding = 1.0, "With no reference idea, this measures only that it addresses the task."
    if reference:
        cosine = meanings.between([pitch.draft.text], [reference])[0, 0]
        closeness, finding = (
            ramp(cosine, *_SAME_AIM),
            f"Its similarity to the reference idea is {cosine:.2f}.",
        )
    return Criterion(
        name="effectiveness",
        score=round(closeness * pitch.standing, 4),
        decided_by="embedding",
        rationale=" ".join([finding, *pitch.doubts()]),
    )
