import ast
import re
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "src" / "rosenblatt"
# Each part may import only those before it.
ORDER = [
    *("errors", "limits", "parameters", "threads", "compiled", "atomic", "document", "table"),
    *(
        "engine",
        "filters",
        "columns",
        "rules",
        "separation",
        "features",
        "ranking",
        "evaluation",
        "regression_errors",
        "model",
        "training",
    ),
    *(
        "face",
        "classifier",
        "regressor",
        "io",
        "model_file",
        "streaming",
        "distributed",
        "plot",
        "report",
        "demos",
        "export",
        "server",
        "cli",
    ),
]


def imported(path):
    """The modules that a file imports when it runs."""
    tree = ast.parse(path.read_text("utf-8"))
    tree.body = [node for node in tree.body if "TYPE_CHECKING:" not in ast.unparse(node)[:20]]
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("part", ORDER)
def test_imports_run_one_way(part):
    paths = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    assert paths
    banned = [f"rosenblatt.{later}." for later in ORDER[ORDER.index(part) + 1 :]]
    banned += ["sklearn", "rich", "polars"] if part == "engine" else []
    for path in paths:
        assert [name for name in imported(path) if f"{name}.".startswith(tuple(banned))] == [], path


@cache
def every_node():
    trees = {path: ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}
    return [(path, node) for path, tree in trees.items() for node in ast.walk(tree)]


def nodes(kind):
    return [(path, node) for path, node in every_node() if isinstance(node, kind)]


def test_no_two_classes_share_a_name():
    names = Counter(node.name for _, node in nodes(ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_module_touches_anothers_private_members():
    """Other libraries' are used only where they offer no other way."""
    defined = {(path, node.name) for path, node in nodes(ast.FunctionDef)}
    defined |= {
        (path, node.attr)
        for path, node in nodes(ast.Attribute)
        if ast.unparse(node.value) == "self"
    }
    ours = {name for _, name in defined if re.fullmatch("_[a-z].*", name)}
    touched = [
        f"{path.name}: {ast.unparse(node)}"
        for path, node in nodes(ast.Attribute)
        if node.attr in ours
        and (path, node.attr) not in defined
        and ast.unparse(node.value) != "super()"
    ]
    imported = [
        alias.name
        for _, node in nodes(ast.ImportFrom)
        for alias in node.names
        if alias.name[0] == "_" != alias.name[1]
    ]
    assert touched + imported == []
