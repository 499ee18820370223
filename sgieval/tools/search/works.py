"""What a search finds, and which finds a submission may see."""

import calendar
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Protocol
from urllib.parse import unquote

from sgieval.text import spelt, words

PAGE_SIZE = 20
"""The most that Tavily gives."""

_DATE = re.compile(r"(\d{4})(?:\.0|[-/.](\d\d?)(?:[-/.](\d\d?)(?:[T ].*)?)?)?")
_DOI = re.compile(r"10\.\d{4,9}/[^\s?#]+")
_ARXIV_ID = re.compile(r"(?:^|arxiv(?:\.org/\w+/|[:. ]+))(\d{4}\.\d{4,5}|[a-z-]{2,20}/\d{7})(?!\d)")
_SITE = re.compile(r"[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:/\S*)?")
_TELLING_CHARS = 8
"""A last part of an address that is this long, and has a digit, names the same paper on other sites."""
_TELLING_WORDS = 4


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
        places = f"{_bare(work.place)}\n{_bare(work.doi)}"
        title, (start, *cut) = spelt(work.title), re.split(r"\.\.\.|…", work.title)
        # A web page's title may add the journal to the paper's, and a search engine may cut it short.
        opening = spelt(start) if cut and len(words(start)) >= _TELLING_WORDS else None
        return any(
            address.search(places) or (name.strip() and name in title) or (opening and opening in name)
            for address, name in self._signs
        )

    @cached_property
    def _signs(self) -> list[tuple[re.Pattern[str], str]]:
        return [(_address_pattern(entry), spelt(entry)) for entry in self.excluded if entry.strip(" /.,;")]


def _bare(address: str) -> str:
    """An address without what can differ between two spellings of it."""
    return re.sub(r"^(?:https?://)?(?:www\.)?", "", unquote(address).strip().lower()).rstrip("/.,;")


def _address_pattern(entry: str) -> re.Pattern[str]:
    name = _bare(entry)
    patterns = [rf"(?:^|/){re.escape(name)}$"]
    if _SITE.fullmatch(name):
        patterns.append(rf"^(?:[^/\n]+\.)?{re.escape(name)}(?![\w-])")
    doi, arxiv = _DOI.search(name), _ARXIV_ID.search(name)
    _, slash, last = (doi[0] if doi else name).removesuffix(".pdf").rpartition("/")
    is_telling = slash and len(last) >= _TELLING_CHARS and re.search(r"\d", last) and " " not in last
    identifiers = [doi and doi[0].rstrip(".,;"), arxiv and arxiv[1], is_telling and last]
    patterns += [
        rf"(?<![a-z\d]){re.escape(each)}(?!\d)" for each in identifiers if isinstance(each, str) and each
    ]
    return re.compile("|".join(patterns), re.MULTILINE)
