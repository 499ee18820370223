"""What a rubric is: it measures what rules can, and says what is left for a judge."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from sgieval.rubrics.figures import Figure, Leaderboard, Outcome
from sgieval.rubrics.images import Image
from sgieval.rubrics.scales import Scale
from sgieval.schemas import Criterion, Diagram, Submission
from sgieval.tools.agent.tool import Kit
from sgieval.tools.toolbox import Workbench


class Params(BaseModel):
    """A rubric's options. A misspelt one is refused, since ignoring it would change scores unseen."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    panel: bool = Field(default=False, description="Send each criterion that splits the jury to a panel.")


ReferenceT = TypeVar("ReferenceT", bound=BaseModel)
ParamsT = TypeVar("ParamsT", bound=Params)


@dataclass(frozen=True, kw_only=True)
class Case(Generic[ReferenceT, ParamsT]):
    """A submission whose reference and params have been checked."""

    submission: Submission
    reference: ReferenceT
    params: ParamsT
    has_judge: bool
    can_search: bool = False


@dataclass(frozen=True, kw_only=True)
class Inquiry:
    """A criterion that needs a judge."""

    criterion: str
    instruction: str
    """The rubric's own words. Nothing from the submission belongs here."""
    exhibits: Mapping[str, str]
    """Text from the submission, by name. The judge gets each as delimited data."""
    scale: Scale
    images: Sequence[Image] = ()
    counts: bool = True
    """Whether `score` depends on it. If not, its failure leaves the status alone."""
    why: str = ""
    """What stopped the rules from deciding. It is shown when there is no judge."""
    tools: Sequence[Kit] = ()
    """What the judge may use: "python", "files", "search" and "url"."""

    @property
    def reads_files(self) -> bool:
        return "python" in self.tools or "files" in self.tools


@dataclass(frozen=True, kw_only=True)
class Ruling:
    """The jury's answer to an inquiry. The criterion's score is null if no judge is set, or it failed."""

    criterion: Criterion
    marks: Sequence[bool] = ()
    """For a checklist, the verdict on each item. If the jurors listed the items, those of the first."""
    links: Sequence[Sequence[int]] = ()
    """For a matching, the options of each item, counted from 0."""


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """A rubric's part of a Grade."""

    score: float | None
    criteria: Sequence[Criterion]
    passed: bool | None = None
    extracted: str | None = None
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    official: Mapping[str, Any] = field(default_factory=dict)
    flags: Sequence[str] = ()
    diagram: Diagram | None = None


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """What is left for a judge, and how its rulings, by criterion, join what was measured."""

    combine: Callable[[Mapping[str, Ruling]], Assessment]
    inquiries: Sequence[Inquiry] = ()


@dataclass(frozen=True)
class Trial:
    """What `measure` returns if it needs a tool, such as the sandbox or the embedding model."""

    run: Callable[[Workbench], Awaitable[Measurement]]
    foreseen: Sequence[Inquiry] = ()
    """What it is likely to ask a judge, for the estimate of a dry run."""


@dataclass(frozen=True, kw_only=True)
class Rubric(Generic[ReferenceT, ParamsT]):
    name: str
    version: str
    """Raised whenever a submission could get another result, so that stored grades are redone."""
    summary: str
    reference: type[ReferenceT]
    params: type[ParamsT]
    example: Mapping[str, Any]
    measure: Callable[[Case[ReferenceT, ParamsT]], Measurement | Trial]
    figures: Callable[[Sequence[Outcome]], Iterable[Figure]] | None = None
    """Of one model's grades, in input order. It refuses a set by raising ValueError with the reason."""
    repeats_are_samples: bool = True
    """If rows of one question differ by design, pass@k and the interval of their mean say nothing."""
    leaderboard: Leaderboard | None = None


@cache
def prompt(package: str, name: str) -> str:
    """The instruction kept as a text file beside a rubric."""
    return files(package).joinpath(f"{name}.txt").read_text(encoding="utf-8").strip()


def passed(criterion: Criterion) -> bool | None:
    """The verdict of a yes-or-no criterion. A tied jury gives none."""
    return None if criterion.score in (None, 0.5) else criterion.score == 1
