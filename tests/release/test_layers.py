"""A name with a leading underscore is not imported from another package."""

import ast
from pathlib import Path

import dotboard

ROOT = Path(dotboard.__file__).parent


def private_imports(path):
    depth = len(path.relative_to(ROOT).parts)
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level == depth:
            names = [*(node.module or "").split("."), *(alias.name for alias in node.names)]
            yield from (f"{path.name}: {name}" for name in names if name.startswith("_"))


def test_no_package_imports_what_is_private_to_another():
    assert [found for path in ROOT.rglob("*.py") for found in private_imports(path)] == []
