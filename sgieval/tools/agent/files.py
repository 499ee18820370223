"""The tools that read attachments: PDFs by the page, and text files."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from pydantic import Field

from sgieval.text import plain
from sgieval.tools.agent.tool import Arguments, BadCall, Result, Tool
from sgieval.tools.pdf.reader import Pdf, Survey, UnreadablePdf, is_pdf
from sgieval.tools.toolbox import Workbench

_MAX_MATCHES = 20
_CONTEXT_CHARS = 120


class Outline(Arguments):
    """List an attached PDF's sections, tables and figures, with their pages."""

    file: str = Field(description="The attachment's name.")


class FindInFile(Outline):
    """Find a word, number or phrase in an attached PDF or text file, in any letter case."""

    text: str = Field(min_length=1, max_length=500)


class ReadFile(Outline):
    """Read one page of an attached PDF, in reading order and with its tables, or read a text file."""

    page: int = Field(default=1, ge=1, description="For a PDF. The first is 1.")


class ViewPage(ReadFile):
    """See one page of an attached PDF as an image: for a figure, a formula, a scan or an unclear table."""


class Files:
    def __init__(self, bench: Workbench, files: Mapping[str, bytes]) -> None:
        self._bench, self._files, self._reader = bench, files, bench.tools.pdfs
        self._pdfs = {
            name: Pdf(data) for name, data in files.items() if name.lower().endswith(".pdf") or is_pdf(data)
        }

    def tools(self) -> list[Tool]:
        tools: list[tuple[str, type[Arguments], Callable[[str, Any], Awaitable[Result]]]] = [
            ("read_file", ReadFile, self._read),
            ("find_in_file", FindInFile, self._find),
        ]
        if self._pdfs:
            tools += [("outline", Outline, self._outline), ("view_page", ViewPage, self._view)]
        return [Tool(name, arguments, partial(self._open, run)) for name, arguments, run in tools]

    async def _open(self, run: Callable[[str, Any], Awaitable[Result]], arguments: Outline) -> Result:
        name = str(PurePosixPath(arguments.file.strip()))
        if name not in self._files:
            raise BadCall(f"There is no such attachment. There are: {', '.join(self._files)}")
        try:
            return await run(name, arguments)
        except UnreadablePdf as error:
            self._bench.flags.add("unreadable_attachment")
            self._bench.notes.add(f"{name} {error}")
            return Result(f"{name} {error}.")

    async def _outline(self, name: str, _: Outline) -> Result:
        survey = await self._survey(name, needs_text=True)
        entries = [f"page {page}: {title}" for page, title in survey.outline]
        return Result("\n".join([survey.title, f"{len(survey.pages)} pages", *entries]).strip(), name)

    async def _find(self, name: str, arguments: FindInFile) -> Result:
        is_paged = name in self._pdfs
        pages = (await self._survey(name, needs_text=True)).pages if is_paged else [self._text(name)]
        if not (wanted := plain(arguments.text)):
            raise BadCall("text: give a word, a number or a phrase")
        matches = await asyncio.to_thread(_matches, pages, wanted)
        if not matches:
            return Result("That is not in the file's text. Try fewer words.")
        lines = [f"page {page}: " * is_paged + passage for page, passage in matches[:_MAX_MATCHES]]
        return Result("\n".join(lines + ["There are more."] * (len(matches) > _MAX_MATCHES)), name)

    async def _read(self, name: str, arguments: ReadFile) -> Result:
        if name not in self._pdfs:
            return Result(text, name) if (text := self._text(name)).strip() else Result(f"{name} is empty.")
        survey = await self._survey(name, needs_text=True, page=arguments.page)
        if not (text := await self._reader.text(self._pdfs[name], arguments.page)):
            return Result("That page has no text. It is blank or an image, which view_page shows.")
        heading = f"[page {arguments.page} of {len(survey.pages)}]"
        return Result(f"{heading}\n{text}", f"{name}, page {arguments.page}")

    async def _view(self, name: str, arguments: ViewPage) -> Result:
        survey = await self._survey(name, needs_text=False, page=arguments.page)
        picture = await self._reader.picture(self._pdfs[name], arguments.page)
        # The page's text comes too, so that what the judge quotes from the image can be looked up.
        text = f"[page {arguments.page}; its image follows]\n{survey.pages[arguments.page - 1]}"
        return Result(text.strip(), f"{name}, page {arguments.page}", picture)

    async def _survey(self, name: str, *, needs_text: bool, page: int = 1) -> Survey:
        if name not in self._pdfs:
            raise BadCall(f"{name} is not a PDF. Use read_file or find_in_file")
        survey = await self._reader.survey(self._pdfs[name])
        if survey.repaired:
            self._bench.notes.add(f"{name} is damaged and was repaired, so parts of it may be missing")
        if needs_text and survey.is_scanned:
            problem = (
                f"has no text in its {len(survey.pages)} pages, as with a scan. Only view_page shows them"
            )
            raise UnreadablePdf(problem)
        if page > len(survey.pages):
            raise BadCall(f"page: {name} has {len(survey.pages)} pages")
        return survey

    def _text(self, name: str) -> str:
        data = self._files[name]
        text = data.decode(json.detect_encoding(data), errors="replace")
        if "\0" in text:
            raise BadCall(f"{name} is neither text nor a PDF. Only a script can open it")
        return text


def _matches(pages: Sequence[str], wanted: str) -> list[tuple[int, str]]:
    pattern = re.compile(re.escape(wanted), re.IGNORECASE)
    found = (
        (number, text[max(0, match.start() - _CONTEXT_CHARS) : match.end() + _CONTEXT_CHARS], match)
        for number, text in enumerate(map(plain, pages), 1)
        for match in pattern.finditer(text)
    )
    return [
        (number, _whole_words(passage, match)) for number, passage, match in islice(found, _MAX_MATCHES + 1)
    ]


def _whole_words(passage: str, match: re.Match[str]) -> str:
    """A number that the context cuts in two would read as another."""
    if match.start() > _CONTEXT_CHARS and " " in passage[:_CONTEXT_CHARS]:
        passage = passage.partition(" ")[2]
    if len(match.string) - match.end() > _CONTEXT_CHARS and " " in passage[-_CONTEXT_CHARS:]:
        passage = passage.rpartition(" ")[0]
    return passage
