"""The questions that a study chooses from: local files, or SGI-Bench from the Hugging Face hub."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sgieval.batch.cells import by_field
from sgieval.batch.columns import Columns
from sgieval.batch.references import References, Task
from sgieval.batch.sources import Source
from sgieval.errors import InvalidSubmission, Outage, SetupError
from sgieval.rubrics.catalog import Catalog
from sgieval.rubrics.images import images_of
from sgieval.rubrics.rows.intake import COLUMNS, to_submission
from sgieval.rubrics.rubric import Case, Rubric
from sgieval.rubrics.validation import to_case
from sgieval.study.posing import gist, pose

HUB = "sgi-bench"
_SETS = {
    "deep_research": "DeepResearch",
    "idea_generation": "IdeaGeneration",
    "dry_experiment": "DryExperiment",
    "wet_experiment": "WetExperiment",
    "experimental_reasoning": "Reasoning",
}
_GIST_CHARS = 1500
"""About what the embedding model reads."""


@dataclass(frozen=True, kw_only=True)
class Question:
    id: str
    task: str
    discipline: str
    gist: str


class Bank:
    def __init__(self, names: Sequence[str], tasks: Sequence[str], catalog: Catalog) -> None:
        """`tasks`, if there are any, spares the download of the hub's other sets."""
        files = [file for name in names for file in (_download(tasks) if _is_hub(name) else [name])]
        self.references, self._catalog = References(files, COLUMNS, None, as_bank=True), catalog
        self._columns = Columns(catalog=catalog, references=self.references, plain_rubric="answer")
        self.questions: dict[str, Question] = {}
        self.unusable: list[str] = []
        for task in self.references.tasks():
            try:
                self.questions[task.id] = self._question(task)
            except (InvalidSubmission, Outage) as error:
                self.unusable.append(f"{task.source}, line {task.line}: {error}")
        if not self.questions:
            raise SetupError(f"--bank: no question can be graded. {self.unusable[0]}.")

    def fields(self, question_id: str, given: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a Submission, with the response and the model that are given."""
        fields = self._columns.submission({**given, "id": question_id}, Source(None))
        assert isinstance(fields, dict)
        return fields

    def case(self, question_id: str) -> tuple[Rubric[Any, Any], Case[Any, Any]]:
        submission = to_submission(self.fields(question_id, {"response": None}))
        rubric = self._catalog.find(submission.rubric)
        return rubric, to_case(submission, rubric, has_judge=False, can_search=False)

    def _question(self, task: Task) -> Question:
        rubric, case = self.case(task.id)
        pose(rubric.name, case)
        images_of(case.submission)
        described = {**by_field(task.row, {}), **case.submission.metadata}
        return Question(
            id=task.id,
            task=rubric.name,
            discipline=str(described.get("discipline") or "").strip().lower(),
            gist=" ".join(f"{described.get('direction') or ''} {gist(case)}".split())[:_GIST_CHARS],
        )


def _is_hub(name: str) -> bool:
    return name.lower() == HUB and not Path(name).exists()


def _download(tasks: Sequence[str]) -> list[str]:
    from huggingface_hub import snapshot_download

    files = []
    for name in [name for task, name in _SETS.items() if task in tasks] or _SETS.values():
        repository = f"InternScience/SGI-{name}"
        try:
            folder = snapshot_download(repository, repo_type="dataset", allow_patterns="*test*.parquet")
        except Exception as error:
            cause = " ".join(str(error).split())[:300]
            advice = "If it is gated, accept its terms and set HF_TOKEN. Or give its files as --bank."
            raise SetupError(f"--bank: cannot download {repository} ({cause}). {advice}") from None
        found = sorted(map(str, Path(folder).rglob("*test*.parquet")))
        if not found:
            raise SetupError(f"--bank: {repository} has no Parquet file of its test split.")
        files += found
    return files
