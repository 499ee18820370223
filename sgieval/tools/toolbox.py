"""The tools of one Grader, each opened on first need, and one submission's use of them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sgieval.settings import Settings
from sgieval.storage.replies import ReplyCache
from sgieval.tools.clock import queue_for
from sgieval.tools.memo import Memo, digest
from sgieval.tools.once import once_in_thread
from sgieval.tools.pdf.reader import PdfReader
from sgieval.tools.sandbox.choice import open_sandbox
from sgieval.tools.sandbox.pool import Session
from sgieval.tools.search.works import Scope

if TYPE_CHECKING:
    from sgieval.tools.search.entries import Entry
    from sgieval.tools.search.search import Findings, Search
    from sgieval.tools.web import Web


class Toolbox:
    """Connections and workers belong to one process, and so does this."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.providers = settings, _providers(settings)
        has_use = settings.judges or self.providers
        self.memo = Memo(ReplyCache(settings.home) if settings.cache and has_use else None)
        budgets = [settings.budget_steps, settings.budget_tokens, settings.budget_seconds]
        self.identity = digest([budgets, [provider.identity for provider in self.providers]])
        """What decides a grade that may use tools, for its fingerprint."""
        self.pdfs = PdfReader(self.memo)
        self.sandbox = once_in_thread(lambda: open_sandbox(settings))
        self.search = once_in_thread(self._open_search)
        self.web = once_in_thread(self._open_web)

    @property
    def is_online(self) -> bool:
        return any(provider.name != "corpus" for provider in self.providers)

    def _open_search(self) -> "Search":
        from sgieval.tools.search.search import Search

        return Search(self.providers, self.memo, self.pdfs)

    def _open_web(self) -> "Web":
        from sgieval.tools.web import Web

        return Web(self.pdfs)


def _providers(settings: Settings) -> list["Entry"]:
    if not settings.search:
        return []  # The HTTP client is slow to import.
    from sgieval.tools.search.entries import read_entries

    return read_entries(settings.search)


@dataclass
class Workbench:
    """What one submission works with, and what its Grade should say of that."""

    tools: Toolbox
    scope: Scope = field(default_factory=Scope)
    sandbox: str | None = None
    notes: set[str] = field(default_factory=set)
    flags: set[str] = field(default_factory=set)

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        sandbox = await self.tools.sandbox.get()
        async with queue_for(sandbox.session()) as session:
            self.sandbox = sandbox.name
            yield session

    async def search(self, query: str, count: int) -> "Findings":
        findings = await (await self.tools.search.get()).find(query, self.scope, count)
        self.notes.update(findings.notes)
        return findings
