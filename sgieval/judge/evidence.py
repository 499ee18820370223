"""Looking a judge's quotations up in what it was shown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sgieval.rubrics.response import shorten
from sgieval.schemas import Evidence
from sgieval.tools.text import plain

_MAX_TRIES = 1000
"""Places in one source at which a quotation is tried, if each lies inside a longer number."""
_WRAPPING = re.compile(r"""\A(?:["'`]|\.\.\.|…| )+|(?:["'`]|\.\.\.|…| )+\Z""")
_NUMBER_BEFORE, _NUMBER_AFTER = re.compile(r"\d\.?\Z"), re.compile(r"\.?\d")
_MAX_QUOTE_CHARS = 5000


@dataclass(frozen=True)
class Source:
    name: str
    text: str

    @cached_property
    def plain(self) -> str:
        return plain(self.text)


def check_quotes(quotes: Sequence[str], sources: Sequence[Source]) -> list[Evidence]:
    """Each quotation, with the first source that holds it. The response is tried first."""
    sources = sorted(sources, key=lambda source: source.name != "response")
    evidence = []
    for quote in quotes:
        whole = plain(quote)
        wanted = (len(whole) <= _MAX_QUOTE_CHARS and _WRAPPING.sub("", whole)) or whole
        name = next((source.name for source in sources if _holds(source.plain, wanted)), None)
        shown = shorten(" ".join(quote.split()))
        evidence.append(Evidence(source=name or "unknown", quote=shown, verified=bool(name)))
    return evidence


def _holds(text: str, quote: str) -> bool:
    """A quotation may not start or end inside a number: "2.1" is not a quotation of "92.15"."""
    start = -1
    for _ in range(_MAX_TRIES):
        if not quote or (start := text.find(quote, start + 1)) < 0:
            break
        cut_before = quote[0].isdigit() and _NUMBER_BEFORE.search(text[max(0, start - 2) : start])
        cut_after = quote[-1].isdigit() and _NUMBER_AFTER.match(text, start + len(quote))
        if not cut_before and not cut_after:
            return True
    return False
