"""A report as HTML, Markdown or JSON."""

import base64
import hashlib
import json
import re
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined

from sgieval.errors import SetupError
from sgieval.report.lines import worded
from sgieval.report.scores import points, span
from sgieval.report.statistics import LEAST_DIFFERING
from sgieval.report.tables import Report
from sgieval.wording import plural

Form = Literal["html", "md", "json"]

_SCRIPT = "\n".join(
    files(__package__).joinpath("page", name).read_text(encoding="utf-8")
    for name in ("details.js", "table.js")
)
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()

CONTENT_POLICY = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{_SCRIPT_HASH}'"
"""The page can load nothing, and runs only its own script."""

_MARKDOWN = re.compile(
    r"[\\`*\[\]|~$!#@]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # Inside a word it is plain text.
    r"|:(?=//)|\.(?=[^\W\d]{2})"  # These would make a link.
    r"|^>|^[-+=](?!\d)"
)
_NUMBERED = re.compile(r"^(\d+)([.)] )")


def _inert(value: object) -> str:
    text = " ".join(str(value).split()).replace("&", "&amp;").replace("<", "&lt;")
    return _NUMBERED.sub(r"\1\\\2", _MARKDOWN.sub(r"\\\g<0>", text))


def _environment(*, autoescape: bool, finalize: Callable[[object], object] | None = None) -> Environment:
    environment = Environment(
        loader=PackageLoader("sgieval.report", "page"),
        autoescape=autoescape,
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        points=points, span=span, plural=plural, worded=worded, thousands="{:,}".format
    )
    environment.globals.update(least_differing=LEAST_DIFFERING)
    return environment


def as_html(report: Report) -> str:
    rows = [{**row.model_dump(), "details": row.details} for row in report.rows]
    data = json.dumps(rows, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    template = _environment(autoescape=True).get_template("report.html")
    return template.render(report=report, data=data, script=_SCRIPT, policy=CONTENT_POLICY)


def as_markdown(report: Report) -> str:
    """Every value that the template shows is escaped."""
    return (
        _environment(autoescape=False, finalize=_inert).get_template("report.md").render(report=report) + "\n"
    )


def as_json(report: Report) -> str:
    return report.model_dump_json(indent=1) + "\n"


WRITERS: dict[Form, Callable[[Report], str]] = {"html": as_html, "md": as_markdown, "json": as_json}


def form_of(path: Path) -> Form:
    suffix = path.suffix.lower()[1:]
    form = {"htm": "html", "markdown": "md"}.get(suffix, suffix)
    if form not in WRITERS:
        raise SetupError(f"Name the report with .html, .md or .json at its end, not {path.name!r}.")
    return form


def save(report: Report, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(WRITERS[form_of(path)](report), encoding="utf-8", errors="replace")
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
