"""A summary and its rows as one HTML page, which needs no other file and runs no script."""

from dataclasses import dataclass, field
from textwrap import shorten

from jinja2 import Environment, PackageLoader, StrictUndefined

from sgieval.report.leaderboard import boards
from sgieval.report.summary import Summary
from sgieval.report.terminal import lines
from sgieval.schemas import Grade

CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'"

_MAX_ROWS = 10_000
_REASON_CHARS = 400

_templates = Environment(
    loader=PackageLoader("sgieval.report", ""), autoescape=True, undefined=StrictUndefined
)


@dataclass
class Page:
    title: str
    status: str
    total: int
    summary: Summary = field(default_factory=Summary)
    rows: list[dict[str, object]] = field(default_factory=list)

    def add(self, grade: Grade) -> None:
        self.summary.add(grade)
        if len(self.rows) < _MAX_ROWS:
            reason = (
                grade.error.message if grade.error else " ".join(each.rationale for each in grade.criteria)
            )
            self.rows.append(
                {
                    "id": (grade.id or "")[:100],
                    "rubric": (grade.rubric or "")[:100],
                    "status": grade.status,
                    "score": "" if grade.score is None else f"{grade.score:.3f}",
                    "reason": shorten(reason[: 2 * _REASON_CHARS], _REASON_CHARS, placeholder=" …"),
                }
            )

    def html(self) -> str:
        groups = [(*names, list(lines(figures))) for names, figures in sorted(self.summary.groups.items())]
        return _templates.get_template("page.html").render(
            page=self, groups=groups, boards=boards(self.summary), policy=CONTENT_POLICY
        )
