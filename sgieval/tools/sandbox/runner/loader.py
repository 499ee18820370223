"""Run with `python -c`. It reads the runner's source from standard input, and starts it."""

import importlib
import json
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType


class SentModules:
    """An importer for modules that arrived as text."""

    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package="." not in name) if name in self.sources else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self.sources[module.__name__], f"<{module.__name__}>", "exec"), module.__dict__)


def _read(size: int) -> bytes:
    """Unbuffered, so that no part of a job is ever in this process."""
    data = b""
    while len(data) < size:
        data += os.read(0, size - len(data)) or sys.exit(1)
    return data


if __name__ == "__main__":
    if not sys.path[0]:
        del sys.path[0]
    greeting = json.loads(_read(int.from_bytes(_read(8), "big")))
    importer = SentModules(greeting["modules"])
    sys.meta_path.insert(0, importer)
    importlib.import_module("_runner.zygote").serve(greeting["options"], importer.sources)
