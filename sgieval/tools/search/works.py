"""What a search finds, and which finds a submission may see."""

import calendar
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Protocol
from urllib.parse import unquote

from sgieval.tools.text import words

PAGE_SIZE = 20
"""The most that Tavily gives."""

_DATE = re.compile(r"(\d{4})(?:\.0|[-/.](\d\d?)(?:[-/.](\d\d?)(?:[T ].*)?)?)?")
_DOI = re.compile(r"10\.\d{4,9}/[^\s?#]+")
_ARXIV_ID = re.compile(r"(?:^|arxiv\S*?[:./] ?)(\d{4}\.\d{4,5}|[a-z-]+/\d{7})(?:v\d+)?(?:\.pdf)?/?$")
_SITE = re.compile(r"[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:/\S*)?")


@dataclass(frozen=True, kw_only=True)
class Work:
    title: str
    text: str
    """The abstract, or the passage that matched."""
    place: str = ""
    """A URL, or a file of the corpus."""
    doi: str = ""
    published: str = ""
    """A year, a month or a day, as the source gives it."""


class Provider(Protocol):
    name: str
    applies_cutoff: bool
    """Whether an undated find can be trusted to be from before the cut-off."""

    async def page(self, query: str, cutoff: date | None, number: int) -> tuple[list[Work], bool]:
        """The works on a page, counted from 1, and whether there may be a further one."""


def last_day(text: str) -> date | None:
    """The last day that a year, a month or a day can mean."""
    if not (parts := _DATE.fullmatch(text.strip())):
        return None
    year, month = int(parts[1]), int(parts[2] or 12)
    try:
        return date(year, month, int(parts[3] or calendar.monthrange(year, month)[1]))
    except ValueError:
        return None


@dataclass(frozen=True)
class Scope:
    cutoff: date | None = None
    excluded: Sequence[str] = ()
    """DOIs, arXiv identifiers, sites, URLs, file names or titles."""

    def excludes(self, work: Work) -> bool:
        return any(_names(entry, work) for entry in self.excluded)


def bare(address: str) -> str:
    """An address without what can differ between two spellings of it."""
    return re.sub(r"^(?:https?://)?(?:www\.)?", "", unquote(address).strip().lower()).rstrip("/")


def _names(entry: str, work: Work) -> bool:
    name, places = bare(entry), [bare(work.place), bare(work.doi)]
    if identifier := _ARXIV_ID.search(name) or _DOI.search(name):
        wanted = re.compile(rf"(?<!\d){re.escape(identifier[identifier.lastindex or 0])}(?!\d)")
        return any(wanted.search(place) for place in places)
    if _SITE.fullmatch(name) and re.match(rf"(?:[^/]+\.)?{re.escape(name)}(?![\w-])", places[0]):
        return True
    # A web page's title often adds the journal or the site to the paper's.
    title = " ".join(words(entry))
    return (
        places[0].endswith(f"/{name}")
        or name == places[0]
        or (bool(title) and f" {title} " in f" {' '.join(words(work.title))} ")
    )
