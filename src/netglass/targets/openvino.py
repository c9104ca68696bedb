"""Intel's OpenVINO: its ONNX front end reads the model, and its CPU plug-in compiles it."""

from __future__ import annotations

import re
import sys
from functools import cache
from typing import Any

from netglass.targets.vendor import Answer, Refusal, Vendor

_LACKING = re.compile(r"No conversion rule found for operations: (.*)")
_FAILING = re.compile(r"<Node\([^)]*\): (.*?)>':(.*?)(?=\n-- |\nSummary:|\Z)", re.DOTALL)


class OpenVino(Vendor):
    name = extra = "openvino"
    packages = ("openvino",)

    def product(self) -> str:
        return f"OpenVINO {_openvino().__version__.partition('-')[0]}"

    def ask(self, path: str) -> Answer:
        try:
            # `query_model` is no test: it passes nodes that don't compile.
            _core().compile_model(_core().read_model(path), "CPU")
        except Exception as error:  # Its errors have no base class of their own.
            return Answer(_refusals(str(error)))
        return Answer()


def _refusals(report: str) -> list[Refusal]:
    if lacking := _LACKING.search(report):  # What fails behind these may only be their echo.
        names = (re.sub(r"-\d+$", "", each.strip()) for each in lacking[1].split(","))
        operators = ("::".join(name.rsplit(".", 1)) for name in names)
        return [Refusal("it has no conversion rule for it", op=op) for op in operators]
    failing = [Refusal(_last_line(text), name, name) for name, text in _FAILING.findall(report)]
    return failing or [Refusal(_last_line(report))]


def _last_line(text: str) -> str:
    """Those before it are places in its source."""
    return text.strip().rpartition("\n")[2].strip()


@cache
def _openvino() -> Any:
    # Importing its model converter starts its telemetry. Without these it leaves that out.
    blocked: Any = None
    sys.modules["openvino_telemetry"] = sys.modules["openvino.tools.ovc"] = blocked
    import openvino

    return openvino


@cache
def _core() -> Any:
    return _openvino().Core()
