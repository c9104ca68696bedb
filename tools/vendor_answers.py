"""What each vendor's own code says about a file as it is. Nothing here comes from netglass.

    python -m tools.vendor_answers TARGET MODEL

loads one model, as the yardstick of the benchmarks, and exits with 1 if it is refused.
"""

from __future__ import annotations

import ctypes
import os
import sys
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

_CHROMIUM = "/usr/lib/chromium"


class OwnAnswer(NamedTuple):
    refusal: str = ""
    blamed: tuple[str, ...] = ()
    """The names of the nodes that it refuses, as far as it tells."""
    on_target: tuple[str, ...] = ()
    on_cpu: tuple[str, ...] = ()
    partitions: int | None = None


def tensorrt(path: str) -> OwnAnswer:
    trt, logger, builder = _tensorrt_builder()
    network = builder.create_network()
    parser = trt.OnnxParser(network, logger)
    if parser.parse_from_file(path):
        return OwnAnswer()
    errors = [parser.get_error(index) for index in range(parser.num_errors)]
    # Later errors may be echoes of the first.
    return OwnAnswer(str(errors[:1]), tuple(each.node_name() for each in errors[:1]))


@cache
def _tensorrt_builder() -> tuple[Any, Any, Any]:
    trt = import_module("tensorrt_rtx")
    logger = trt.Logger(trt.Logger.INTERNAL_ERROR)
    return trt, logger, trt.Builder(logger)


def openvino(path: str) -> OwnAnswer:
    core = _openvino_core()
    try:
        core.compile_model(core.read_model(path), "CPU")
    except Exception as error:
        return OwnAnswer(repr(error))
    return OwnAnswer()


@cache
def _openvino_core() -> Any:
    blocked: Any = None  # Its telemetry would start with these.
    sys.modules["openvino_telemetry"] = sys.modules["openvino.tools.ovc"] = blocked
    return import_module("openvino").Core()


def webgpu(path: str) -> OwnAnswer:
    os.environ.setdefault("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER", "1")
    os.environ.setdefault("VK_ICD_FILENAMES", f"{_CHROMIUM}/vk_swiftshader_icd.json")
    ctypes.CDLL(f"{_CHROMIUM}/libvulkan.so.1")
    return _session(path, "onnxruntime_ep_webgpu", {})._replace(partitions=None)


def qnn(path: str) -> OwnAnswer:
    backend = import_module("onnxruntime_qnn").get_qnn_htp_path()
    settings = {"backend_path": backend, "soc_model": "57", "htp_arch": "75"}
    return _session(path, "onnxruntime_qnn", settings)


def _session(path: str, package: str, settings: dict[str, str]) -> OwnAnswer:
    runtime, device = _device(package)
    options = runtime.SessionOptions()
    options.log_severity_level = 4
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    options.add_provider_for_devices([device], settings)
    try:
        session = runtime.InferenceSession(path, options, enable_fallback=0)
    except Exception as error:
        return OwnAnswer(repr(error))
    parts = session.get_provider_graph_assignment_info()
    own = [part for part in parts if part.ep_name == device.ep_name]
    others = [part for part in parts if part.ep_name != device.ep_name]
    return OwnAnswer(
        on_target=tuple(node.name for part in own for node in part.get_nodes()),
        on_cpu=tuple(node.name for part in others for node in part.get_nodes()),
        partitions=len(own),
    )


@cache
def _device(package: str) -> tuple[Any, Any]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime, plugin = import_module("onnxruntime"), import_module(package)
    runtime.set_default_logger_severity(4)
    runtime.register_execution_provider_library(plugin.get_ep_name(), plugin.get_library_path())
    return runtime, next(d for d in runtime.get_ep_devices() if d.ep_name == plugin.get_ep_name())


VENDORS = {each.__name__: each for each in (tensorrt, openvino, webgpu, qnn)}

if __name__ == "__main__":
    sys.exit(VENDORS[sys.argv[1]](sys.argv[2]).refusal or 0)
