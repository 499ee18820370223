"""From a command's options to a study's folder, new or resumed."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sgieval.errors import SetupError
from sgieval.rubrics.written.files import is_rubric_file, read_rubric_option
from sgieval.study.folder import Folder, Order, read_stored, set_aside, write_yaml
from sgieval.tools.memo import digest

_LOGIN_OR_QUERY = re.compile(r"(?<=://)[^/@]*@|\?[^#+]*")


@contextmanager
def open_folder(path: Path | None, options: Mapping[str, Any]) -> Iterator[tuple[Folder, Order]]:
    """`options` are those that were given. The rest come from the folder, whose paths start there."""
    given = {
        name: [*map(_absolute, value)] if name in ("bank", "responses") else value
        for name, value in options.items()
    }
    folder = Folder(path) if path else Folder.named_after(Order(**given))
    order = Order(**given)
    if folder.order.exists():
        stored = read_stored(folder.order, Order)
        paths = {
            name: [_absolute(each, folder.path) for each in getattr(stored, name)]
            for name in ("bank", "responses")
        }
        stored = stored.model_copy(update=paths)
        for name in given.keys() & {"models", "responses"}:
            entries = [*getattr(stored, name), *given[name]]
            given[name] = list({_without_secrets(entry): entry for entry in entries}.values())
        order = stored.model_copy(update=given)
        if folder.selection.exists() and (order.aim, order.bank) != (stored.aim, stored.bank):
            raise folder.taken()
    elif folder.path.is_dir() and any(each != folder.state for each in folder.path.iterdir()):
        raise SetupError(f"{folder.path} holds other files. Name a new folder after -o.")
    if not order.bank:
        raise SetupError("Name the questions with --bank: a file, a folder, or sgi-bench for the hub's.")
    try:
        folder.state.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.state / "lock", blocking=False):
            yield folder, order
    except Timeout:
        raise SetupError(
            f"Another run is using {folder.path}. Wait for it, or name another folder."
        ) from None
    except OSError as error:
        raise SetupError(f"Cannot use {error.filename or folder.path}: {error.strerror}.") from None


def keep(folder: Folder, order: Order, rubric: Path | None) -> None:
    """Paths are kept relative to the folder, so that the two can move together. No password is kept."""
    update = {
        name: [_relative(each, folder.path) for each in getattr(order, name)]
        for name in ("bank", "responses")
    }
    update["models"] = list(map(_without_secrets, order.models))
    stored = order.model_copy(update=update)
    if rubric:
        if not is_rubric_file(rubric.name):
            raise SetupError("--rubric takes a YAML or JSON file.")
        written = read_rubric_option(str(rubric))
        stored.given_rubric = digest(written)[:12]
        if folder.rubric.exists() and stored.given_rubric != order.given_rubric:
            set_aside(folder.rubric)
        if not folder.rubric.exists():
            write_yaml(folder.rubric, written, "From --rubric.")
    write_yaml(folder.order, stored, "To go on: sgieval evaluate -o THIS_FOLDER")


def _without_secrets(entry: str) -> str:
    return _LOGIN_OR_QUERY.sub("", entry) if "://" in entry else entry


def _absolute(name: str, start: Path = Path()) -> str:
    """A name that is no file, such as sgi-bench, stays as it is."""
    path = start / Path(name).expanduser()
    return str(path.resolve()) if path.exists() else name


def _relative(name: str, start: Path) -> str:
    return os.path.relpath(name, start.resolve()) if Path(name).is_absolute() else name
