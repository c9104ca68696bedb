"""Rules for the source as a whole, which no linter has."""

import ast
import graphlib
from collections import defaultdict

import pytest

from tests.support.paths import ROOT

SOURCE = ROOT / "src"


@pytest.fixture(scope="module")
def modules():
    paths = sorted(SOURCE.rglob("*.py"))
    names = (".".join(path.relative_to(SOURCE).with_suffix("").parts) for path in paths)
    return {
        name.removesuffix(".__init__"): ast.parse(path.read_bytes())
        for name, path in zip(names, paths, strict=True)
    }


def test_no_two_classes_share_a_name(modules):
    homes = defaultdict(list)
    for name, tree in modules.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(name)

    assert {name: places for name, places in homes.items() if len(places) > 1} == {}


def imports_in(node, modules):
    """Also those inside functions. Those only for type checkers never run."""
    match node:
        case ast.If(test=ast.Name(id="TYPE_CHECKING")):
            return
        case ast.Import():
            yield from (alias.name for alias in node.names)
        case ast.ImportFrom():
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in modules else node.module
    for child in ast.iter_child_nodes(node):
        yield from imports_in(child, modules)


def test_no_imports_run_in_a_circle(modules):
    imports = {name: set(imports_in(tree, modules)) for name, tree in modules.items()}

    order = list(graphlib.TopologicalSorter(imports).static_order())

    assert order.index("netglass.wire.sources") < order.index("netglass.formats.loading")
