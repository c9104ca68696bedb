"""NVIDIA's TensorRT: its ONNX parser builds a network, which needs no GPU in TensorRT for RTX."""

from __future__ import annotations

import re
from functools import cache
from importlib import import_module
from typing import Any

from netglass.errors import UsageError
from netglass.targets.vendor import Answer, Refusal, Vendor

# The full TensorRT has more plug-ins, so it answers wherever it works.
_PRODUCTS = {"tensorrt": "TensorRT", "tensorrt_rtx": "TensorRT for RTX"}
_FROM_THE_BUILDER = re.compile(r"Error Code \d+: [\w ]+ \((.*?)(?: In \w+ at .*)?\)$")
# A description begins with the C++ condition that failed.
_CONDITION = re.compile(r'^(Assertion failed: .*?: (?=[A-Z"])|.*&& (?="))', re.DOTALL)


class TensorRt(Vendor):
    name = extra = "tensorrt"
    packages = tuple(_PRODUCTS)

    @property
    def caveat(self) -> str:
        return "its parser was asked, and no engine built"

    def product(self) -> str:
        trt, _, _ = _started()
        return f"{_PRODUCTS[trt.__name__]} {'.'.join(trt.__version__.split('.')[:3])}"

    def ask(self, path: str) -> Answer:
        trt, logger, builder = _started()
        network = builder.create_network()
        parser = trt.OnnxParser(network, logger)
        if parser.parse_from_file(path):
            return Answer()
        errors = map(parser.get_error, range(parser.num_errors))
        try:
            return Answer(list(map(_refusal, errors)) or [Refusal("its parser gave no reason")])
        except UnicodeDecodeError as error:  # Its words hold a name that is not UTF-8.
            return Answer([Refusal(error.object.decode(errors="replace"))])


def _refusal(error: Any) -> Refusal:
    if (description := " ".join(error.desc().split())) == "false":  # No check could pass.
        return Refusal(
            "it does not have this operator", error.node_name(), op=error.node_operator()
        )
    if inner := _FROM_THE_BUILDER.search(description):
        description = inner[1]
    return Refusal(_CONDITION.sub("", description).strip('"'), error.node_name())


@cache
def _started() -> tuple[Any, Any, Any]:
    """The module, a logger and a builder."""
    failures = []
    for package in _PRODUCTS:
        try:
            trt = import_module(package)
            logger = trt.Logger(trt.Logger.INTERNAL_ERROR)
            if hasattr(trt, "init_libnvinfer_plugins"):
                trt.init_libnvinfer_plugins(logger, "")
            return trt, logger, trt.Builder(logger)
        except Exception as error:  # Without a driver, the builder raises a TypeError.
            failures.append(f"{package}: {error}")
    advice = "install NVIDIA's driver, or netglass's `tensorrt` extra, which needs no GPU"
    raise UsageError("TensorRT does not start here", detail="\n".join(failures), help=advice)
