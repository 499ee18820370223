"""The tools of one Grader, each opened on first need, and one submission's use of them."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sgieval.endpoints import Endpoint, read_endpoint
from sgieval.settings import Settings
from sgieval.storage.paces import open_paces
from sgieval.storage.replies import open_cache
from sgieval.tools.clock import queue_for
from sgieval.tools.memo import Memo, digest
from sgieval.tools.once import Once, once_in_thread
from sgieval.tools.pdf.reader import PdfReader
from sgieval.tools.sandbox.choice import open_sandbox
from sgieval.tools.sandbox.pool import Session
from sgieval.tools.search.works import Scope

if TYPE_CHECKING:
    from sgieval.tools.embeddings.meanings import Space
    from sgieval.tools.search.entries import Entry
    from sgieval.tools.search.search import Findings, Search
    from sgieval.tools.web import Web


class Toolbox:
    """Connections and workers belong to one process, and so does this."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.providers = settings, _providers(settings)
        self._embeddings = choice = _embedding_model(settings)
        is_asked_for = "cache" in settings.model_fields_set
        has_use = settings.judges or self.providers or isinstance(choice, Endpoint) or is_asked_for
        self._cache = open_cache(settings) if settings.cache and has_use else None
        self.memo = Memo(self._cache)
        self.paces = open_paces(settings)
        budgets = [settings.budget_steps, settings.budget_tokens, settings.budget_seconds]
        self.identity = digest(
            [
                budgets,
                [provider.identity for provider in self.providers],
                choice.identity if isinstance(choice, Endpoint) else choice,
            ]
        )
        """What decides a grade that may use tools, for its fingerprint."""
        self.pdfs = PdfReader(self.memo)
        self.sandbox = once_in_thread(lambda: open_sandbox(settings))
        self.search = once_in_thread(self._open_search)
        self.web = once_in_thread(self._open_web)
        self.minilm = Once(self._open_minilm)
        self.embeddings = Once(self._open_embeddings) if choice else self.minilm

    @property
    def is_online(self) -> bool:
        return any(provider.name != "corpus" for provider in self.providers)

    def _open_search(self) -> "Search":
        from sgieval.tools.search.search import Search

        return Search(self.providers, self.memo, self.pdfs, self.paces)

    def _open_web(self) -> "Web":
        from sgieval.tools.web import Web

        return Web(self.pdfs)

    async def _open_minilm(self) -> "Space":
        from sgieval.tools.embeddings.choice import open_minilm

        return await open_minilm(self.settings.minilm)

    async def _open_embeddings(self) -> "Space":
        from sgieval.tools.embeddings.choice import open_chosen

        return await open_chosen(self._embeddings, self._cache)


def _embedding_model(settings: Settings) -> Endpoint | str:
    """A provider's model, a folder or a name on the hub. Empty for MiniLM."""
    choice = (settings.embeddings or "").strip()
    return read_endpoint(choice, "SGIEVAL_EMBEDDINGS") if re.match(r"\w{2,}:", choice) else choice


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
    embedding_model: str | None = None
    notes: set[str] = field(default_factory=set)
    flags: set[str] = field(default_factory=set)

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        sandbox = await self.tools.sandbox.get()
        async with queue_for(sandbox.session()) as session:
            self.sandbox = sandbox.name
            yield session

    async def embeddings(self) -> "Space":
        """The model for `score`."""
        space = await self.tools.embeddings.get()
        self.embedding_model = space.embedder.name
        return space

    async def minilm(self) -> "Space":
        """The model for `official`."""
        return await self.tools.minilm.get()

    async def search(self, query: str, count: int) -> "Findings":
        findings = await (await self.tools.search.get()).find(query, self.scope, count)
        self.notes.update(findings.notes)
        return findings
