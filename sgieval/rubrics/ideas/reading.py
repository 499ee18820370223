"""From a response to an idea."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from sgieval.rubrics.ideas.plan import Plan, read_plan
from sgieval.rubrics.ideas.sections import find_sections
from sgieval.rubrics.ideas.steps import is_list
from sgieval.rubrics.response import Response, answer_blocks
from sgieval.wording import as_text

MAX_IDEA_CHARS = 100_000
"""About ten times a long proposal. What follows is not read."""

_FAILURE = re.compile(
    r"""(?i)\A[\W_]{0,4}(?:(?:api|http|server|request) )?(?:error|exception)["'\]]? ?(?:[:(\[]|code|\d{3})"""
    r"|\A(?-i:[\w.]{1,60}(?:Error|Exception)[:(]|Traceback \(most)"
    r"|\A.{0,20}\b(?:an? (?:\w+ )?error (?:has )?occurred|something went wrong"
    r"|internal server error|bad gateway"
    r"|too many requests|service (?:is )?(?:temporarily )?(?:unavailable|overloaded)"
    r"|rate limit (?:reached|exceeded)"
    r"|(?:request|connection|gateway) time(?:d )?out)|\bplease (?:retry|try again)\b"
)
_DECLINING = re.compile(
    r"(?i)\A.{0,100}?\bI(?: (?:can(?:not|['’]t)|won['’]t|will not)|(?:['’]m| am) (?:unable|not able) to)"
    r" (?:propose|suggest|generate|help|assist|provide|answer|comply|do|come up|offer|fulfil)"
    r"(?!(?s:.*)\b(?:here is|here['’]s|one (?:idea|option|approach))\b)"
)
_LONGEST_EXCUSE = 2000


@dataclass(frozen=True, kw_only=True)
class Idea:
    text: str = ""
    method: str = ""
    """A paragraph on how it is done. It is as much the idea as `text` is."""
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
            "Idea": f"{self.text}\n{self.method}".strip(),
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
    if response.is_blank or response.is_refusal or text.lower() in ("none", "null"):
        return None
    idea = idea_from(find_sections(text))
    is_excuse = (
        len(text) < _LONGEST_EXCUSE
        and len(idea.plan.steps) < 2
        and (_FAILURE.search(text) or _DECLINING.match(text))
    )
    return idea if (idea.text or idea.plan.steps) and not is_excuse else None


def idea_from(sections: Mapping[str, object]) -> Idea:
    steps, method = sections.get("steps"), sections.get("method")
    is_paragraph = isinstance(method, str) and not is_list(method)
    text, opening, data, metrics, outcome, other, paragraph = (
        as_text(sections.get(name)).strip()
        for name in ("idea", "opening", "data", "metrics", "outcome", "other", "method")
    )
    if not is_paragraph:
        other, paragraph = "\n".join(filter(None, [other, paragraph * bool(steps)])), ""
    if not text:  # The opening is often only "Here is my proposal."
        text, paragraph = (paragraph, "") if paragraph else (opening, "")
    if not text:
        text, other = other, ""
    plan = read_plan(steps or method, sections.get("order"))
    return Idea(
        text=text, method=paragraph, plan=plan, data=data, metrics=metrics, outcome=outcome, other=other
    )
