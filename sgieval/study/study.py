"""What each of the four stages does to a study's folder. A product that is there is read, not made again."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from sgieval.batch.grade_files import read_grades
from sgieval.batch.local import LocalStarter
from sgieval.batch.output import open_output
from sgieval.batch.runner import ahead, awaited
from sgieval.batch.sources import Source
from sgieval.errors import SetupError
from sgieval.judge import loop
from sgieval.judge.estimate import estimate
from sgieval.judge.grades import failed
from sgieval.judge.spending import check_prices
from sgieval.report.forms import WRITERS, save
from sgieval.report.gathering import Gathering
from sgieval.report.tables import Cost, Report
from sgieval.rubrics.images import images_of
from sgieval.rubrics.registry import canonical
from sgieval.rubrics.tool_params import SearchParams
from sgieval.rubrics.written.files import read_rubric_option
from sgieval.schemas import Failure, Grade, Usage
from sgieval.study.bank import Bank, Question
from sgieval.study.criteria import apart_from, draft
from sgieval.study.findings import add_findings
from sgieval.study.folder import Folder, Order, read_stored, write_yaml
from sgieval.study.posing import pose
from sgieval.study.responses import Key, Response, Responses, given_responses
from sgieval.study.selection import Selection, select
from sgieval.study.staff import Staff
from sgieval.study.subjects import Subject, read_subjects
from sgieval.wording import plural

_NO_RESPONSE = Failure(
    code="no_response", message="The files of responses have none for this question.", retryable=False
)


class Watcher(Protocol):
    def __call__(self, doing: str, total: int) -> Callable[[], None]:
        """Told that some work starts. What it returns is called as each piece of that ends."""


@dataclass(frozen=True, kw_only=True)
class Forecast:
    predictions: dict[str, tuple[int, int]]
    """For each model, the least and the most calls that are still to come."""
    judging: Usage


class Study:
    def __init__(self, folder: Folder, order: Order, watch: Watcher, max_cost: float | None) -> None:
        self.folder, self.order, self._watch = folder, order, watch
        self.subjects, self.staff = read_subjects(order.models), Staff(folder.state, max_cost)
        check_prices((subject.endpoint for subject in self.subjects), self.staff.settings)
        self.bank = Bank(
            order.bank,
            [canonical(name) for each in order.tasks for name in each.split(",")],
            self.staff.catalog,
        )
        self._given: dict[Key, list[Response]] = defaultdict(list)
        for response in given_responses(order.responses, self.bank):
            self._given[response.id, response.model].append(response)
        running, given = (
            [subject.name for subject in self.subjects],
            sorted({model for _, model in self._given}),
        )
        if both := set(running) & set(given):
            raise SetupError(f"{min(both)} is both a --model and in --responses. Leave one of them out.")
        self.models = [*running, *given]
        self.result: Report | None = None
        self.is_complete = False

    def select(self) -> None:
        if not self.folder.selection.exists():
            answered = {question_id for question_id, _ in self._given}
            offered = [each for each in self.bank.questions.values() if not answered or each.id in answered]
            remark = "Add or remove questions here, and run again. Only their ids are read."
            write_yaml(self.folder.selection, select(self.order, offered, self.staff), remark)

    def customize(self) -> None:
        if self._lacks_rubric:
            remark = "An ordinary rubric file. Edit it and run again, and only its grades are redone."
            write_yaml(self.folder.rubric, draft(self.order.request, self.questions, self.staff), remark)

    def predict(self) -> None:
        _ = self.rubric  # A mistake in it shows before any response is paid for.
        if owed := self._owed():
            tick = self._watch("responses", len(owed))
            loop.run(self._responses.gather(owed, self.bank, self.staff, self.order.max_tokens, tick))

    def grade(self) -> None:
        responses = list(self._each_response())
        tick = self._watch("grades", len(responses) * (2 if self.rubric else 1))
        with open_output(self.folder.grades, []) as output:
            rows = (row for each in responses for row in self._rows(each))
            for outcome, _ in ahead(LocalStarter(self.staff).start_all(rows, output), self.staff.window):
                output.write(awaited(outcome))
                tick()

    def report(self) -> None:
        gathering, costs = Gathering(), defaultdict[str, Usage](Usage)
        traces = {(each.id, each.model): each.trace for each in self._each_response()}
        for grade in read_grades(Source(self.folder.grades)):
            if isinstance(grade, str):
                raise SetupError(grade)
            own = traces.get((grade.id or "", str(grade.metadata.get("model"))), [])
            gathering.add(grade.model_copy(update={"trace": [*own, *grade.trace]}))
        for response in self._each_response():
            costs[response.model] += response.usage
        report = gathering.report(self.order.request or "Evaluation report", self.notes)
        report.warnings += self.warnings
        report.rankings.sort(key=lambda ranking: ranking.rubric != (self.rubric or {}).get("name"))
        has_findings = add_findings(
            report, self.order.request, len(self.questions), self.folder.findings, self.staff
        )
        report.costs[:0] = [
            Cost(model=each.name, purpose="responding", usage=costs[each.name]) for each in self.subjects
        ]
        if self.staff.has_judge:
            purpose = "selection, rubric and findings"
            report.costs.append(
                Cost(model=self.staff.judge_models[0], purpose=purpose, usage=self.staff.planning.usage)
            )
        for form in WRITERS:
            save(report, self.folder.report(form))
        self.result = report
        self.is_complete = has_findings and not gathering.summary.count("error", "invalid")

    def forecast(self) -> Forecast:
        """A response that is not there yet is stood in for by its rubric's example."""
        predictions = dict.fromkeys((subject.name for subject in self.subjects), (0, 0))
        for _, subject in self._owed():
            (least, most), (low, high) = (
                predictions[subject.name],
                subject.calls(self.staff.settings.budget_steps),
            )
            predictions[subject.name] = least + low, most + high
        rows = []
        for response in self._each_response():
            if response.error and response.model in predictions:
                example = str(self.bank.case(response.id)[0].example.get("response"))
                response = Response(id=response.id, model=response.model, response=example)
            rows += self._rows(response)
        estimates = [estimate(self.staff, row).usage for row in rows if not isinstance(row, Grade)]
        return Forecast(predictions=predictions, judging=sum(estimates, Usage()))

    @property
    def is_planned(self) -> bool:
        return self.folder.selection.exists() and not self._lacks_rubric

    @property
    def _lacks_rubric(self) -> bool:
        wants_one = self.order.criteria and bool(self.order.request) and self.staff.has_judge
        return wants_one and not self.folder.rubric.exists()

    @cached_property
    def selection(self) -> Selection:
        selection = read_stored(self.folder.selection, Selection)
        if selection.made_for not in ("", self.order.aim):
            raise self.folder.taken()
        return selection

    @cached_property
    def questions(self) -> list[Question]:
        ids = dict.fromkeys(each.id.strip() for each in self.selection.questions)
        if unknown := [each for each in ids if each not in self.bank.questions]:
            raise SetupError(
                f"{self.folder.selection}: the bank has no usable question {unknown[0][:100]!r}."
            )
        return [self.bank.questions[each] for each in ids]

    @cached_property
    def rubric(self) -> dict[str, Any] | None:
        if not (self.order.criteria and self.folder.rubric.exists()):
            return None
        written = read_rubric_option(str(self.folder.rubric))
        assert isinstance(written, dict)
        return apart_from(written, [*self.staff.catalog.names(), *(each.task for each in self.questions)])

    @property
    def warnings(self) -> list[str]:
        judges = {model.lower().rpartition("/")[2] for model in self.staff.judge_models}
        tested = {
            **{each.name: each.endpoint.model for each in self.subjects},
            **{model: model for _, model in self._given},
        }
        return [
            f"{name} is both a judge and under test. Models tend to favour their own work."
            for name, model in tested.items()
            if model.lower().rpartition("/")[2].removeprefix("openai:") in judges
        ]

    @property
    def notes(self) -> list[str]:
        unusable = self.bank.unusable
        notes = (
            [f"The bank has {plural(len(unusable), 'unusable row')}. The first is {unusable[0]}."]
            if unusable
            else []
        )
        if self.order.criteria and self.order.request and not self.rubric:
            notes.append("With no judge, no criteria were drafted for the request.")
        submissions = [self.bank.case(each.id)[1].submission for each in self.questions]
        unseen = sum(len(each.attachments) > len(images_of(each)) for each in submissions)
        if unseen and any(subject.mode == "plain" for subject in self.subjects):
            notes.append(
                f"Only +agent and +ensemble can read the files that come with {plural(unseen, 'question')}."
            )
        return [*self.selection.notes, *notes]

    @cached_property
    def _responses(self) -> Responses:
        return Responses(self.folder.responses)

    def _owed(self) -> list[tuple[str, Subject]]:
        return self._responses.owed(
            [each.id for each in self.questions], self.subjects, self.bank, self.order.max_tokens
        )

    def _each_response(self) -> Iterator[Response]:
        for question in self.questions:
            for model in self.models:
                absent = Response(id=question.id, model=model, error=_NO_RESPONSE)
                yield from self._given.get((question.id, model)) or [
                    self._responses.kept.get((question.id, model), absent)
                ]

    def _rows(self, response: Response) -> list[dict[str, Any] | Grade]:
        """One for the task's own rubric, and one for the request's."""
        question, own = self.bank.questions[response.id], self.bank.fields(response.id, {"response": None})
        described = {"model": response.model, "task": question.task, "discipline": question.discipline}
        own |= response.model_dump(include={"response", "finish_reason", "logged"})
        own["metadata"] = {**own.get("metadata", {}), **described}
        rows = [own]
        if self.rubric:
            rubric, case = self.bank.case(response.id)
            scope = {
                name: value
                for name, value in own.get("params", {}).items()
                if name in SearchParams.model_fields
            }
            rows.append(own | {"rubric": self.rubric, "params": scope, "question": pose(rubric.name, case)})
        return [failed(row, response.failure) if response.failure else row for row in rows]
