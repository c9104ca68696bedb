"""Any release of onnxruntime, in a process of its own. Old ones are installed under out/wheels."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any, Self

_FOLDER = Path(__file__).parents[1] / "out/wheels"
_FIRST_WITH_NUMPY_2 = 19


class Wheel:
    def __init__(self, version: str | None = None) -> None:
        """For a version such as `1.17`, or else the onnxruntime that is installed."""
        self._path = [_installed(f"onnxruntime=={version}.*", version)] if version else []
        if version and int(version.split(".")[1]) < _FIRST_WITH_NUMPY_2:
            self._path.append(_installed("numpy<2", "numpy1"))
        self._server: subprocess.Popen[bytes] | None = None

    def listing(self) -> tuple[list[Any], list[Any]] | None:
        found: tuple[list[Any], list[Any]] | None = self._ask("listing")
        return found

    def refusal(
        self, model: Any, feeds: dict[str, Any] | None = None, *, optimize: bool = False
    ) -> str:
        """Why it does not load a ModelProto, or run it if there are feeds. Empty if it does."""
        try:
            return str(self._ask("refusal", model.SerializeToString(), feeds, optimize))
        except EOFError:
            self.close()
            return "crashed"

    def _ask(self, name: str, *arguments: Any) -> Any:
        settings = {"PYTHONPATH": os.pathsep.join(self._path), "ORT_DISABLE_TELEMETRY": "1"}
        self._server = server = self._server or subprocess.Popen(
            [sys.executable, Path(__file__).with_name("wheel_server.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | settings,
        )
        assert server.stdin is not None
        assert server.stdout is not None
        pickle.dump((name, arguments), server.stdin, protocol=4)
        server.stdin.flush()
        return pickle.load(server.stdout)

    def close(self) -> None:
        if self._server:
            self._server.communicate()
        self._server = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _installed(requirement: str, name: str) -> str:
    if not (folder := _FOLDER / name).exists():
        install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile"]
        subprocess.run([*install, "--target", folder, requirement], check=True)
    return str(folder)
