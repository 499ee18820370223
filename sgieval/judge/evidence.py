"""Looking a judge's quotations up in what it was shown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from sgieval.schemas import Evidence
from sgieval.text import plain
from sgieval.wording import shorten

_MAX_TRIES = 1000
"""Places in one source at which a quotation is tried, if each lies inside a longer word or number."""
_WRAPPING = re.compile(r"""\A(?:["'`]|\.\.\.|…| )+|(?:["'`]|\.\.\.|…| )+\Z""")
_LETTER = r"[^\W\d_\u3040-\u9fff]"
_INSIDE = re.compile(
    rf"(?<={_LETTER})(?={_LETTER})|(?<=[\d.-])(?=\d)|(?<=\d,)(?=\d{{3}})|(?<=\d)(?=\.\d|,\d{{3}}|[eE][-+]?\d)"
)
"""A place within a word or a number. The sign and the exponent are part of a number."""
_MAX_QUOTE_CHARS = 5000


_plain_source = lru_cache(maxsize=64)(plain)
"""Each criterion and juror looks in the same texts."""


@dataclass(frozen=True)
class Source:
    name: str
    text: str


def check_quotes(quotes: Sequence[str], sources: Sequence[Source]) -> list[Evidence]:
    """Each quotation, with the first source that holds it. The response is tried first."""
    sources = sorted(sources, key=lambda source: source.name != "response")
    evidence = []
    for quote in quotes:
        whole = plain(quote)
        wanted = (len(whole) <= _MAX_QUOTE_CHARS and _WRAPPING.sub("", whole)) or whole
        name = next((source.name for source in sources if _holds(_plain_source(source.text), wanted)), None)
        shown = shorten(" ".join(quote.split()))
        evidence.append(Evidence(source=name or "unknown", quote=shown, verified=bool(name)))
    return evidence


def _holds(text: str, quote: str) -> bool:
    """A quotation may not start or end inside a word or a number: "2.1" is not a quotation of "92.15"."""
    start = -1
    for _ in range(_MAX_TRIES):
        if not quote or (start := text.find(quote, start + 1)) < 0:
            break
        end = start + len(quote)
        # A full stop before a digit is as often a sentence's, with a footnote's mark after it.
        if not _INSIDE.match(text, start) and (re.search(r"\D\.\Z", quote) or not _INSIDE.match(text, end)):
            return True
    return False
