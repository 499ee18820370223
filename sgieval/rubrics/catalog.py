"""The rubrics that a Grader knows: the registered ones, those in SGIEVAL_RUBRICS, and any given inline."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sgieval.errors import InvalidSubmission, SetupError
from sgieval.rubrics.registry import canonical, find_rubric, no_such_rubric, rubric_names
from sgieval.rubrics.rubric import Rubric
from sgieval.rubrics.written.files import is_rubric_file, read_rubric_file
from sgieval.rubrics.written.rubric import written_rubric


class Outline(NamedTuple):
    name: str
    params: Collection[str]


class Catalog:
    def __init__(self, folder: Path | None = None) -> None:
        self._own = _read_folder(folder.expanduser()) if folder else {}

    def names(self) -> list[str]:
        registered = [name for name in rubric_names() if canonical(name) not in self._own]
        return sorted([*registered, *(rubric.name for rubric in self._own.values())])

    def find(self, rubric: str | Mapping[str, Any]) -> Rubric[Any, Any]:
        if not isinstance(rubric, str):
            return written_rubric(rubric)
        # The folder wins, so that a built-in rubric added later cannot take a name that is in use.
        if self._own and (own := self._own.get(canonical(rubric))):
            return own
        try:
            return find_rubric(rubric)
        except InvalidSubmission:
            if is_rubric_file(rubric):
                problem = "names a file. Give the rubric itself, or its name once it is in SGIEVAL_RUBRICS"
                raise InvalidSubmission("rubric", problem) from None
            raise no_such_rubric(rubric, self.names()) from None

    def outline(self, rubric: str | Mapping[str, Any]) -> Outline:
        found = self.find(rubric)
        return Outline(found.name, found.params.model_fields)


def describe(rubric: Rubric[Any, Any]) -> dict[str, Any]:
    """What a user needs in order to write a submission for a rubric."""
    return {
        "name": rubric.name,
        "version": rubric.version,
        "summary": rubric.summary,
        "reference_schema": rubric.reference.model_json_schema(),
        "params_schema": rubric.params.model_json_schema(),
        "example": {"rubric": rubric.name, **rubric.example},
    }


def _read_folder(folder: Path) -> dict[str, Rubric[Any, Any]]:
    rubrics: dict[str, Rubric[Any, Any]] = {}
    homes: dict[str, Path] = {}
    try:
        for file in sorted(folder.iterdir()):
            if is_rubric_file(file.name) and not file.name.startswith((".", "~$")):
                rubric = written_rubric(read_rubric_file(file))
                name = canonical(rubric.name)
                if name in homes:
                    raise SetupError(
                        f"SGIEVAL_RUBRICS: {homes[name]} and {file} are both named {rubric.name!r}."
                    )
                rubrics[name], homes[name] = rubric, file
    except OSError as error:
        raise SetupError(f"SGIEVAL_RUBRICS: cannot list {folder}: {error.strerror}.") from None
    except InvalidSubmission as error:
        raise SetupError(f"SGIEVAL_RUBRICS: {error.problem}") from None
    return rubrics
