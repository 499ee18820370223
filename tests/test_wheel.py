"""The wheel holds the whole product, and its default install names all that the product imports."""

import ast
import re
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions

from hatchling.builders.wheel import WheelBuilder

from tests.samples import ROOT

FILES = [path for path in (ROOT / "sgieval").rglob("*") if path.is_file() and "__pycache__" not in path.parts]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def spelt(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_it_has_every_prompt_template_and_sandbox_file(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == {path.relative_to(ROOT).as_posix() for path in FILES}


def test_no_module_needs_an_extra_in_order_to_be_imported():
    """Apart from the adapters, which their hosts import, and what runs inside a sandbox."""
    default, homes = {*map(spelt, PROJECT["dependencies"]), "starlette"}, packages_distributions()
    for path in FILES:
        if path.suffix == ".py" and not {"integrations", "inside"} & {*path.relative_to(ROOT).parts}:
            for node in ast.parse(path.read_text(encoding="utf-8")).body:
                if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
                    name = (getattr(node, "module", None) or node.names[0].name).partition(".")[0]
                    if name not in {*sys.stdlib_module_names, "sgieval"}:
                        assert default & {*map(spelt, homes[name])}, (path, name)
