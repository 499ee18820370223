"""arXiv's Atom interface."""

from datetime import date
from xml.etree import ElementTree

import httpx2

from sgieval.text import keywords
from sgieval.tools.download import Download
from sgieval.tools.search.remote import Fault, RemoteProvider
from sgieval.tools.search.works import PAGE_SIZE, Work

GAP_SECONDS = 3
"""Its terms of use: one request every three seconds, on one connection."""

_ALL_MUST_MATCH = 5
"""With more words than this, any may match and relevance sorts them."""
_MAX_TERMS = 40


class Arxiv(RemoteProvider):
    name = "arxiv"
    default_url = "https://export.arxiv.org"
    one_at_a_time = True

    def gap(self, request: httpx2.Request) -> float:
        return GAP_SECONDS

    def request(self, query: str, cutoff: date | None, number: int) -> httpx2.Request:
        terms = [f"all:{word:.40}" for word in dict.fromkeys(keywords(query))][:_MAX_TERMS]
        search = (" AND " if len(terms) <= _ALL_MUST_MATCH else " OR ").join(terms)
        if cutoff:
            search = f"({search}) AND submittedDate:[199101010000 TO {cutoff:%Y%m%d}2359]"
        params: dict[str, str | int] = {
            "search_query": search,
            "start": (number - 1) * PAGE_SIZE,
            "max_results": PAGE_SIZE,
            "sortBy": "relevance",
        }
        return self._client.build_request("GET", f"{self.url}/api/query", params=params)

    def read(self, reply: Download, number: int) -> tuple[list[Work], bool]:
        feed = ElementTree.fromstring(reply.body)
        total, entries = int(_text(feed, "totalResults")), feed.findall("{*}entry")
        if entries and _text(entries[0], "title") == "Error" and "/abs/" not in _text(entries[0], "id"):
            raise Fault("search_rejected", f"rejected the request: {_text(entries[0], 'summary'):.200}")
        if not entries and total > (number - 1) * PAGE_SIZE:
            raise Fault("search_unavailable", f"sent an empty page of its {total:,} results")
        works = [
            Work(
                title=_text(entry, "title"),
                text=_text(entry, "summary"),
                place=_text(entry, "id"),
                doi=_text(entry, "doi"),
                published=_text(entry, "published")[:10],
            )
            for entry in entries
        ]
        return works, total > number * PAGE_SIZE


def _text(element: ElementTree.Element, name: str) -> str:
    return " ".join(element.findtext(f"{{*}}{name}", "").split())
