"""Novelty: the distance from the nearest prior work."""

from collections.abc import Sequence
from dataclasses import dataclass

from sgieval.errors import Outage
from sgieval.rubrics.ideas.pitch import Pitch
from sgieval.rubrics.ideas.wording import ramp, terms
from sgieval.schemas import Criterion, Evidence
from sgieval.tools.embeddings.meanings import Meanings
from sgieval.tools.search.works import Work
from sgieval.tools.toolbox import Workbench
from sgieval.wording import QUOTE_CHARS, shorten

SAME_WORK = 0.82
"""A reworded abstract lies about this near to its source, or nearer."""
OTHER_WORK = 0.55
"""Half of 400 published abstracts have no other among them much nearer than this."""

_FIELD_TERMS, _PER_BORROWED = 0.25, 0.6
"""An idea shares up to about a quarter of its terms with a neighbour, and a rewording about half with its
source. Their cosines alone overlap, from 0.65 to 0.75, so a share above a quarter is added to the cosine."""
_FEWEST_TERMS = 15
"""A text of fewer can share them all by chance."""
_ABSTRACT_CHARS = 3000
_RETRIEVED = 10
_QUERY_CHARS = 2000
_NAMED = 3


@dataclass(frozen=True)
class PriorWork:
    given: Sequence[Work]
    found: Sequence[Work]

    @property
    def texts(self) -> list[str]:
        return [*(work.text for work in self.given), *map(passage, self.found)]


def passage(work: Work) -> str:
    return f"{work.title}: {work.text}" if work.title and work.text else work.title or work.text


async def retrieve(bench: Workbench, text: str) -> list[Work]:
    """Nothing if search is not set up. If it fails, so does the grade: it must not pass for novelty."""
    if not bench.tools.providers:
        return []
    findings = await bench.search(text[:_QUERY_CHARS], _RETRIEVED)
    if findings.undated and not findings.works:
        message = "The search found only works with no date, so the cut-off leaves nothing to compare with."
        raise Outage("search_undated", message, retryable=False)
    return [work for work in findings.works if passage(work)]


def novelty_of(pitch: Pitch, prior: PriorWork, meanings: Meanings) -> tuple[Criterion, float] | None:
    """The criterion and the nearest work's similarity. None if there is no work to compare with."""
    if not prior.texts:
        return None
    # Its parts too, or filler would carry a copy away from its source.
    parts = [part for part in dict.fromkeys([pitch.core, pitch.draft.text, pitch.draft.method]) if part] or [
        ""
    ]
    theirs = [terms(text[:_ABSTRACT_CHARS]) for text in prior.texts]
    borrowed = [_borrowing(terms(part), theirs) for part in parts]
    cosines = (meanings.between(parts, prior.texts) + borrowed).max(0).clip(0, 1)
    works = [*(("reference", work) for work in prior.given), *(("search", work) for work in prior.found)]
    nearest = sorted(zip(cosines.round(4), works, strict=True), key=lambda pair: -pair[0])[:_NAMED]
    similarity = float(nearest[0][0])
    named = "; ".join(
        f"{shorten(work.title or work.text, 150)}{f' ({work.place})' * bool(work.place)} at {cosine:.2f}"
        for cosine, (_, work) in nearest
    )
    criterion = Criterion(
        name="novelty",
        score=round((1 - ramp(similarity, OTHER_WORK, SAME_WORK)) * pitch.standing, 4),
        decided_by="embedding",
        rationale=" ".join([f"The closest of {len(works)} works: {named}.", *pitch.doubts()]),
        evidence=[
            Evidence(source=source, quote=_quote(work), verified=True) for _, (source, work) in nearest
        ],
    )
    return criterion, round(similarity, 4)


def _quote(work: Work) -> str:
    """One line, since the lines of a work that was given as an object are laid out by us."""
    return (work.title or work.text).strip().partition("\n")[0][:QUOTE_CHARS]


def _borrowing(own: set[str], works: Sequence[set[str]]) -> list[float]:
    shares = (len(own & theirs) / max(_FEWEST_TERMS, len(own)) for theirs in works)
    return [_PER_BORROWED * max(0, share - _FIELD_TERMS) for share in shares]
