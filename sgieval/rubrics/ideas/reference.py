"""The reference of an idea task: SGI-Bench's columns, each optional."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from sgieval.errors import InvalidSubmission
from sgieval.limits import MAX_REFERENCE_CHARS
from sgieval.rubrics.fields import unpacked
from sgieval.rubrics.ideas.plan import MAX_STEPS
from sgieval.rubrics.ideas.reading import Idea, idea_from
from sgieval.rubrics.ideas.sections import SECTIONS
from sgieval.rubrics.ideas.steps import letters
from sgieval.tools.search.works import Work
from sgieval.wording import as_text

MAX_WORKS = 1000

_COLUMN_OF = {
    "idea": "core_idea",
    "steps": "implementation_steps",
    "order": "implementation_order",
    "data": "data",
    "metrics": "evaluation_metrics",
    "outcome": "expected_outcome",
}
_TITLE_CHARS = 120


def _bounded(value: object) -> object:
    if len(as_text(value)) > MAX_REFERENCE_CHARS:
        raise ValueError(f"is longer than {MAX_REFERENCE_CHARS:,} characters")
    return value


Column = Annotated[Any, BeforeValidator(unpacked), AfterValidator(_bounded)]
"""A value, or a list or mapping that was saved as text."""


class IdeaReference(BaseModel):
    core_idea: Column = None
    keywords: Column = None
    implementation_steps: Column = Field(
        default=None, description="A list, or a mapping from number to text."
    )
    implementation_order: Column = Field(default=None, description='Edges such as "1-2".')
    data: Column = None
    evaluation_metrics: Column = None
    expected_outcome: Column = None
    task_objective: Column = None
    challenge: Column = None
    limitation: Column = None
    motivation: Column = None
    related_work: Column = Field(default=None, description="Texts, papers, or a mapping from title to text.")
    related_work_test: Column = None
    existing_solutions: Column = None

    @model_validator(mode="before")
    @classmethod
    def _by_column(cls, value: object) -> object:
        """It may also be the idea alone, or have a response's keys."""
        value = unpacked(value)
        if not isinstance(value, Mapping):
            return {"related_work" if isinstance(value, list) else "core_idea": value}
        names = {name: _COLUMN_OF[section] for name, section in SECTIONS.items() if section in _COLUMN_OF}
        names |= {letters(name): name for name in cls.model_fields} | {"relatedworks": "related_work"}
        own_last = sorted(value, key=lambda key: key in cls.model_fields)
        columns = {names[letters(key)]: value[key] for key in own_last if letters(key) in names}
        if value and not columns:
            raise ValueError(f"has none of: {', '.join(cls.model_fields)}")
        return columns

    @cached_property
    def idea(self) -> Idea:
        idea = idea_from({section: getattr(self, column) for section, column in _COLUMN_OF.items()})
        if idea.plan.left_out:
            raise InvalidSubmission("reference.implementation_steps", f"has more than {MAX_STEPS} steps")
        return idea

    @cached_property
    def background(self) -> dict[str, str]:
        texts = {
            name: as_text(getattr(self, name)).strip()
            for name in ("task_objective", "challenge", "limitation", "motivation")
        }
        return {name: text for name, text in texts.items() if text}

    @cached_property
    def works(self) -> list[Work]:
        recent = self.related_work_test
        if isinstance(recent, Mapping):  # As `official` has them, to be embedded once.
            recent = {title: f"{title}: {as_text(text)}" for title, text in recent.items()}
        columns = (self.related_work, self.existing_solutions, recent)
        works = [work for column in columns for work in _works(column) if work.text]
        if len(works) > MAX_WORKS:
            raise InvalidSubmission("reference.related_work", f"has more than {MAX_WORKS:,} works")
        return works


def _works(column: object) -> list[Work]:
    if isinstance(column, Mapping) and not {"title", "abstract"} <= set(map(letters, column)):
        return [Work(title=str(title), text=as_text(text) or str(title)) for title, text in column.items()]
    items = (
        column
        if isinstance(column, list)
        else [column]
        if isinstance(column, Mapping)
        else as_text(column).splitlines()
    )
    return list(map(_work, items))


def _work(item: object) -> Work:
    named = {letters(key): as_text(value) for key, value in item.items()} if isinstance(item, Mapping) else {}
    text = next(
        filter(None, map(named.get, ("abstract", "summary", "description", "text", "title"))), as_text(item)
    )
    return Work(title=named.get("title") or text.strip()[:_TITLE_CHARS], text=text.strip())
