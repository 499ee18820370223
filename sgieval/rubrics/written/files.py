"""A rubric file, read and checked. A mistake is reported with its file, line and key."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from sgieval.errors import InvalidSubmission, SetupError
from sgieval.json_text import as_json
from sgieval.limits import MAX_NESTING, MAX_RUBRIC_BYTES
from sgieval.rubrics.written.rubric import written_rubric


def is_rubric_file(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml", ".json"))


def read_rubric_option(text: str) -> str | dict[str, Any]:
    """What a command was given: a rubric's name, or a file."""
    try:
        return read_rubric_file(Path(text).expanduser()) if is_rubric_file(text) else text
    except InvalidSubmission as error:
        raise SetupError(error.problem) from None


def read_rubric_file(file: Path) -> dict[str, Any]:
    """The rubric in the form that a submission holds inline."""
    try:
        stat = file.stat()
        if not file.is_file():
            raise _mistake(file, None, "it is not a file")
        if stat.st_size > MAX_RUBRIC_BYTES:
            raise _mistake(file, None, f"it is larger than {MAX_RUBRIC_BYTES // 2**20} MiB")
        return _read(file, (stat.st_ino, stat.st_size, stat.st_mtime_ns))
    except OSError as error:
        raise InvalidSubmission("rubric", f"cannot read {file!s:.300}: {error.strerror}") from None


@lru_cache(maxsize=128)
def _read(file: Path, _stamp: object) -> dict[str, Any]:
    data = file.read_bytes()
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeError:
        raise _mistake(file, None, "it is not UTF-8 text. Save it as UTF-8") from None
    written, lines = (_json(file, text), {}) if file.suffix.lower() == ".json" else _yaml(file, text)
    if not isinstance(written, dict):
        raise _mistake(file, None, "it should hold keys, such as name and criteria")
    if "name" not in map(str.lower, written):
        written = {"name": file.stem[:100], **written}
    try:
        written_rubric(checked := as_json(written, "rubric"))
    except InvalidSubmission as error:
        keys = (error.field or "").split(".")[1:]
        places = (".".join(keys[:count]) for count in range(len(keys), 0, -1))
        line = next((lines[place] for place in places if place in lines), None)
        raise _mistake(file, line, f"{'.'.join(keys) or 'it'}: {error.problem}") from None
    return dict(checked)


def _yaml(file: Path, text: str) -> tuple[object, dict[str, int]]:
    from sgieval.rubrics.written.yaml_text import BadYaml, read_yaml

    try:
        return read_yaml(text)
    except BadYaml as error:
        raise _mistake(file, error.line, str(error)) from None


def _json(file: Path, text: str) -> object:
    def without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
        mapping: dict[str, object] = {}
        for key, value in pairs:
            if key in mapping:
                raise _mistake(file, None, f"{key:.80} is given twice in one object")
            mapping[key] = value
        return mapping

    try:
        return json.loads(
            text,
            strict=False,
            object_pairs_hook=without_repeats,
            parse_int=str,
            parse_float=str,
            parse_constant=str,
        )
    except json.JSONDecodeError as error:
        raise _mistake(file, error.lineno, f"it is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise _mistake(file, None, f"it is nested more than {MAX_NESTING} levels deep") from None


def _mistake(file: Path, line: int | None, problem: str) -> InvalidSubmission:
    return InvalidSubmission("rubric", f"{file}{f', line {line}' if line else ''}: {problem}")
