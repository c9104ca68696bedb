"""What a user gets from a wheel or a git URL, in a clean environment and an awkward place."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
import tomllib
import urllib.request
import venv
import zipfile
from http.cookiejar import CookieJar
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import NamedTuple

import pytest

from benchmarks.wheel import build_wheel
from hatch_build import COMPILED
from netglass.cli import COMMANDS
from tests.support.models import dense_model, save_external, weights_of
from tests.support.paths import ROOT

pytestmark = pytest.mark.install

HAS_COMPILER = bool(shutil.which(shlex.split(sysconfig.get_config_var("CC") or "cl")[0]))
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("PYTHON")},
    # An ASCII locale, which Python may not improve on, and no file opened in its encoding.
    "LC_ALL": "C",
    "PYTHONUTF8": "0",
    "PYTHONCOERCECLOCALE": "0",
    "PYTHONWARNDEFAULTENCODING": "1",
    "PYTHONWARNINGS": "error::EncodingWarning",
}
GIT_URL = ROOT.as_uri().replace("file://", "git+file://localhost")  # Older pips need a host.
MODEL, ESPDL = "à lire/modèle.onnx", "à lire/puce é.espdl"

# A command line, and something that it prints or a file that it writes.
USES = [
    (f"info '{MODEL}'", "2 tensors in donn"),
    (f"tensor '{MODEL}' w0", "float32[160,160]"),
    (f"tensor '{MODEL}' -o 'é poids.npz'", Path("é poids.npz")),
    (f"profile '{MODEL}' --dim n=1 --json", '"macs": 51200'),
    (f"check '{MODEL}' --weights", ": ok"),
    (f"convert '{MODEL}' 'é texte.onnxtxt' --inline", Path("é texte.onnxtxt")),
    (f"convert '{MODEL}' 'é à part.onnx' --external-data", Path("é à part.onnx.data")),
    (f"diff '{MODEL}' 'é à part.onnx' --json", '"identical": true'),
    (f"edit '{MODEL}' -o 'é lot.onnx' --set-dim n=2", Path("é lot.onnx.data")),
    *((f"draw '{MODEL}' -o é.{kind}", Path(f"é.{kind}")) for kind in ("svg", "png", "html")),
    (f"convert '{ESPDL}' é.espdl --new-key clé.txt", Path("clé.txt")),
    (f"pack '{ESPDL}' -o 'é paquet.espdl'", Path("é paquet.espdl")),
    ("unpack 'é paquet.espdl' -o déballé", Path("déballé/puce é.espdl")),
]
USES_OF_THE_RUNTIME = [
    f"verify '{ESPDL}'",
    f"run '{MODEL}' -o 'é sortie.npz'",
    f"diff '{MODEL}' '{MODEL}' --run",
    f"edit '{MODEL}' -o 'é sûr.onnx' --rename h0=hidden --verify",
    f"check '{MODEL}' --run",
    f"profile '{MODEL}' --measure --repeats 1",
]
USES_OF_OTHER_EXTRAS = {
    "remote": "info http://127.0.0.1:9/model.onnx",
    **{
        name: f"check '{MODEL}' --target {name}"
        for name in ("openvino", "qnn", "tensorrt", "webgpu")
    },
}


@pytest.fixture(scope="module")
def compiled_wheel(tmp_path_factory):
    if not HAS_COMPILER:
        pytest.skip("needs a C compiler")
    return build_wheel(tmp_path_factory.mktemp("compiled"), compiled=True)


@pytest.fixture(scope="module")
def plain_wheel(tmp_path_factory):
    """Built where compiling is tried, and fails."""
    folder = tmp_path_factory.mktemp("plain")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    broken = {
        "CC": "no-such-compiler",
        "DISTUTILS_USE_SDK": "1",
        "PATH": "",
        "NETGLASS_COMPILE": "",
    }
    built = subprocess.run(build, cwd=ROOT, env=os.environ | broken, capture_output=True, text=True)
    assert "could not be compiled" in built.stderr
    return next(folder.glob("*.whl"))


def test_without_a_compiler_the_wheel_has_all_but_the_compiled_modules(plain_wheel, compiled_wheel):
    plain, compiled = (set(zipfile.ZipFile(w).namelist()) for w in (plain_wheel, compiled_wheel))

    assert plain_wheel.name.endswith("-py3-none-any.whl")
    assert not compiled_wheel.name.endswith("-any.whl")
    assert plain < compiled
    assert all(name.endswith(EXTENSION_SUFFIXES[0]) for name in compiled - plain)
    assert {"py.typed", "__init__.pyi", "LICENSE"} <= {Path(name).name for name in plain}
    assert not list((ROOT / "src").rglob(f"*{EXTENSION_SUFFIXES[0]}"))


def test_the_compiled_modules_pass_the_tests_of_their_source(compiled_wheel, tmp_path):
    zipfile.ZipFile(compiled_wheel).extractall(tmp_path)
    script = (
        f"import importlib, sys, pytest; modules = map(importlib.import_module, {COMPILED}); "
        "assert not any(module.__file__.endswith('.py') for module in modules); "
        "sys.exit(pytest.main(sys.argv[1:]))"
    )
    tests = ["tests/formats/test_shortcuts.py", "tests/formats/test_wire_oddities.py"]

    result = subprocess.run(
        [sys.executable, "-c", script, *tests, "-p", "no:cacheprovider"],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )

    assert result.returncode == 0, result.stdout + result.stderr


class Installation(NamedTuple):
    scripts: Path
    has_runtime: bool

    def command(self, line):
        return [*obeying_permissions(), self.scripts / "netglass", *shlex.split(line)]

    def run(self, line):
        return subprocess.run(
            self.command(line), env=ENVIRONMENT, capture_output=True, encoding="utf-8", timeout=120
        )


def obeying_permissions():
    """What a command needs in front of it, since root may write to read-only folders."""
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    return ["setpriv", "--bounding-set=-dac_override"] * bool(is_root and shutil.which("setpriv"))


SLOW = pytest.mark.skipif("NETGLASS_SLOW_TESTS" not in os.environ, reason="set NETGLASS_SLOW_TESTS")


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    home, builder = tmp_path_factory.mktemp("environment") / "mon café", venv.EnvBuilder()
    builder.create(home)
    return builder.ensure_directories(home)


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(("compiled_wheel", ""), id="compiled"),
        pytest.param((None, ""), id="git", marks=SLOW),
        pytest.param(("plain_wheel", "[run]"), id="plain[run]"),
        pytest.param((None, "[run]"), id="git[run]", marks=SLOW),
    ],
)
def installed(request, environment):
    """The installs share the dependencies, which take most of the time."""
    wheel, extra = request.param
    url = request.getfixturevalue(wheel).as_uri() if wheel else GIT_URL

    def pip(*arguments):
        command = [sys.executable, "-m", "pip", "--python", environment.env_exe, *arguments]
        return subprocess.check_output(command)

    pip("install", "--no-compile", f"netglass{extra} @ {url}")
    present = {each["name"] for each in json.loads(pip("list", "--format=json"))}
    assert present & {"mypy", "onnx", "onnxruntime"} == ({"onnxruntime"} if extra else set())
    yield Installation(Path(environment.bin_path), bool(extra))
    pip("uninstall", "--yes", "netglass", "onnxruntime")


@pytest.fixture
def read_only(tmp_path, monkeypatch):
    """A folder of models that can't be written to, inside the current one."""
    monkeypatch.chdir(tmp_path)
    folder = save_external(dense_model(), Path(MODEL), "données.bin").parent
    shutil.copyfile(ROOT / "tests/espdl/vectors/softmax_s3_s8.espdl", ESPDL)
    folder.chmod(0o555)
    yield folder
    folder.chmod(0o755)


