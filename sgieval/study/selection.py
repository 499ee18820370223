"""Stage 1: filters from the request, a ranking by embeddings, and the best few of each discipline."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import zip_longest
from typing import Any

from pydantic import BaseModel, Field, model_validator

from sgieval.errors import SetupError
from sgieval.judge import loop
from sgieval.judge.forms import object_schema
from sgieval.rubrics.fields import Lines
from sgieval.rubrics.registry import canonical
from sgieval.rubrics.validation import validate
from sgieval.schemas import Text
from sgieval.study.bank import Question
from sgieval.study.folder import DEFAULT_COUNT, Order, Stored
from sgieval.study.staff import Staff
from sgieval.wording import shorten

_TASK_WORDS = {
    "idea_generation": r"ideas?|ideation|hypothes[ie]s",
    "wet_experiment": r"wet|protocols?",
    "dry_experiment": r"dry|code|coding|programs?",
    "code_tests": r"code|coding|programs?",
    "experimental_reasoning": r"experimental reasoning|multimodal|images?",
    "deep_research": r"deep research",
}
"""How a request names a task, for when there is no judge to read it."""
_EXCERPT_CHARS = 90


class Filters(BaseModel):
    tasks: Lines = []
    disciplines: Lines = []
    topic: Text | None = ""


class Chosen(BaseModel):
    """Only its id is read back."""

    id: Text
    task: str = ""
    discipline: str = ""
    similarity: float | None = None
    about: str = ""

    @model_validator(mode="before")
    @classmethod
    def _by_id(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"id": value}


class Selection(Stored):
    made_for: Text = ""
    filters: Filters = Filters()
    notes: Lines = Field(default=[])
    questions: list[Chosen] = Field(min_length=1)


def select(order: Order, questions: Collection[Question], staff: Staff) -> Selection:
    tasks = sorted({each.task for each in questions})
    disciplines = sorted({each.discipline for each in questions} - {""})
    try:
        flagged = _known(order.tasks, tasks, "--task"), _known(order.disciplines, disciplines, "--discipline")
    except ValueError as error:
        raise SetupError(f"{error}.") from None
    notes: list[str] = []
    read = Filters(topic=order.request)
    if order.request and not all(flagged):
        if staff.has_judge:
            read = _by_judge(order.request, tasks, disciplines, staff)
        else:
            read = _by_words(order.request, tasks, disciplines)
            notes.append(
                "With no judge, the request was only searched for the names of tasks and disciplines."
            )
    filters = Filters(
        tasks=flagged[0] or read.tasks,
        disciplines=flagged[1] or read.disciplines,
        topic=read.topic or order.request,
    )
    fitting = [
        each
        for each in questions
        if each.task in (filters.tasks or tasks)
        and (not filters.disciplines or each.discipline in filters.disciplines)
    ]
    if not fitting:
        wanted = f"{' or '.join(filters.tasks)} in {' or '.join(filters.disciplines)}"
        raise SetupError(f"The bank has no question of {wanted}. Set --task and --discipline.")
    if empty := [name for name in filters.disciplines if all(each.discipline != name for each in fitting)]:
        notes.append(f"No question of these tasks is in {', '.join(empty)}.")
    count = order.count or (DEFAULT_COUNT if order.request else len(fitting))
    similarity = (
        loop.run(_similarities(filters.topic, fitting, staff))
        if filters.topic and len(fitting) > count
        else {}
    )
    ranked = sorted(fitting, key=lambda each: -similarity.get(each.id, 0))
    chosen = [
        Chosen(
            id=each.id,
            task=each.task,
            discipline=each.discipline,
            similarity=similarity.get(each.id),
            about=shorten(each.gist, _EXCERPT_CHARS),
        )
        for each in spread(ranked)[:count]
    ]
    return Selection(made_for=order.aim, filters=filters, notes=notes, questions=chosen)


def spread(ranked: Sequence[Question]) -> list[Question]:
    """The disciplines take turns, best first. Within each, so do the tasks."""
    by_discipline = _grouped(ranked, lambda each: each.discipline)
    in_turns = []
    for place, group in enumerate(by_discipline):
        by_task = sorted(_grouped(group, lambda each: each.task), key=lambda own: own[0].task)
        first = place % len(by_task)  # Or a short selection would be all of one task.
        in_turns.append(_in_turns([*by_task[first:], *by_task[:first]]))
    return _in_turns(in_turns)


def _grouped(questions: Iterable[Question], key: Callable[[Question], str]) -> list[list[Question]]:
    groups = defaultdict(list)
    for question in questions:
        groups[key(question)].append(question)
    return list(groups.values())


def _in_turns(groups: Sequence[Sequence[Question]]) -> list[Question]:
    return [each for turn in zip_longest(*groups) for each in turn if each]


async def _similarities(topic: str, questions: Sequence[Question], staff: Staff) -> dict[str, float]:
    gists = [each.gist for each in questions]
    meanings = await (await staff.tools.embeddings.get()).meanings([topic, *gists])
    cosines = meanings.between([topic], gists)[0]
    return {each.id: round(float(cosine), 3) for each, cosine in zip(questions, cosines, strict=True)}


def _by_judge(request: str, tasks: Sequence[str], disciplines: Sequence[str], staff: Staff) -> Filters:
    def among(names: Sequence[str]) -> dict[str, Any]:
        items = {"type": "string", **({"enum": list(names)} if names else {})}
        return {"type": "array", "items": items, "maxItems": len(names)}

    def read(reply: dict[str, Any]) -> Filters:
        if not reply.keys() & Filters.model_fields.keys():
            raise ValueError(f"it has none of {', '.join(Filters.model_fields)}")
        filters = validate(Filters, reply)
        filters.tasks = _known(filters.tasks, tasks, "tasks")
        filters.disciplines = _known(filters.disciplines, disciplines, "disciplines") if disciplines else []
        return filters

    offered = "\n".join(f"{task}: {staff.summary_of(task)}" for task in tasks)
    exhibits = {"request": request, "tasks": offered, "disciplines": "\n".join(disciplines)}
    schema = object_schema(
        {"tasks": among(tasks), "disciplines": among(disciplines), "topic": {"type": "string"}}
    )
    return staff.ask_judge("filters", exhibits, schema, read)


def _by_words(request: str, tasks: Sequence[str], disciplines: Sequence[str]) -> Filters:
    def says(pattern: str) -> bool:
        return bool(re.search(rf"(?i)\b(?:{pattern})s?\b", request.replace("_", " ")))

    return Filters(
        tasks=[task for task in tasks if task in _TASK_WORDS and says(_TASK_WORDS[task])],
        disciplines=[name for name in disciplines if says(re.escape(name.replace("_", " ")))],
    )


def _known(names: Iterable[str], known: Sequence[str], place: str) -> list[str]:
    spellings = {canonical(name): name for name in known}
    given = [
        part
        for name in names
        for part in ([name] if canonical(name) in spellings else name.split(","))
        if part.strip()
    ]
    if unknown := [name for name in given if canonical(name) not in spellings]:
        raise ValueError(
            f"{place}: the bank has no {unknown[0].strip()[:60]!r}. It has: {', '.join(known) or 'none'}"
        )
    return list(dict.fromkeys(spellings[canonical(name)] for name in given))
