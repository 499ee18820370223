"""A study's folder: what it was asked, and each stage's product as a file that a person can edit."""

import json
import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, Field

from sgieval.errors import InvalidSubmission, SetupError
from sgieval.rubrics.fields import Lines
from sgieval.rubrics.validation import validate
from sgieval.rubrics.written.yaml_text import BadYaml, read_yaml
from sgieval.schemas import Text
from sgieval.tools.memo import digest

Model = TypeVar("Model", bound=BaseModel)

DEFAULT_COUNT = 20


class Stored(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: int = Field(default=1, ge=1, le=1)


class Order(Stored):
    """What a study was asked to do."""

    request: Text = ""
    bank: Lines = []
    tasks: Lines = []
    disciplines: Lines = []
    count: int | None = Field(default=None, ge=1)
    models: Lines = []
    responses: Lines = []
    criteria: bool = True
    max_tokens: int = Field(default=8192, ge=1)
    given_rubric: Text = ""
    """A hash of the last `--rubric`, so that giving it again does not undo an edit of its copy."""

    @property
    def aim(self) -> str:
        """A hash of what decides the questions, given the bank. A folder holds one such."""
        return digest([self.request, self.tasks, self.disciplines, self.count])[:12]


@dataclass(frozen=True)
class Folder:
    path: Path

    @classmethod
    def named_after(cls, order: Order) -> "Folder":
        """So that the same command finds its run again."""
        words = "-".join(re.findall(r"[a-z0-9]+", order.request.lower()))[:40].strip("-") or "all"
        return cls(Path("runs", f"{words}-{digest([order.aim, order.bank])[:6]}"))

    def taken(self) -> SetupError:
        return SetupError(
            f"{self.path} holds a study of another request, bank or filter. Name another folder after -o, "
            f"or delete its {self.selection.name} and {self.rubric.name} to have them made anew."
        )

    @property
    def order(self) -> Path:
        return self.path / "study.yaml"

    @property
    def selection(self) -> Path:
        return self.path / "1-selection.yaml"

    @property
    def rubric(self) -> Path:
        return self.path / "2-rubric.yaml"

    @property
    def responses(self) -> Path:
        return self.path / "3-responses.jsonl"

    @property
    def grades(self) -> Path:
        return self.path / "3-grades.jsonl"

    @property
    def findings(self) -> Path:
        return self.path / "4-findings.yaml"

    def report(self, form: Literal["html", "md", "json"]) -> Path:
        return self.path / f"report.{form}"

    @property
    def state(self) -> Path:
        """The checkpoints, and every reply that has been paid for."""
        return self.path / "state"


def read_stored(path: Path, model: type[Model]) -> Model:
    try:
        data = path.read_bytes()
        return validate(model, read_yaml(data.decode(json.detect_encoding(data)))[0] or {})
    except BadYaml as error:
        raise SetupError(f"{path}, line {error.line}: {error}.") from None
    except InvalidSubmission as error:
        advice = " Upgrade sgieval." * (error.field == "format")
        advice += " Put text that holds a colon in quotes." * ("valid string" in error.problem)
        raise SetupError(f"{path}: {error}.{advice}") from None
    except UnicodeError:
        raise SetupError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def write_yaml(path: Path, content: object, remark: str) -> None:
    plain = content.model_dump(mode="json") if isinstance(content, BaseModel) else content
    heading = "".join(f"# {line}\n" for line in remark.split("\n"))
    write_whole(path, heading + yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, width=100))


def set_aside(path: Path) -> None:
    """A person may have edited it, so it is never written over."""
    names = (path.with_suffix(f".earlier-{number}.yaml") for number in count(1))
    path.replace(next(name for name in names if not name.exists()))


def write_whole(path: Path, text: str) -> None:
    """A kill leaves the old file or the new one."""
    draft = path.with_name(f".{path.name}.new")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