def test_no_command_is_left_out():
    lines = [*(line for line, _ in USES), *USES_OF_THE_RUNTIME, "view"]

    assert {line.split()[0] for line in lines} == set(COMMANDS)


def test_each_command(installed, read_only):
    for line, shown in USES:
        result = installed.run(line)

        assert result.returncode == 0, f"{line}\n{result.stdout}{result.stderr}"
        assert shown.stat().st_size if isinstance(shown, Path) else shown in result.stdout, line
    assert weights_of("é à part.onnx") == weights_of(dense_model())


def test_running_a_model_works_or_names_the_extra(installed, read_only):
    for line in USES_OF_THE_RUNTIME:
        result = installed.run(line)

        assert result.returncode == (0 if installed.has_runtime else 2), result.stderr
        assert ("[run]" in result.stderr) != installed.has_runtime


def test_each_other_extra_is_named_by_what_needs_it(installed, read_only):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    assert extras.keys() == {*USES_OF_OTHER_EXTRAS, "run", "notebook"}  # A notebook falls back.

    for extra, line in USES_OF_OTHER_EXTRAS.items():
        result = installed.run(line)

        assert result.returncode == 2
        assert f"[{extra}]" in result.stderr


def test_a_read_only_folder_is_refused_as_a_target(installed, read_only):
    if os.access(read_only, os.W_OK) and not obeying_permissions():
        pytest.skip("this user can write anywhere")

    result = installed.run(f"convert '{MODEL}' 'à lire/copie.onnx'")

    assert result.returncode == 2
    assert "check the permissions" in result.stderr


def test_the_viewer_serves_its_page_until_interrupted(installed, read_only):
    command = installed.command(f"view '{MODEL}' --no-browser --port 0")
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(CookieJar())
    )
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            url = viewer.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            page = browser.open(url, timeout=60).read().decode()
            viewer.send_signal(signal.SIGTERM)
            viewer.wait(60)
        finally:
            viewer.kill()

    assert "<script" in page
    assert viewer.returncode == 0 or os.name == "nt"
