import ast
import subprocess
import sys
import tomllib
import venv
import zipfile

import onnx
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import netglass as ng
from tests.support.models import dense_model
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


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_carries_its_types_and_licence(wheel):
    names = {name.rpartition("/")[2] for name in zipfile.ZipFile(wheel).namelist()}

    assert {"py.typed", "__init__.pyi", "LICENSE"} <= names


def test_the_wheel_works_in_a_clean_environment(wheel, tmp_path):
    builder = venv.EnvBuilder(with_pip=True)
    builder.create(tmp_path / "env")
    scripts = builder.ensure_directories(tmp_path / "env").bin_path
    subprocess.run([f"{scripts}/pip", "install", wheel], check=True, capture_output=True)
    onnx.save(dense_model(), tmp_path / "m.onnx")

    def netglass(*arguments):
        return subprocess.check_output([f"{scripts}/netglass", *arguments], cwd=tmp_path, text=True)

    netglass("convert", "m.onnx", "split.onnx", "--external-data")
    assert "2 tensors in split.onnx.data" in netglass("info", "split.onnx")
    assert "float32[160,160]" in netglass("tensor", "split.onnx", "w0")
