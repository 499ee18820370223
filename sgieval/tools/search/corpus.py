"""A local corpus, searched offline by BM25: a JSONL file of papers, or a folder of PDFs."""

import asyncio
import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from sgieval.errors import Outage
from sgieval.limits import MAX_ROW_BYTES
from sgieval.text import plain, stems
from sgieval.tools.once import Once
from sgieval.tools.pdf.reader import Pdf, PdfReader, UnreadablePdf
from sgieval.tools.search.works import PAGE_SIZE, Work, last_day

_PASSAGE_WORDS = 200
"""About an abstract. A longer text is indexed in passages, and found by its best."""
_COLUMNS = {
    "title": ("title",),
    "text": ("abstract", "text", "summary"),
    "place": ("url", "link"),
    "doi": ("doi",),
    "published": ("date", "published", "publication_date", "year"),
}

_log = logging.getLogger(__name__)


class Corpus:
    name = "corpus"
    applies_cutoff = False

    def __init__(self, path: Path, pdfs: PdfReader) -> None:
        self._path, self._pdfs = path, pdfs
        self._index = Once(self._build)
        self.skipped: list[str] = []
        """Why each PDF that is not in the index was left out."""

    async def page(self, query: str, cutoff: date | None, number: int) -> tuple[list[Work], bool]:
        index = await self._index.get()
        if cutoff and not index.has_dates:
            raise self._unusable(
                "has no dates, so a cut-off cannot be applied. Give each a date as 2019 or 2019-03-24"
            )
        works = await asyncio.to_thread(index.best, query, cutoff, number * PAGE_SIZE + 1)
        return works[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], len(works) > number * PAGE_SIZE

    async def _build(self) -> "_Index":
        try:
            if self._path.is_dir():
                works = await self._read_pdfs()
            else:
                works = await asyncio.to_thread(list, self._read_lines())
        except OSError as error:
            raise self._unusable(f"cannot be read: {error.strerror}") from None
        except UnicodeError:
            raise self._unusable("is not UTF-8 text") from None
        if not any(stems(work.title + " " + work.text) for work in works):
            raise self._unusable("holds no paper that can be read")
        return await asyncio.to_thread(_Index, works)

    def _read_lines(self) -> Iterator[Work]:
        with self._path.open("rb") as head:
            encoding = json.detect_encoding(head.read(4))
        with self._path.open(encoding=encoding) as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield self._work(line, number)

    def _work(self, line: str, number: int) -> Work:
        try:
            row = {name.strip().lower(): value for name, value in json.loads(line, strict=False).items()}
        except (ValueError, AttributeError, RecursionError):
            raise self._unusable(f"needs one JSON object a line, and line {number} is not one") from None
        work = Work(**{field: _first(row, names) for field, names in _COLUMNS.items()})
        if not work.title and not work.text:
            raise self._unusable(f"has no title or abstract in line {number}")
        return work

    async def _read_pdfs(self) -> list[Work]:
        works = []
        for path in await asyncio.to_thread(pdfs_in, self._path):
            name = path.relative_to(self._path).as_posix()
            try:
                if path.stat().st_size > MAX_ROW_BYTES:
                    raise UnreadablePdf(f"is larger than {MAX_ROW_BYTES // 2**20} MiB")
                survey = await self._pdfs.survey(Pdf(await asyncio.to_thread(path.read_bytes)))
                if survey.is_scanned:
                    raise UnreadablePdf("is a scan, with no text")
            except UnreadablePdf as error:
                self.skipped.append(f"{name} {error}")
                _log.warning("Left out of the corpus: %s", self.skipped[-1])
                continue
            text = "\n".join(survey.pages)
            works.append(
                Work(title=survey.title or path.stem, text=text, place=name, published=survey.made or "")
            )
        return works

    def _unusable(self, problem: str) -> Outage:
        return Outage("search_corpus", f"The corpus {self._path.name} {problem}.", retryable=False)


def pdfs_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("[!.]*.[pP][dD][fF]") if path.is_file())


def _first(row: dict[str, Any], names: Sequence[str]) -> str:
    values = (row.get(name) for name in names)
    # pandas writes NaN for an empty cell, which is the one value that differs from itself.
    return next((str(value) for value in values if value and value == value), "")


class _Index:
    def __init__(self, works: Sequence[Work]) -> None:
        import bm25s

        self._passages = [(number, each) for number, work in enumerate(works) for each in _passages(work)]
        self._days = [last_day(work.published) for work in works]
        self.has_dates = any(self._days)
        self._ranker = bm25s.BM25()
        texts = (f"{each.title} {each.text}" for _, each in self._passages)
        self._ranker.index([stems(text) + stems(plain(text)) for text in texts], show_progress=False)

    def best(self, query: str, cutoff: date | None, count: int) -> list[Work]:
        scores = self._ranker.get_scores_from_ids(self._ranker.get_tokens_ids(stems(query)))
        found: dict[int, Work] = {}
        for place in (-scores).argsort(kind="stable"):
            if scores[place] <= 0 or len(found) == count:
                break
            number, passage = self._passages[place]
            if not (cutoff and (day := self._days[number]) and day > cutoff):
                found.setdefault(number, passage)
        return list(found.values())


def _passages(work: Work) -> list[Work]:
    words = work.text.split()
    if len(words) <= 3 * _PASSAGE_WORDS:
        return [work]
    starts = range(0, len(words), _PASSAGE_WORDS)
    return [replace(work, text=" ".join(words[start : start + _PASSAGE_WORDS])) for start in starts]
