"""What can be told from an idea's words alone: whether they are statements, and how much is repeated."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby, pairwise

from sgieval.text import keywords, stems, words

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z\s])|(?<=[。！？])|\n+")
_NO_WORD = re.compile(r"\b[b-df-hj-np-tv-xz]+\b")
_MAX_SENTENCES = 100
_LINKS = frozenset(
    "with from that which into this these their than then when while where will each using through between "
    "across without whose because around over under against before after have both such only also more eine "
    "einer pour nous dans avec para".split()
)
"""Words that join others into a statement. So do those of up to three letters, in most languages."""
_ARTICLES = frozenset("an the our their its".split())
"""Not "a", which is also a symbol."""
_PREPOSITIONS = frozenset("of with for by in on at from into via through across between".split())
_STOPS = frozenset("of . , ;".split())
_VERBS = frozenset("is are was were has have can will we".split())
_CANNOT_FOLLOW = {
    **dict.fromkeys(
        _ARTICLES,
        _ARTICLES | _PREPOSITIONS | _STOPS | _VERBS | {"a", "and", "or", "to", "that", "this", "as"},
    ),
    **dict.fromkeys(_PREPOSITIONS, _PREPOSITIONS - {"in", "at", "on"} | _STOPS | _VERBS | {"to"}),
    **dict.fromkeys(["and", "or", "we"], frozenset(["and", "or", ".", ";"])),
}
"""In English. Shuffled text breaks these about once in five chances, and written text hardly ever."""
_SHUFFLED = (0, 0.1)
"""The share of chances at which a text breaks them, from written text's to half of shuffled text's."""
_LISTED = (0.45, 0.75)
"""The share of words that are only listed. Prose may hold a list, so doubt starts near a half."""
_PRAISING = 0.3
"""The share of a sentence's keywords that must be praise, since a real claim may use one or two."""
_LONGEST_PHRASE = 7
"""Words with no link or punctuation between them. A title has about this many."""
_RUN_WORDS = 5
_EMPTY = frozenset(
    stems(
        "n na none null nil tbd tba todo unknown applicable available determined decided specified later "
        "placeholder various appropriate relevant suitable standard some etc good better best result data "
        "dataset metric step lorem ipsum propose proposed approach method framework idea work study research "
        "very"
    )
)
_PRAISE = frozenset(
    stems(
        "novel new groundbreaking breaking innovative innovation revolutionary revolutionize revolutionise "
        "unprecedented transformative transform paradigm pioneering cutting edge state art breakthrough "
        "powerful highly truly remarkable exciting unique significant significantly dramatically greatly "
        "robust efficient comprehensive holistic synergistic seamless advanced superior outstanding impact "
        "impactful accuracy performance field science community future potential promise promising important "
        "ever frontier shift"
    )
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
    return set(stems(text)) - _EMPTY - _PRAISE


def own_terms(text: str, task: set[str]) -> list[str]:
    """As they are written, in their order. Small letters with no vowel among them are no word."""
    return [word for word in dict.fromkeys(keywords(_NO_WORD.sub(" ", text))) if terms(word) - task]


def is_praise(sentence: str) -> bool:
    said = stems(sentence)
    return sum(word in _PRAISE for word in said) >= max(2, _PRAISING * len(said))


def coherence(text: str) -> float:
    """1 for sentences, and 0 for a list of keywords or shuffled words. Embeddings cannot tell these apart."""
    latin = [word for word in words(text) if word[0] < "\u0250"]
    if 2 * sum(map(len, latin)) < sum(map(len, words(text))) or not latin:
        return 1  # These signs say nothing about another script.
    tokens = re.sub(r"[.;:](?!\S)|,", r" \g<0> ", text).split()
    slips = [after in _CANNOT_FOLLOW[word] for word, after in pairwise(tokens) if word in _CANNOT_FOLLOW]
    shuffled = ramp((sum(slips) - 1) / max(1, len(slips)), *_SHUFFLED)
    return 1 - max(shuffled, ramp(_listed_share(text, tokens), *_LISTED))


def _listed_share(text: str, tokens: list[str]) -> float:
    """The share of words that stand alone between commas, or in long strings with nothing to join them."""
    pieces = [len(piece.split()) for piece in re.split(r"[,;|•\n]|\.(?!\S)", text)]
    links = Counter(
        token
        for token in tokens
        if token.isascii() and token.islower() and (len(token) <= 3 or token in _LINKS)
    )
    if len(links) <= 2 and links.total() >= 4:  # One or two joining words, sprinkled in.
        links.clear()
    runs = [
        len(list(run)) for is_link, run in groupby(tokens, lambda t: t in links or t in ".,;:") if not is_link
    ]
    alone = sum(length for length in pieces if length <= 2)
    return max(alone, sum(length for length in runs if length > _LONGEST_PHRASE)) / max(1, sum(pieces))


def repeated_share(texts: Iterable[str]) -> float:
    """The share of words that lie in a run of five that has come before."""
    said = [word for text in texts for word in words(text)]
    seen, repeated = set(), set[int]()
    for start in range(len(said) - _RUN_WORDS + 1):
        if (run := tuple(said[start : start + _RUN_WORDS])) in seen:
            repeated.update(range(start, start + _RUN_WORDS))
        seen.add(run)
    return len(repeated) / max(1, len(said))
