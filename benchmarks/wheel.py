"""Measuring what users install, which is partly compiled, in place of the checkout."""

from __future__ import annotations

import compileall
import os
import subprocess
import sys
import zipfile
from pathlib import Path

_ROOT = Path(__file__).parents[1]


def build_wheel(folder: Path, *, compiled: bool) -> Path:
    """Build with the tools of this environment, so at the locked versions."""
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(folder)]
    environment = os.environ | {"NETGLASS_COMPILE": str(int(compiled))}
    built = subprocess.run(command, cwd=_ROOT, env=environment, capture_output=True, text=True)
    if built.returncode:
        raise RuntimeError(f"the wheel could not be built:\n{built.stderr}")
    return next(folder.glob("*.whl"))


def use_wheel(folder: Path, *, compiled: bool) -> None:
    """Have every process started from now on import netglass from a new wheel."""
    with zipfile.ZipFile(build_wheel(folder, compiled=compiled)) as wheel:
        wheel.extractall(folder)
    compileall.compile_dir(folder, quiet=1)  # As pip does, and did for the peers.
    os.environ["PYTHONPATH"] = str(folder)
