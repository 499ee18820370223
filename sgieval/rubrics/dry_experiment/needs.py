"""The imports that a task's own code needs, whatever the answer."""

import ast
from collections.abc import Collection, Iterator

from sgieval.rubrics.dry_experiment.support import one_import_each

# pandas and xarray import these only when the method is called.
_INDIRECT = {
    "matplotlib": {"plot", "hist", "boxplot"},
    "netCDF4": {"to_netcdf", "open_dataset"},
    "openpyxl": {"to_excel", "read_excel", "ExcelWriter"},
    "pyarrow": {"to_parquet", "read_parquet", "to_feather", "read_feather"},
    "tables": {"to_hdf", "read_hdf"},
    "tabulate": {"to_markdown"},
}
_CATCHING = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}


def needed_imports(code: ast.Module, own_modules: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each import statement, with the word by which an error would name it."""
    optional = {
        id(node) for each in ast.walk(code) if _catches_import_errors(each) for node in ast.walk(each)
    }
    for node in ast.walk(code):
        if isinstance(node, ast.Attribute):
            yield from (
                (f"import {name}", name) for name, methods in _INDIRECT.items() if node.attr in methods
            )
        elif isinstance(node, ast.Import | ast.ImportFrom) and id(node) not in optional:
            for statement in one_import_each([node]):
                source = ast.unparse(statement)
                if (package := source.split()[1].partition(".")[0]) and package not in own_modules:
                    yield source, package


def _catches_import_errors(node: ast.AST) -> bool:
    return isinstance(node, ast.Try) and any(
        handler.type is None or _CATCHING & {getattr(each, "id", "") for each in ast.walk(handler.type)}
        for handler in node.handlers
    )
