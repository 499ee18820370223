"""Reading an idea's sections from JSON, however it is wrapped or broken, or from headed prose."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import json_repair

from sgieval.rubrics.fields import as_text
from sgieval.rubrics.ideas.plan import Plan, is_listed, letters, read_plan
from sgieval.rubrics.json_text import as_json, objects_in
from sgieval.rubrics.response import Response, answer_blocks

MAX_IDEA_CHARS = 100_000
"""About ten times a long proposal. What follows is not read."""

_NAMES = {
    "idea": "idea coreidea researchidea mainidea proposedidea novelidea proposal researchproposal hypothesis "
    "summary abstract overview",
    "steps": "implementationsteps steps implementation implementationplan plan researchplan method methods "
    "methodology approach procedure",
    "order": "implementationorder order executionorder steporder dependencies edges",
    "data": "dataset datasets data datasources",
    "metrics": "evaluationmetrics metrics evaluation evaluationcriteria",
    "outcome": "expectedoutcome expectedoutcomes outcome outcomes expectedresults expectedresult",
}
SECTIONS = {name: section for section, names in _NAMES.items() for name in names.split()}
_PROPER = {names.split()[0] for names in _NAMES.values()}
"""SGI-Bench's own names."""
_HEADING = re.compile(
    r" {0,3}(?P<hashes>#{1,6})?[ *_]{0,5}(?P<item>\(?\d{1,2}[.)]|[-*•](?= ))?[ *_]{0,5}"
    r"(?P<name>[A-Za-z][A-Za-z _]{0,40}?)(?: ?\([^()]{0,40}\))?[ *_]{0,5}(?:[:：][ *_]{0,5}(?P<rest>.*))?"
)
_FAILURE = re.compile(
    r"""(?i:[\W_]{0,4}(?:(?:api|http|server|request|internal server) )?"""
    r"""(?:error|exception)["'\]]? ?(?:[:(\[]|code|\d{3}))"""
    r"|[\w.]*(?:Error|Exception)[:(]|Traceback \(most|(?:HTTP\S* )?[45]\d\d (?:[A-Z]|-)"
)
_MAX_REPAIRED_CHARS = 30_000
_MAX_OBJECTS = 20


@dataclass(frozen=True, kw_only=True)
class Idea:
    text: str = ""
    plan: Plan = field(default_factory=Plan)
    data: str = ""
    metrics: str = ""
    outcome: str = ""
    other: str = ""
    """Sections by other names, which only the judge reads."""

    def __str__(self) -> str:
        """One layout for every idea, so that a judge cannot tell the reference by its form."""
        plan = self.plan
        sections = {
            "Idea": self.text,
            "Steps": "\n".join(f"{label}. {text}" for label, text in plan.steps.items()),
            "Order": ", ".join(f"{a} -> {b}" for a, b in [*plan.edges, *plan.dangling]) * plan.has_order,
            "Data": self.data,
            "Metrics": self.metrics,
            "Expected outcome": self.outcome,
            "Further": self.other,
        }
        return "\n\n".join(f"{name}:\n{text}" for name, text in sections.items() if text)


def answer_of(response: Response) -> str:
    blocks = answer_blocks(response.text)
    return blocks[-1][2] if blocks else response.text


def read_idea(response: Response) -> Idea | None:
    """None if the response is empty, a refusal or an error message."""
    text = answer_of(response)[:MAX_IDEA_CHARS]
    if response.is_blank or response.is_refusal or text.lower() in ("none", "null") or _FAILURE.match(text):
        return None
    # A model may first repeat the form that it was given, so the fullest object is taken.
    found = [sections for value in _json_values(text) if (sections := _sections(value))]
    fullest = max(reversed(found), key=lambda sections: len(as_text(sections)), default={})
    # An object of one section, in prose that is longer, is only a part of that prose.
    is_whole = len(fullest.keys() - {"other"}) > 1 or len(as_text(fullest)) > len(text) / 2
    idea = idea_from(fullest if is_whole or text.startswith("{") else _prose_sections(text))
    if not idea.text and not idea.plan.steps and text.startswith("{"):
        idea = idea_from(_prose_sections(re.sub(r'[{}"]', " ", text))) if not found else idea
    return idea if idea.text or idea.plan.steps else None


def idea_from(sections: Mapping[str, object]) -> Idea:
    texts = {
        name: as_text(sections.get(name)).strip() for name in ("idea", "data", "metrics", "outcome", "other")
    }
    return Idea(text=texts.pop("idea"), plan=read_plan(sections.get("steps"), sections.get("order")), **texts)


def _json_values(text: str) -> Iterator[object]:
    spans = sorted(objects_in(text), key=lambda span: span[0] - span[1])[:_MAX_OBJECTS]
    repairable = _MAX_REPAIRED_CHARS
    for start, end in sorted(spans):
        try:
            try:
                value = json.loads(text[start:end], strict=False)
            except ValueError:
                value = json_repair.loads(text[start : min(end, start + repairable)])
                repairable = max(0, repairable - (end - start))
            yield as_json(value, "response")
        except (ValueError, RecursionError):
            continue


def _sections(value: object) -> dict[str, object]:
    if isinstance(value, list):
        return next(filter(None, map(_sections, value)), {})
    if not isinstance(value, Mapping):
        return {}
    sections: dict[str, object] = {}
    other = {}
    for key in sorted(value, key=lambda key: letters(key) not in _PROPER):
        section = SECTIONS.get(letters(key))
        if section and section not in sections:
            sections[section] = value[key]
        else:
            other[key] = value[key]
    inner = max(map(_sections, value.values()), key=len, default={})
    if len(inner) > len(sections) + 1:  # It is wrapped, as in {"proposal": {...}}.
        return inner
    return {**sections, "other": other} if sections else {}


def _prose_sections(text: str) -> dict[str, object]:
    lines: dict[str, list[str]] = {"opening": []}
    section, depth, is_item = "opening", 0, False
    for line in text.splitlines():
        heading = _HEADING.fullmatch(line.rstrip())
        name = letters(heading["name"]) if heading else ""
        hashes = len(line) - len(line.lstrip("#"))
        # A step may well begin "2. Evaluation:" or "- Data:".
        in_list = section == "steps" and heading and heading["item"] and not 0 < hashes <= depth
        if heading and name in SECTIONS and not (in_list and not (is_item and name in _PROPER)):
            section, depth, is_item = SECTIONS[name], hashes, bool(heading["item"]) and not hashes
            lines.setdefault(section, []).append(heading["rest"] or "")
            continue
        if 0 < hashes <= depth and not (section == "steps" and re.match(r"(?i)[# *]*(?:step|phase)", line)):
            section = "other"
        if not line.lstrip().startswith("```"):
            lines.setdefault(section, []).append(line)
    opening = lines.pop("opening")
    if "steps" not in lines:
        # With no heading for them, a numbered list is the steps.
        home = lines.get("idea", opening)
        first = next((n for n, line in enumerate(home) if is_listed(line)), 0)
        if first and sum(map(is_listed, home)) > 1:
            lines["steps"], home[first:] = home[first:], []
    if not "".join(lines.get("idea", ())).strip():
        lines["idea"] = opening or lines.pop("other", [])
    return {name: "\n".join(own).strip("\n") for name, own in lines.items()}
