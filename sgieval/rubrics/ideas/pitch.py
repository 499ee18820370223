"""How far an idea's text is a proposal for its task at all. Every other measure is scaled by this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sgieval.rubrics.ideas.reading import Idea
from sgieval.rubrics.ideas.wording import coherence, ramp, sentences, terms
from sgieval.tools.embeddings.meanings import Meanings, Space
from sgieval.tools.text import keywords, stems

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
    """None if the task leaves the subject open."""
    floor: float
    ceiling: float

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
        return cls(texts, low, high)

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
    """Without repeated sentences."""
    sentences: Sequence[str]
    coherence: float
    own_words: float

    @classmethod
    def of(cls, idea: Idea | None, task: str) -> Self:
        distinct = sentences(idea.text or "\n".join(idea.plan.steps.values()) if idea else "")
        text = " ".join(distinct)
        own = ramp(len(terms(text) - terms(task)), 0, _OWN_TERMS)
        return cls(text=text, sentences=distinct, coherence=coherence(text), own_words=own)


@dataclass(frozen=True, kw_only=True)
class Pitch:
    draft: Draft
    core: str
    """The sentences that bear on the task."""
    relevance: float

    @property
    def standing(self) -> float:
        return self.relevance * self.draft.coherence * self.draft.own_words

    def doubts(self) -> list[str]:
        findings = {
            f"its relevance to the task is {self.relevance:.2f}": self.relevance,
            "it reads like a list of words, not like statements": self.draft.coherence,
            "it says little that the task does not": self.draft.own_words,
        }
        doubts = [finding for finding, value in findings.items() if value < 0.995]
        return [f"This is scaled by {self.standing:.2f}, because {' and '.join(doubts)}."] * bool(doubts)


async def hear(draft: Draft, topic: Topic, space: Space, others: Sequence[str]) -> tuple[Pitch, Meanings]:
    """`others` are further texts to embed in the same round."""
    meanings = await space.meanings([draft.text, *draft.sentences, *topic.texts, *others])
    bearing = topic.closeness(meanings, draft.sentences)
    core = " ".join(each for each, closeness in zip(draft.sentences, bearing, strict=True) if closeness)
    (relevance,) = topic.closeness(meanings, [draft.text])
    pitch = Pitch(draft=draft, core=core or draft.text, relevance=relevance if draft.text else 0)
    return pitch, await space.meanings([pitch.core], meanings)
