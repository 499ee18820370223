"""Stage 4: the judge writes what the tables show. A finding with a number that they lack is left out."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from sgieval.errors import Outage
from sgieval.judge.forms import object_schema
from sgieval.report.forms import as_markdown
from sgieval.report.tables import Report
from sgieval.rubrics.fields import Lines
from sgieval.rubrics.validation import validate
from sgieval.schemas import Text
from sgieval.study.folder import Stored, read_stored, set_aside, write_yaml
from sgieval.study.numbers import NumberCheck
from sgieval.study.staff import Staff
from sgieval.tools.memo import digest
from sgieval.wording import shorten

_MAX_FINDINGS, _FINDING_CHARS = 8, 2000
_REMARK = "Edit these and run again: their numbers are checked each time.\nNew tables get new findings."


class Findings(Stored):
    tables: Text = ""
    """A hash of the tables that they were written for."""
    findings: Lines = Field(default=[])


class _Reply(BaseModel):
    findings: Lines = Field(min_length=1, max_length=_MAX_FINDINGS)


def add_findings(report: Report, request: str, questions: int, path: Path, staff: Staff) -> bool:
    """False if the judge failed. The tables stand without findings."""
    tables, check = (
        as_markdown(report.model_copy(update={"costs": [], "failures": {}, "notes": []})),
        NumberCheck(report, questions),
    )
    kept = read_stored(path, Findings) if path.exists() else None
    if kept and (kept.tables in ("", digest(tables)[:12]) or not staff.has_judge):
        written = kept.findings
    elif staff.has_judge:
        try:
            written = _write(request, tables, check, staff)
        except Outage as outage:
            report.warnings.append(f"There are no findings. {outage}")
            return False
        if kept:
            set_aside(path)
        write_yaml(path, Findings(tables=digest(tables)[:12], findings=written), _REMARK)
    else:
        return True
    for place, finding in enumerate(written, 1):
        if wrong := check.unfounded(finding):
            report.warnings.append(
                f"Finding {place} in {path.name} is left out: "
                f"the tables do not bear out its {', '.join(wrong):.200}."
            )
        else:
            report.findings.append(finding)
    return True


def _write(request: str, tables: str, check: NumberCheck, staff: Staff) -> list[str]:
    def read(reply: dict[str, Any]) -> list[str]:
        return [shorten(" ".join(text.split()), _FINDING_CHARS) for text in validate(_Reply, reply).findings]

    listed = {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": _MAX_FINDINGS}
    exhibits = {"request": request or "How do the models compare?", "tables": tables}
    first = staff.ask_judge("findings", exhibits, object_schema({"findings": listed}), read)
    refused = [
        f"{', '.join(wrong)} in: {finding}" for finding in first if (wrong := check.unfounded(finding))
    ]
    if not refused:
        return first
    exhibits["numbers_of_your_draft_that_the_tables_do_not_bear_out"] = "\n".join(refused)
    return staff.ask_judge("findings", exhibits, object_schema({"findings": listed}), read)
