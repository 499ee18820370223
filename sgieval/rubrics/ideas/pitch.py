"""How far an idea's text is a proposal for its task at all. Every other measure is scaled by this."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Self

from sgieval.rubrics.ideas.reading import Idea
from sgieval.rubrics.ideas.wording import coherence, is_praise, own_terms, ramp, sentences, terms
from sgieval.text import keywords, stems
from sgieval.tools.embeddings.meanings import Meanings, Space

DETAILED_TASK = (0.2, 0.55)
"""The cosines at which relevance starts and is whole. With SGI-Bench's tasks, a bakery schedule gets up to
0.16, ideas of other disciplines about 0.2, and rewordings of the task's own idea 0.58 or more."""
TERSE_TASK = (0.05, 0.25)
"""A few words are far from any paragraph."""

_CROWDED, _MAX_SHIFT = (0.4, 0.7), 0.17
"""The mean cosine among a task's texts: one-line statements have about 0.3, and SGI-Bench's about 0.65."""
_TERSE_TERMS, _DETAILED_TERMS = 3, 20
_OWN_TERMS = 8
"""An idea needs this many words that are not the task's, or it only restates it."""
_ADDS_TO_THE_TASK = (0.03, 0.12)
"""The cosine of those words with the task. Random words have about the first, and real ideas 0.15 or more."""
_UNSTATED = 0.5
_WHOLE = 0.995
"""From here a factor is shown as 1.00, and is not worth a remark."""
_PASSAGE_WORDS, _MAX_PASSAGES = 150, 20
_ASKING = frozenset(
    stems(
        "propose suggest generate give write describe develop design come up novel new original innovative "
        "good research scientific idea project proposal hypothesis way approach please you your me us i one "
        "about could would should researcher scientist expert field topic area answer json format"
    )
)


@dataclass(frozen=True)
class Topic:
    texts: Sequence[str]
    """Empty if the task leaves the subject open."""
    floor: float
    ceiling: float
    is_detailed: bool

    @classmethod
    def of(cls, question: str, others: Sequence[str]) -> Self:
        """The question serves only if nothing else is known, since much of it may be about the form."""
        said = question.split()[: _PASSAGE_WORDS * _MAX_PASSAGES]
        texts = list(others) or [
            " ".join(said[n : n + _PASSAGE_WORDS]) for n in range(0, len(said), _PASSAGE_WORDS)
        ]
        subject = [
            word for text in texts for word in dict.fromkeys(keywords(text)) if stems(word)[0] not in _ASKING
        ]
        detail = ramp(len(subject), _TERSE_TERMS, _DETAILED_TERMS)
        if detail < 0.5:  # "Propose an idea" is closest to any text that begins "We propose".
            texts = [" ".join(subject)] * bool(subject)
        low, high = (
            terse + (full - terse) * detail for terse, full in zip(TERSE_TASK, DETAILED_TASK, strict=True)
        )
        return cls(texts, low, high, is_detailed=len(subject) > _TERSE_TERMS)

    def closeness(self, meanings: Meanings, texts: Sequence[str]) -> list[float]:
        """For each text, from 0 if it is about something else to 1."""
        if not self.texts:
            return [1] * len(texts)
        shift = self._crowding(meanings)
        return [
            ramp(cosine - shift, self.floor, self.ceiling) for cosine in meanings.to_whole(texts, self.texts)
        ]

    def _crowding(self, meanings: Meanings) -> float:
        """Long texts in one style are all near each other, so a task written in them asks for more."""
        if len(self.texts) < 2:
            return 0
        cosines = meanings.between(self.texts, self.texts)
        mutual = (cosines.sum() - cosines.trace()) / (cosines.size - len(cosines))
        return _MAX_SHIFT * ramp(mutual, *_CROWDED)


@dataclass(frozen=True, kw_only=True)
class Draft:
    """An idea's text, with what its words alone tell."""

    text: str
    """Without repeated sentences, or those that only praise it."""
    method: str
    sentences: Sequence[str]
    task_terms: set[str]
    own_terms: Sequence[str]
    """Those that are not the task's."""
    coherence: float
    praise: float
    """The share of its length."""
    is_stated: bool
    """If not, its steps stand in for it."""

    @classmethod
    def of(cls, idea: Idea | None, task: str) -> Self:
        idea = idea or Idea()
        stated = f"{idea.text}\n{idea.method}".strip()
        distinct = sentences(stated or "\n".join(idea.plan.steps.values()))
        kept = [each for each in distinct if not is_praise(each)] or distinct
        text, task_terms = " ".join(kept), terms(task)
        return cls(
            text=text,
            method=idea.method,
            sentences=[each.rstrip(".!?") for each in kept],  # As `official` has them, to be embedded once.
            task_terms=task_terms,
            own_terms=own_terms(text, task_terms),
            coherence=coherence(text),
            praise=1 - len(text) / len(" ".join(distinct)) if text else 0,
            is_stated=bool(stated),
        )


@dataclass(frozen=True, kw_only=True)
class Pitch:
    draft: Draft
    core: str
    """The sentences that bear on the task."""
    relevance: float
    substance: float
    """Whether it adds words of its own to the task's, and those bear on the task."""

    @property
    def factors(self) -> dict[str, float]:
        return {
            f"its relevance to the task is {self.relevance:.2f}": self.relevance,
            "it reads like a list of words, not like statements": self.draft.coherence,
            "it adds little to the task's own words that bears on it": self.substance,
            "it has steps but states no idea": 1 if self.draft.is_stated else _UNSTATED,
        }

    @property
    def standing(self) -> float:
        return prod(self.factors.values())

    def relevance_remarks(self) -> list[str]:
        """For a measure that is scaled by relevance alone."""
        return [f"This is scaled by its relevance to the task, {self.relevance:.2f}."] * (
            self.relevance < _WHOLE
        )

    def doubts(self) -> list[str]:
        doubts = [finding for finding, value in self.factors.items() if value < _WHOLE]
        return [f"This is scaled by {self.standing:.2f}, because {' and '.join(doubts)}."] * bool(doubts)


async def hear(draft: Draft, topic: Topic, space: Space, others: Sequence[str]) -> tuple[Pitch, Meanings]:
    """`others` are further texts to embed in the same round."""
    added = " ".join(draft.own_terms)
    meanings = await space.meanings(
        [draft.text, draft.method, added, *draft.sentences, *topic.texts, *others]
    )
    bearing = topic.closeness(meanings, draft.sentences)
    kept = [f"{each}." for each, closeness in zip(draft.sentences, bearing, strict=True) if closeness]
    core = draft.text if all(bearing) else " ".join(kept)
    (relevance,) = topic.closeness(meanings, [draft.text])
    substance = ramp(len(draft.own_terms), _OWN_TERMS // 4, _OWN_TERMS)
    if topic.is_detailed:
        substance *= ramp(meanings.to_whole([added], topic.texts)[0], *_ADDS_TO_THE_TASK)
    pitch = Pitch(
        draft=draft, core=core or draft.text, relevance=relevance * bool(draft.text), substance=substance
    )
    return pitch, await space.meanings([pitch.core], meanings)
