"""OpenAlex, an index of scholarly works."""

import json
from datetime import date
from typing import Any
from urllib.parse import quote_plus

import httpx2

from sgieval.text import keywords, words
from sgieval.tools.download import Download
from sgieval.tools.search.remote import Fault, RemoteProvider
from sgieval.tools.search.works import PAGE_SIZE, Work

_MAX_KEYWORDS = 10
"""A keyword search needs every word to match, so a longer query is searched by meaning."""
_SEMANTIC_CHARS, _SEMANTIC_RESULTS = 2000, 50
_MAX_ENCODED_CHARS = 3500
"""It refuses a URL of more than about 4 KB."""
_FIELDS = "id,doi,display_name,publication_date,abstract_inverted_index,primary_location"


class OpenAlex(RemoteProvider):
    name = "openalex"
    default_url = "https://api.openalex.org"
    key_variable = "OPENALEX_API_KEY"

    def gap(self, request: httpx2.Request) -> float:
        return 1 if "search.semantic" in request.url.params else 0.01

    def request(self, query: str, cutoff: date | None, number: int) -> httpx2.Request:
        # Words alone, in lower case: quotes, *, ?, AND and NOT are its operators.
        text = " ".join(words(query))[:_SEMANTIC_CHARS]
        while len(quote_plus(text)) > _MAX_ENCODED_CHARS:
            text = text[: len(text) * 3 // 4]
        params: dict[str, str | int] = {"search": text, "per_page": PAGE_SIZE, "page": number}
        if len(keywords(text)) > _MAX_KEYWORDS:
            params = {"search.semantic": text, "per_page": _SEMANTIC_RESULTS}
        if cutoff:
            params["filter"] = f"to_publication_date:{cutoff}"
        return self._client.build_request("GET", f"{self.url}/works", params={**params, "select": _FIELDS})

    def read(self, reply: Download, number: int) -> tuple[list[Work], bool]:
        page = json.loads(reply.body)
        works = [_work(result) for result in page["results"]]
        if not works and (total := page["meta"]["count"]) > (number - 1) * PAGE_SIZE:
            raise Fault("search_unavailable", f"sent an empty page of its {total:,} results")
        return works, len(works) == PAGE_SIZE and page["meta"]["count"] > number * PAGE_SIZE

    def refusal(self, reply: Download) -> Fault:
        # One status covers both the rate and the day's budget.
        if reply.status == 429 and reply.headers.get("x-ratelimit-remaining", "").strip() == "0":
            reset = reply.headers.get("x-ratelimit-reset", "?")
            advice = "" if self._key else " A free OPENALEX_API_KEY gives ten times as much."
            return Fault("search_quota", f"has no allowance left today (it resets in {reset:.20} s).{advice}")
        return super().refusal(reply)


def _work(result: dict[str, Any]) -> Work:
    index = result.get("abstract_inverted_index") or {}
    placed = sorted((place, word) for word, places in index.items() for place in places)
    landing = (result.get("primary_location") or {}).get("landing_page_url")
    return Work(
        title=result.get("display_name") or result.get("title") or "",
        text=" ".join(word for _, word in placed),
        place=landing or result.get("doi") or result.get("id") or "",
        doi=result.get("doi") or "",
        published=result.get("publication_date") or "",
    )
