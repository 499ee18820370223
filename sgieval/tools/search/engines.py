"""Tavily and SearXNG, which search the whole web."""

import json
from datetime import date
from email.utils import parsedate
from typing import Any

import httpx2

from sgieval.text import words
from sgieval.tools.download import Download
from sgieval.tools.search.remote import Fault, RemoteProvider
from sgieval.tools.search.works import PAGE_SIZE, Work

_QUERY_CHARS = 400
"""Tavily refuses a longer query, and the engines behind SearXNG cut it."""


class Tavily(RemoteProvider):
    name = "tavily"
    default_url = "https://api.tavily.com"
    key_variable = "TAVILY_API_KEY"
    needs_key = True

    def gap(self, request: httpx2.Request) -> float:
        return 0.6  # A development key has 100 requests a minute.

    def request(self, query: str, cutoff: date | None, number: int) -> httpx2.Request:
        body = {"query": query[:_QUERY_CHARS], "max_results": PAGE_SIZE, "search_depth": "basic"}
        dates = {"end_date": str(cutoff)} if cutoff else {}
        return self._client.build_request("POST", f"{self.url}/search", json=body | dates)

    def read(self, reply: Download, number: int) -> tuple[list[Work], bool]:
        return [_work(result, "published_date") for result in json.loads(reply.body)["results"]], False

    def refusal(self, reply: Download) -> Fault:
        if reply.status in (432, 433):
            return Fault("search_quota", f"has no credit left. It said: {self.said(reply)}")
        return super().refusal(reply)


class Searxng(RemoteProvider):
    name = "searxng"
    applies_cutoff = False

    def gap(self, request: httpx2.Request) -> float:
        return 0.2  # It has no limit of its own, but its engines block an instance that is too eager.

    def request(self, query: str, cutoff: date | None, number: int) -> httpx2.Request:
        # Words alone: ! picks an engine, !! redirects to another site, and : sets a language.
        form = {"q": " ".join(words(query))[:_QUERY_CHARS], "format": "json", "pageno": str(number)}
        return self._client.build_request("GET", f"{self.url.removesuffix('/search')}/search", params=form)

    def read(self, reply: Download, number: int) -> tuple[list[Work], bool]:
        page = json.loads(reply.body)
        works = [_work(result, "publishedDate") for result in page["results"]]
        if number == 1 and not works and (silent := page.get("unresponsive_engines")):
            raise Fault("search_unavailable", f"got no answer from its engines: {silent!s:.200}")
        return works, bool(works)

    def refusal(self, reply: Download) -> Fault:
        if reply.status == 403:
            return Fault("search_auth", "does not serve JSON. Add json to search.formats in its settings.yml")
        return super().refusal(reply)


def _work(result: dict[str, Any], date_field: str) -> Work:
    published = result.get(date_field) or ""
    if day := parsedate(published):  # Tavily writes "Tue, 11 Mar 2025 17:00:00 GMT".
        published = str(date(*day[:3]))
    return Work(
        title=result.get("title") or "",
        text=result.get("content") or "",
        place=result["url"],
        doi=result.get("doi") or "",
        published=published,
    )
