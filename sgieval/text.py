"""Text in a form in which typesetting makes no difference."""

import re

_TYPESET = str.maketrans(
    {
        "ﬀ": "ff",
        "ﬁ": "fi",
        "ﬂ": "fl",
        "ﬃ": "ffi",
        "ﬄ": "ffl",
        "ﬅ": "st",
        "ﬆ": "st",
        **dict.fromkeys("‘’", "'"),
        **dict.fromkeys("“”", '"'),
        **dict.fromkeys("‐‑‒–−\u00ad", "-"),
        **dict.fromkeys("\u200b\ufeff", ""),
        "µ": "μ",
    }
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_CELL_BORDER = re.compile(r"(?<!\S)\|(?!\S)")
# Only between letters: 3-5 is not 35, and -5 is not 5.
_HYPHEN = re.compile(r"(?<=[^\W\d_])- ?(?=[^\W\d_])|(?<=\w-) (?=\w)")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_COMMON = frozenset(
    "a an and are as at be been but by can do does for from has have how if in into is it its not of on or "
    "our such than that the their then there these they this those to was we were what when where which "
    "while who why will with".split()
)


def encodable(text: str) -> str:
    """Half of an emoji, left by a cut at a token limit, cannot be written as UTF-8."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def plain(text: str) -> str:
    """Without ligatures, curly quotes, hyphens in words, table borders or runs of white space."""
    return _HYPHEN.sub("", " ".join(_CELL_BORDER.sub(" ", text.translate(_TYPESET)).split()))


def words(text: str) -> list[str]:
    """In lower case. Chinese and Japanese have no spaces, so each of their characters is a word."""
    return _WORD.findall(text.translate(_TYPESET).lower())


def spelt(text: str) -> str:
    """Its words alone, between spaces, so that `in` finds whole words whatever the spacing and markup."""
    return f" {' '.join(words(text))} "


def keywords(text: str) -> list[str]:
    return [word for word in words(text) if word not in _COMMON]


def stems(text: str) -> list[str]:
    """The keywords, with a plural taken as its singular."""
    return [word.removesuffix("s") if len(word) > 3 else word for word in keywords(text)]


def strip_latex(text: str) -> str:
    """With one backslash in JSON, the `f` of a leading `\\frac` is a form feed, which `strip` would take."""
    return text.replace("\frac", "\\frac").strip()
