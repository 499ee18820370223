"""`search` and `read_url`."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from pydantic import Field

from sgieval.text import keywords
from sgieval.tools.agent.tool import Arguments, BadCall, Result, Tool
from sgieval.tools.search.works import Work
from sgieval.tools.toolbox import Workbench

_RESULTS_SHOWN = 5
_ABSTRACT_CHARS = 1200
_MAX_PAGE_CHARS = 2_000_000
_TITLE_CHARS = 500
"""How far into a page its own title is looked for."""
_OPTIONAL_START = re.compile(r"^https?://(?:(?:dx\.)?doi\.org/|arxiv\.org/(?:abs|pdf)/)?")
"""A DOI or an arXiv identifier stands for its address."""
_START_OF_ADDRESS = r"(?:^|[\s\[({<>\"'*`|:]|://|doi\.org/|arxiv\.org/(?:abs|pdf)/)"
_END_OF_ADDRESS = r"(?=/?[.,;:!?]{0,3}(?:[\s\])}<>\"'*`|]|$))"


class SearchFor(Arguments):
    """Search the literature, and get titles, dates, addresses and abstracts."""

    query: str = Field(max_length=2000, description="A few keywords.")
    page: int = Field(default=1, ge=1, le=10, description="For further results.")


class ReadUrl(Arguments):
    """Read a public web page or PDF whose address is in the material or in a search result."""

    url: str = Field(max_length=2000)


class Literature:
    def __init__(self, bench: Workbench, material: Sequence[str], case: str) -> None:
        self._bench, self._material, self._case = bench, material, case
        self._found: list[str] = []

    def search_tool(self) -> Tool:
        return Tool("search", SearchFor, self._search)

    def url_tool(self) -> Tool:
        return Tool("read_url", ReadUrl, self._read)

    async def _search(self, arguments: SearchFor) -> Result:
        if not keywords(arguments.query):
            raise BadCall("query: give some keywords")
        findings = await self._bench.search(arguments.query, arguments.page * _RESULTS_SHOWN)
        works = findings.works[(arguments.page - 1) * _RESULTS_SHOWN :]
        self._found += [place for work in works for place in (work.place, work.doi) if place]
        if works:
            return Result("\n\n".join(map(_entry, works)), "search")
        if findings.undated:
            return Result(
                "What was found has no date and cannot be shown. Do not take this as nothing found."
            )
        return Result("The search worked, and found nothing" + " further" * (arguments.page > 1) + ".")

    async def _read(self, arguments: ReadUrl) -> Result:
        from sgieval.tools.web import UnreachablePage, UnreadablePage

        url, scope, memo = arguments.url.strip(), self._bench.scope, self._bench.tools.memo
        self._check(url)

        async def fetch() -> Any:
            web = await self._bench.tools.web.get()
            try:
                page = await web.read(url)
            except UnreachablePage:
                page = await web.read(url)
            return {**asdict(page), "text": page.text[:_MAX_PAGE_CHARS]}

        async def visit() -> Any:
            try:
                return await memo.recall(("url", url), fetch, dict)
            except UnreadablePage as error:
                return {"problem": str(error)}

        # A refusal is kept for this question alone: its replay sees the same, and others try again.
        try:
            page = await memo.recall(("visit", url, self._case), visit, dict)
        except UnreachablePage as error:
            # No `error`, or a response could escape a low score by citing a server that it keeps down.
            self._bench.flags.add("incomplete")
            self._bench.notes.add(f"A page could not be reached: {error}")
            return Result("The page cannot be reached just now. That says nothing about what it holds.")
        if "problem" in page:
            return Result(f"The page was not read. It {page['problem']}.")
        if any(
            scope.excludes(Work(title=page["text"][:_TITLE_CHARS], text="", place=each))
            for each in page["addresses"]
        ):
            raise BadCall("That source is excluded from this task")
        return Result(page["text"], url)

    def _check(self, url: str) -> None:
        scope = self._bench.scope
        if scope.excludes(Work(title="", text="", place=url)):
            raise BadCall("That source is excluded from this task")
        # An address that the judge composed could carry the reference to a server of the response's choice.
        known = "\n".join(self._found if scope.cutoff else [*self._found, *self._material])
        name = _OPTIONAL_START.sub("", url).removesuffix("/")
        if not name or not re.search(rf"{_START_OF_ADDRESS}{re.escape(name)}{_END_OF_ADDRESS}", known):
            where = (
                "a search result, since there is a cut-off date"
                if scope.cutoff
                else "the material or a result"
            )
            raise BadCall(f"An address can be read only if it stands, exactly so, in {where}")


def _entry(work: Work) -> str:
    facts = " | ".join(filter(None, dict.fromkeys([work.published[:10], work.place, work.doi])))
    text = (
        work.text
        if len(work.text) <= _ABSTRACT_CHARS
        else work.text[:_ABSTRACT_CHARS].rpartition(" ")[0] + " …"
    )
    return "\n".join(filter(None, [work.title, facts, text]))
