"""What can be told from an idea's words alone: whether they are statements, and how much is repeated."""

import re
from collections.abc import Iterable
from itertools import pairwise

from sgieval.tools.text import stems, words

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z])|(?<=[。！？])|\n+")
_MAX_SENTENCES = 100
_LINKS = frozenset(
    "a an the of to in on for with by from that which is are be as at into we it its this these their our so "
    "than then when while where will can each using via through between across without whose if because "
    "der die das mit von und zu ein eine wir le la les de des du un une pour nous el los las en con para que "
    "di il per che um uma com do da".split()
)
"""Words that join others into a statement, in English and the larger European languages."""
_ARTICLES = frozenset("an the our their its".split())
"""Not "a", which is also a symbol."""
_PREPOSITIONS = frozenset("of with for by in on at from into via through across between".split())
_JOINERS = frozenset("and or of . , ;".split())
_VERBS = frozenset("is are was were has have can will we it".split())
_CANNOT_FOLLOW = {
    **dict.fromkeys(
        _ARTICLES, _ARTICLES | _PREPOSITIONS | _JOINERS | _VERBS | {"a", "to", "that", "this", "as"}
    ),
    **dict.fromkeys(_PREPOSITIONS, _PREPOSITIONS | _JOINERS | _VERBS - {"it"} | {"to"}),
    **dict.fromkeys(["and", "or", "to", "we"], _JOINERS - {",", "of"}),
}
"""In English. Shuffled text breaks these about once in four chances, and written text hardly ever."""
_RUN_WORDS = 5
_PLACEHOLDERS = frozenset(
    "n na none null nil tbd tba todo unknown applicable available determined decided specified later "
    "placeholder various appropriate relevant suitable standard some etc good better result data "
    "dataset metric step lorem ipsum".split()
)


def ramp(value: float, low: float, high: float) -> float:
    """0 up to `low`, 1 from `high`, and a straight line between."""
    return min(1.0, max(0.0, (float(value) - low) / (high - low)))


def sentences(text: str) -> list[str]:
    """The distinct ones."""
    distinct: dict[tuple[str, ...], str] = {}
    for sentence in _SENTENCE_END.split(text):
        if said := tuple(words(sentence)):
            distinct.setdefault(said, sentence.strip())
    return list(distinct.values())[:_MAX_SENTENCES]


def terms(text: str) -> set[str]:
    """The distinct words that say something."""
    return set(stems(text)) - _PLACEHOLDERS


def coherence(text: str) -> float:
    """1 for sentences, and 0 for a list of keywords or shuffled words. Embeddings cannot tell these apart."""
    said = words(text)
    if sum(word[0] < "\u0250" for word in said) < len(said) / 2:
        return 1  # The word lists say nothing about another script.
    # Abstracts have about 30% of linking words, and hardly any has under 12%.
    linked = ramp(sum(word in _LINKS for word in said) / max(1, len(said)), 0.03, 0.10)
    tokens = re.sub(r"([.,;])(?!\S)", r" \1", text).split()
    slips = [after in _CANNOT_FOLLOW[word] for word, after in pairwise(tokens) if word in _CANNOT_FOLLOW]
    return linked * (1 - ramp((sum(slips) - 1) / max(1, len(slips)), 0, 0.1))


def repeated_share(texts: Iterable[str]) -> float:
    """The share of words that lie in a run of five that has come before."""
    said = [word for text in texts for word in words(text)]
    seen, repeated = set(), set[int]()
    for start in range(len(said) - _RUN_WORDS + 1):
        if (run := tuple(said[start : start + _RUN_WORDS])) in seen:
            repeated.update(range(start, start + _RUN_WORDS))
        seen.add(run)
    return len(repeated) / max(1, len(said))
