"""What the jury is given for one submission, and what one judge is asked of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from sgieval.judge.evidence import Source
from sgieval.judge.prompts import clip
from sgieval.judge.spending import Account
from sgieval.rubrics.rubric import Inquiry, Params
from sgieval.rubrics.scales import Preference
from sgieval.rubrics.tool_params import ToolParams
from sgieval.settings import Settings
from sgieval.tools.toolbox import Workbench

FIRST, SECOND = "response_first", "response_second"


@dataclass(frozen=True, kw_only=True)
class Allowance:
    """For one judge's work on one criterion."""

    steps: int
    tokens: int
    seconds: float

    @classmethod
    def of(cls, settings: Settings, params: Params) -> Self:
        """A submission can lower the settings' budgets, but not raise them."""
        asked = params if isinstance(params, ToolParams) else ToolParams()
        return cls(
            steps=min(settings.budget_steps, asked.budget_steps or settings.budget_steps),
            tokens=min(settings.budget_tokens, asked.budget_tokens or settings.budget_tokens),
            seconds=float(min(settings.budget_seconds, asked.budget_seconds or settings.budget_seconds)),
        )


@dataclass(frozen=True, kw_only=True)
class Docket:
    inquiries: Sequence[Inquiry]
    files: Mapping[str, bytes]
    allowance: Allowance
    panel: bool
    account: Account
    bench: Workbench


@dataclass(frozen=True, kw_only=True)
class Question:
    """An inquiry as a judge sees it."""

    inquiry: Inquiry
    order: str | None
    sources: Sequence[Source]
    """What may be quoted, under the names that a Grade gives it."""


def questions_of(inquiry: Inquiry) -> list[Question]:
    """One, or for a comparison one in each order."""
    exhibits = inquiry.exhibits
    sources = [Source(name, clip(text)) for name, text in exhibits.items()]
    if not isinstance(inquiry.scale, Preference):
        return [Question(inquiry=inquiry, order=None, sources=sources)]
    shared = {name: text for name, text in exhibits.items() if name not in ("response", "reference")}
    return [
        Question(
            inquiry=replace(
                inquiry, exhibits={**shared, "candidate_A": exhibits[a], "candidate_B": exhibits[b]}
            ),
            order=order,
            sources=sources,
        )
        for order, a, b in ((FIRST, "response", "reference"), (SECOND, "reference", "response"))
    ]
