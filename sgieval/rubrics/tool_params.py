"""The options of a rubric whose judge may use tools."""

from datetime import date
from typing import Annotated

from pydantic import BeforeValidator, Field, field_validator

from sgieval.rubrics.fields import Lines, comma_separated
from sgieval.rubrics.rubric import Params
from sgieval.tools.agent.tool import Kit
from sgieval.tools.search.works import Scope, last_day

_MAX_NAME_CHARS = 1000
_KITS = {"pdf": "files", "file": "files", "read_url": "url", "web_search": "search"}


def _kit(value: object) -> object:
    return _KITS.get(name := value.strip().lower(), name) if isinstance(value, str) else value


Kits = Annotated[list[Annotated[Kit, BeforeValidator(_kit)]], comma_separated]


def _day(value: object) -> date | None:
    day = None if value is None else last_day(str(value))
    if value is not None and day is None:
        raise ValueError("should be a year, a month or a day: 2023, 2023-06 or 2023-06-30")
    return day


class SearchParams(Params):
    cutoff: Annotated[date | None, BeforeValidator(_day, json_schema_input_type=str | int | None)] = Field(
        default=None, description="Search finds nothing published after this year, month or day."
    )
    exclude: Lines = Field(
        default=[], max_length=1000, description="Titles, DOIs, arXiv identifiers, URLs or sites to keep out."
    )

    @field_validator("exclude")
    @classmethod
    def _are_names(cls, entries: list[str]) -> list[str]:
        if any(len(entry) > _MAX_NAME_CHARS for entry in entries):
            raise ValueError(f"an entry is longer than {_MAX_NAME_CHARS:,} characters")
        return entries

    @property
    def scope(self) -> Scope:
        return Scope(self.cutoff, tuple(self.exclude))


class ToolParams(SearchParams):
    budget_steps: int | None = Field(default=None, ge=1, description="Lowers SGIEVAL_BUDGET_STEPS.")
    budget_tokens: int | None = Field(default=None, ge=1, description="Lowers SGIEVAL_BUDGET_TOKENS.")
    budget_seconds: float | None = Field(default=None, gt=0, description="Lowers SGIEVAL_BUDGET_SECONDS.")


def scope_of(params: Params) -> Scope:
    return params.scope if isinstance(params, SearchParams) else Scope()
