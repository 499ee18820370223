"""Where each provider is, from its entry in SGIEVAL_SEARCH: `NAME[@URL]` or `corpus@PATH`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sgieval.errors import SetupError
from sgieval.settings import variable
from sgieval.tools.search.arxiv import Arxiv
from sgieval.tools.search.corpus import pdfs_in
from sgieval.tools.search.engines import Searxng, Tavily
from sgieval.tools.search.openalex import OpenAlex
from sgieval.tools.search.remote import RemoteProvider

SERVICES: dict[str, type[RemoteProvider]] = {kind.name: kind for kind in (OpenAlex, Arxiv, Tavily, Searxng)}
CORPUS = "corpus"

_ENTRY = re.compile(r"(\w+)(?: *[@:=] *(.+))?")


@dataclass(frozen=True, kw_only=True)
class Entry:
    name: str
    place: str = field(repr=False)
    key: str | None = field(default=None, repr=False)
    identity: object
    """What decides its results, for the fingerprint."""


def read_entries(entries: Sequence[str]) -> list[Entry]:
    return [_entry(entry) for entry in dict.fromkeys(entries)]


def _entry(entry: str) -> Entry:
    parts = _ENTRY.fullmatch(entry)
    name, place = (parts[1].lower(), parts[2]) if parts else ("", None)
    if name == CORPUS and place:
        return _corpus(Path(place).expanduser().absolute())
    service = SERVICES.get(name)
    url = place or (service.default_url if service else None)
    if not service or not url or not re.match(r"https?://[^\s/]", url):
        raise SetupError(
            f"SGIEVAL_SEARCH: cannot read {entry.partition('@')[0]!r}. Use openalex, arxiv, tavily, "
            "searxng@http://HOST:PORT, or corpus@PATH for a JSONL file or a folder of PDFs."
        )
    key = variable(service.key_variable) if service.key_variable else None
    if service.needs_key and not key:
        raise SetupError(f"The search provider {name} needs {service.key_variable}.")
    return Entry(name=name, place=url, key=key and key.strip(), identity=[name, url.rstrip("/")])


def _corpus(path: Path) -> Entry:
    files = pdfs_in(path) if path.is_dir() else [path] if path.is_file() else []
    if not files:
        raise SetupError(f"SGIEVAL_SEARCH: {path} is neither a JSONL file nor a folder that holds PDFs.")
    stamps = [[file.name, file.stat().st_size, file.stat().st_mtime_ns] for file in files]
    return Entry(name=CORPUS, place=str(path), identity=[CORPUS, stamps])
