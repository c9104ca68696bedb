"""Compiles the hottest modules with mypyc when a wheel is built.

The wheel keeps their source, and works from that alone if they can't be compiled. Editable installs
are never compiled. NETGLASS_COMPILE=0 skips compiling, and NETGLASS_COMPILE=1 insists on it.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

COMPILED = ("netglass.formats.onnx.fast_split", "netglass.formats.onnx.fast_join")

# The build environment has none of the dependencies, whose types these modules don't need.
_MYPY_OPTIONS = ("--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent")

_SETUP = """
from mypyc.build import mypycify
from setuptools import setup

modules = mypycify({arguments}, opt_level="2", debug_level="0", group_name="netglass.compiled")
setup(name="netglass", packages=[], ext_modules=modules)
"""


class CompileHook(BuildHookInterface):  # type: ignore[type-arg]
    _scratch: Path | None = None

    def dependencies(self) -> list[str]:
        return list(self.config["compilers"]) if _is_wanted() else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable" or not _is_wanted():
            return
        # In a copy: a compiled module left among the sources would hide later changes to them.
        folder = self._scratch = Path(tempfile.mkdtemp())
        try:
            _compile(Path(self.root, "src"), folder)
        except subprocess.CalledProcessError as error:
            message = f"netglass could not be compiled:\n{error.output}"
            if os.environ.get("NETGLASS_COMPILE") == "1":
                raise RuntimeError(message) from None
            self.app.display_warning(f"{message}\nIt works without that, more slowly.")
            return
        for path in (folder / "netglass").rglob(f"*{EXTENSION_SUFFIXES[0]}"):
            build_data["force_include"][str(path)] = path.relative_to(folder).as_posix()
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self._scratch is not None:
            shutil.rmtree(self._scratch, ignore_errors=True)


def _is_wanted() -> bool:
    return os.environ.get("NETGLASS_COMPILE") != "0" and sys.implementation.name == "cpython"


def _compile(sources: Path, folder: Path) -> None:
    # The stub would lead mypy through the whole package.
    unneeded = shutil.ignore_patterns("__init__.pyi", "__pycache__")
    shutil.copytree(sources / "netglass", folder / "netglass", ignore=unneeded)
    paths = [f"{module.replace('.', '/')}.py" for module in COMPILED]
    (folder / "setup.py").write_text(_SETUP.format(arguments=[*_MYPY_OPTIONS, *paths]))
    _python(folder, "setup.py", "build_ext", "--inplace")
    _python(folder, "-c", f"import {', '.join(COMPILED)}")


def _python(folder: Path, *arguments: str) -> None:
    subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        check=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
