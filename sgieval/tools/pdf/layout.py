"""What PyMuPDF makes of a document. It runs in the worker, never in the service's own process."""

import base64
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import pymupdf

Word = tuple[float, float, float, float, str, int, int, int]
"""Its box, its text, and its block, line and place in the line."""

_PICTURE_PIXELS = 1500
"""The longer side. Providers scale a larger image down."""
_MAX_LAYOUT_WORDS = 5000
"""A dense journal page has about 1,500. The layout model's time grows faster than the count."""
_MAX_HEADING_CHARS = 120
_CAPTION = re.compile(r"(?:Table|TABLE|Figure|FIGURE|Fig\.|FIG\.) ?S?[\dIVX]+ ?[:.|]")
_NUMBERED = re.compile(r"(?:\d+|[A-Z])(?:\.\d+)*\.? +\w")
_TEXT_FLAGS = pymupdf.TEXT_PRESERVE_WHITESPACE | pymupdf.TEXT_MEDIABOX_CLIP


def survey(document: Any) -> dict[str, Any]:
    """The text of each page, and the outline: the bookmarks or else the headings, with the captions."""
    pages, blocks = [], []
    sizes: Counter[float] = Counter()
    for number, page in enumerate(document, 1):
        texts = []
        for block in page.get_text("dict", flags=_TEXT_FLAGS)["blocks"]:
            spans = [span for line in block["lines"] for span in line["spans"] if span["text"].strip()]
            texts.append("\n".join("".join(s["text"] for s in line["spans"]) for line in block["lines"]))
            for span in spans:
                sizes[round(span["size"], 1)] += len(span["text"])
            if spans:
                bold = all(span["flags"] & pymupdf.TEXT_FONT_BOLD for span in spans)
                text = " ".join(texts[-1].split())[: 2 * _MAX_HEADING_CHARS]
                blocks.append((number, text, max(span["size"] for span in spans), bold))
        pages.append("\n".join(texts))
    body = max(sizes, key=sizes.__getitem__, default=0)
    headings = [
        (number, text, size)
        for number, text, size, bold in blocks
        if 3 < len(text) <= _MAX_HEADING_CHARS and (size > body + 0.8 or (bold and _NUMBERED.match(text)))
    ]
    outline = [(page, text) for _, text, page in document.get_toc()] or [each[:2] for each in headings]
    captions = [(number, text[:_MAX_HEADING_CHARS]) for number, text, *_ in blocks if _CAPTION.match(text)]
    # The title in the metadata is often the name of the file that the PDF was made from.
    largest = max((size for number, _, size in headings if number == 1), default=0)
    title = " ".join([text for number, text, size in headings if number == 1 and size == largest][:3])
    made = re.match(r"D:(\d{4})(\d\d)(\d\d)", document.metadata.get("creationDate") or "")
    return {
        "title": title or document.metadata.get("title") or "",
        "made": made and "-".join(made.groups()),
        "outline": sorted(dict.fromkeys([*outline, *captions]), key=lambda entry: entry[0]),
        "pages": pages,
    }


def page_text(document: Any, index: int) -> str:
    """In reading order, with tables as rows.

    The layout model says only where things are. Its own text cuts words at cell borders and drops hyphens,
    so each of the page's words is put, whole, into the region that holds its centre.
    """
    import pymupdf4llm

    page = document[index]
    page.remove_rotation()
    words: list[Word] = page.get_text("words", flags=_TEXT_FLAGS)
    parts = []
    if 0 < len(words) <= _MAX_LAYOUT_WORDS:
        layout = json.loads(pymupdf4llm.to_json(document, pages=[index], use_ocr=False))
        for region in layout["pages"][0]["boxes"]:
            inside, words = _split(words, [region[side] for side in ("x0", "y0", "x1", "y1")])
            if region.get("table"):
                rows, inside = _rows(inside, region["table"]["cells"])
                parts.append(rows)
            parts += _paragraphs(inside)
    return "\n\n".join(filter(None, [*parts, *_paragraphs(words)]))


def picture(document: Any, index: int) -> str:
    """A PNG, in base64."""
    page = document[index]
    scale = _PICTURE_PIXELS / max(page.rect.width, page.rect.height)
    return base64.b64encode(page.get_pixmap(matrix=pymupdf.Matrix(scale, scale)).tobytes("png")).decode()


def _split(words: Sequence[Word], box: Sequence[float]) -> tuple[list[Word], list[Word]]:
    inside: list[Word] = []
    outside: list[Word] = []
    for word in words:
        x, y = (word[0] + word[2]) / 2, (word[1] + word[3]) / 2
        (inside if box[0] <= x <= box[2] and box[1] <= y <= box[3] else outside).append(word)
    return inside, outside


def _rows(words: list[Word], cells: Sequence[Sequence[Sequence[float] | None]]) -> tuple[str, list[Word]]:
    """The table, and the words that are in none of its cells."""
    lines = []
    for row in cells:
        texts = []
        for cell in row:
            inside, words = _split(words, cell) if cell else ([], words)
            texts.append(" ".join(word[4] for word in inside))
        lines.append(f"| {' | '.join(texts)} |")
    return "\n".join(lines), words


def _paragraphs(words: Sequence[Word]) -> Iterator[str]:
    for _, block in groupby(words, key=lambda word: word[5]):
        yield "\n".join(" ".join(w[4] for w in line) for _, line in groupby(block, key=lambda word: word[6]))
