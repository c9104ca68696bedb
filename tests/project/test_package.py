import ast
import sys
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import netglass as ng
from tests.support.paths import ROOT


def test_every_public_name_exists_and_is_in_the_stub():
    stub = ast.parse((ROOT / "src/netglass/__init__.pyi").read_text())
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    homes = {alias.name: node.module for node in imports for alias in node.names}

    assert sorted(homes) == ng.__all__
    for name, home in homes.items():
        assert getattr(ng, name) is getattr(sys.modules[home], name)


def test_the_lock_covers_the_project():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    lines = (ROOT / "requirements-dev.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines]

    for wanted in map(
        Requirement, project["project"]["dependencies"] + project["dependency-groups"]["dev"]
    ):
        versions = [
            next(iter(pin.specifier)).version
            for pin in pins
            if canonicalize_name(pin.name) == canonicalize_name(wanted.name)
        ]
        assert versions, f"{wanted} is not locked: run `make lock`"
        assert all(version in wanted.specifier for version in versions)
