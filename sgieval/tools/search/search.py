"""`Search`, the one interface over all providers: paging, the cache, the cut-off and the exclusions."""

import html
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from sgieval.storage.paces import Paces
from sgieval.text import encodable, keywords, words
from sgieval.tools.memo import Memo
from sgieval.tools.pdf.reader import PdfReader
from sgieval.tools.search.corpus import Corpus
from sgieval.tools.search.entries import CORPUS, SERVICES, Entry
from sgieval.tools.search.remote import RemoteProvider
from sgieval.tools.search.works import Provider, Scope, Work, last_day

_MAX_PAGES = 3
"""Of one provider for one query. Each costs money or seconds, and relevance has run out by then."""
_TITLE_CHARS, _TEXT_CHARS = 300, 4000
_STYLING = re.compile(r"(?i)</?(?:i|b|em|strong|su[bp]|scp|p|jats:\w+)>")


@dataclass(frozen=True)
class Findings:
    works: list[Work]
    undated: int
    """How many were left out because they could be from after the cut-off."""
    notes: list[str]


class Search:
    def __init__(self, entries: Sequence[Entry], memo: Memo, pdfs: PdfReader, paces: Paces) -> None:
        self._memo = memo
        self._providers: list[Provider] = [
            Corpus(Path(each.place), pdfs)
            if each.name == CORPUS
            else SERVICES[each.name](each.place, each.key, paces)
            for each in entries
        ]

    async def find(self, query: str, scope: Scope, count: int) -> Findings:
        """The best `count` works, from the providers in turn. If any provider fails, the search does."""
        lists, undated, notes = [], 0, []
        for provider in self._providers if keywords(query) else ():
            works, left_out = await self._gather(provider, " ".join(query.split()), scope, count)
            lists.append(works)
            undated += left_out
            if isinstance(provider, Corpus) and provider.skipped:
                notes.append(f"{len(provider.skipped)} PDFs are not in the corpus; {provider.skipped[0]}")
        distinct: dict[object, Work] = {}
        for work in (work for rank in zip_longest(*lists) for work in rank if work):
            distinct.setdefault(tuple(words(work.title)) or work, work)
        if undated:
            notes.append("Search results with no date were left out, because there is a cut-off")
        return Findings(list(distinct.values())[:count], undated, notes)

    async def _gather(
        self, provider: Provider, query: str, scope: Scope, count: int
    ) -> tuple[list[Work], int]:
        kept, undated = [], 0
        for number in range(1, _MAX_PAGES + 1):
            works, has_more = await self._page(provider, query, scope, number)
            for work in map(_tidy, works):
                day = last_day(work.published)
                if scope.excludes(work) or (scope.cutoff and day and day > scope.cutoff):
                    continue
                if scope.cutoff and not day and not provider.applies_cutoff:
                    undated += 1
                else:
                    kept.append(work)
            if len(kept) >= count or not has_more:
                break
        return kept, undated

    async def _page(
        self, provider: Provider, query: str, scope: Scope, number: int
    ) -> tuple[list[Work], bool]:
        if not isinstance(provider, RemoteProvider):
            return await provider.page(query, scope.cutoff, number)

        async def make() -> Any:
            works, has_more = await provider.page(query, scope.cutoff, number)
            return {"works": [asdict(work) for work in works], "has_more": has_more}

        key = ("search", provider.name, provider.url, query, scope.cutoff, number)
        return await self._memo.recall(
            key, make, lambda page: ([Work(**work) for work in page["works"]], page["has_more"])
        )


def _tidy(work: Work) -> Work:
    def clean(text: str, length: int) -> str:
        return encodable(" ".join(html.unescape(_STYLING.sub("", str(text))).split())[:length])

    return replace(work, title=clean(work.title, _TITLE_CHARS), text=clean(work.text, _TEXT_CHARS))
