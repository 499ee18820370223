"""What can safely be said of two answers in words, without knowing their meaning."""

import re
import unicodedata

from sgieval.rubrics.values.notation import GREEK

_ARTICLES = {"a", "an", "the"}
_FILLER = _ARTICLES | set(
    "of in is are was were be it to for on at by with about approximately roughly around total".split()
)
_QUALIFIER = re.compile(
    r"(?i)\b(?:not|no|never|neither|nor|cannot|than|least|most|up to|above|below|over|under|between|minus"
    r"|negative|except|unless|if|wrong|incorrect|twice|half|double|squared|cubed|root|inverse|exceeds?"
    r"|log|ln|exp|sin|cos|tan|sqrt)\b"
    r"|n't|[<>≤≥≠±?]"
)
DIRECTIONS = frozenset(
    "north south east west left right up down upward downward clockwise counterclockwise anticlockwise front "
    "behind increase decrease higher lower more less gain loss released absorbed bc bce am pm inward outward "
    "faster slower larger smaller drop rise".split()
)
_LETTER_NAMES = {letter: name for name, letter in GREEK.items()}

# Within a line, answers in one group mean the same, and answers in different groups exclude each other.
_CONTRASTS = [
    "yes true | no false",
    "increase increases increased increasing rises | decrease decreases decreased decreasing falls"
    " | unchanged no_change constant",
    "positive | negative | neutral",
    "higher | lower",
    "larger greater bigger | smaller",
    "faster | slower",
    "left | right",
    "north | south | east | west",
    "clockwise | counterclockwise anticlockwise",
    "valid | invalid",
    "stable | unstable",
    "exothermic | endothermic",
    "acidic | basic alkaline",
    "even | odd",
    "converges convergent | diverges divergent",
]
_STANCES = {
    word.replace("_", " "): (line, group)
    for line, contrast in enumerate(_CONTRASTS)
    for group, words in enumerate(contrast.split("|"))
    for word in words.split()
}


def same_words(reference: str, answer: str) -> bool | None:
    """True for two spellings of one text, False for plain opposites, and otherwise None."""
    expected, given = _tokens(reference), _tokens(answer)
    if not expected or not given:
        return None
    if len(expected) == len(given) and all(map(_same_token, expected, given)):
        return True
    if re.fullmatch(r"[A-J][A-J]", "".join(expected + given)):
        return False
    one, other = (_STANCES.get(" ".join(tokens).lower().removeprefix("it ")) for tokens in (expected, given))
    if one and other and one[0] == other[0]:
        return one == other
    return None


def content_words(text: str) -> set[str]:
    words = re.findall(r"[^\W\d_]\w*", text.lower())
    return {word.replace("_", "").removesuffix("s") or word for word in words if word not in _FILLER}


def is_qualified(text: str) -> bool:
    """Whether the words around a value could deny it, bound it or change it."""
    return bool(_QUALIFIER.search(text))


def _tokens(text: str) -> list[str]:
    text = re.sub(r"([α-ω])(?:-(?=\w))?", lambda greek: f" {_LETTER_NAMES.get(greek[1], greek[1])} ", text)
    text = unicodedata.normalize("NFKD", text)
    text = re.sub("[\u0300-\u0336_\"]|(?<=[^\\W\\d]{2})'(?=[^\\W\\d])", "", text)
    # A hyphen or comma between words is spelling. Next to a number or a symbol it has meaning.
    text = re.sub(r"(?<=[^\W\d]{2})(?:[-,.:;] ?)(?=[^\W\d]{2})|(?<=\w)-(?=[^\W\d]{4})|[.!]$", " ", text)
    tokens = re.findall(r"\d+(?:\.\d+)?|[^\W\d]+|\S", text)
    has_article = len(tokens) > 1 and tokens[0].lower() in _ARTICLES and len(tokens[1]) > 2
    return tokens[1:] if has_article and tokens[0] != "A" else tokens


def _same_token(one: str, other: str) -> bool:
    if one == other or one.casefold() != other.casefold():
        return one == other
    # Case tells CO from Co, mM from mm, and the genotype AaBb from aabb.
    if len(one) == 2:
        return one.lower() in _FILLER | {"no", "or", "ii", "iv", "ph"} and {one, other} != {"NO", "No"}
    return not re.fullmatch(r"(?i)(?:(.)\1)+", one) or one.lower() == "iii"
