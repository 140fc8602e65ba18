"""The runner's folders import each other in one direction only."""

import ast
from importlib.util import resolve_name

import pytest

from integration_tests.harness import ROOT


def imported_by(folder):
    for file in (ROOT / "runner" / folder).rglob("*.py"):
        package = ".".join(("shelflife", *file.relative_to(ROOT / "runner").parent.parts))
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield resolve_name("." * node.level + (node.module or ""), package)


@pytest.mark.parametrize(
    ("folder", "above"),
    [
        ("shared", "shelflife.pipeline"),
        ("shared", "shelflife.commands"),
        ("pipeline", "shelflife.commands"),
        ("pipeline", "shelflife.api"),
        ("api", "shelflife.commands"),
        ("pipeline/config", "shelflife.pipeline.alerts"),
    ],
)
def test_a_folder_imports_nothing_from_above(folder, above):
    imported = set(imported_by(folder))
    assert imported
    assert {module for module in imported if module.startswith(above)} == set()
