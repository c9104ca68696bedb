"""Running models on onnxruntime. All of this runs in the child process."""

from __future__ import annotations

import ctypes
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from netglass.errors import RunError, UsageError
from netglass.model.arrays import from_raw, to_raw
from netglass.model.dtypes import DType
from netglass.targets.provider import PluginProvider, Provider, plain_message
from netglass.targets.registry import TARGETS

CPU = "CPUExecutionProvider"
OPTIMIZED_GRAPH = "optimized.onnx"
"""Its file name in the `trace_folder`."""

_FATAL_ONLY = 4
# How onnxruntime spells the types that it can't hand to numpy.
_NARROW_TYPES = {f"tensor({dtype})" for dtype in DType if dtype.ml_dtypes_name}


class LoadError(RunError):
    """onnxruntime refuses the model, whatever the inputs."""


class Settings(NamedTuple):
    optimize: bool = True
    """Without it, each node runs as written."""
    provider: str = CPU
    trace_folder: str = ""
    """Where to write a profile, and the graph as it is after optimising."""
    threads: int = 0
    """0 leaves it to onnxruntime."""
    is_one_of_many: bool = False
    """If so, it holds no memory and no processor between runs."""


class LoadedModel:
    def __init__(self, source: bytes | str, settings: Settings) -> None:
        provider = _provider_named(settings.provider)
        self.provider = provider.provider()
        options = _options(settings._replace(provider=self.provider))
        if self.provider != CPU:
            options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
        with _errors(LoadError, "onnxruntime can't load the model"):
            self._session = provider.session(source, options)
        if self._session.get_providers()[0] != self.provider:
            advice = f"check its drivers and libraries, or give --provider {CPU}"
            raise UsageError(f"onnxruntime could not start {self.provider}", help=advice)
        self.outputs = [output.name for output in self._session.get_outputs()]
        ports = (*self._session.get_inputs(), *self._session.get_outputs())
        self._has_narrow_types = any(port.type in _NARROW_TYPES for port in ports)

    def run(self, feeds: Mapping[str, Any]) -> dict[str, Any]:
        with _errors(RunError, "onnxruntime can't run the model"):
            if self._has_narrow_types:
                wrapped = {name: _wrapped(value) for name, value in feeds.items()}
                values = list(map(_unwrapped, self._session.run_with_ort_values(None, wrapped)))
            else:
                values = self._session.run(self.outputs, dict(feeds))
        return dict(zip(self.outputs, values, strict=True))

    def timed_run(self, feeds: Mapping[str, Any]) -> float:
        """In microseconds."""
        start = time.perf_counter()
        self.run(feeds)
        return (time.perf_counter() - start) * 1e6

    def end_profile(self) -> str:
        """The path of the profile."""
        return str(self._session.end_profiling())

    def placement(self) -> dict[str, list[str]] | None:
        """The operator of each node, by the provider that took it. None if it does not tell."""
        if self.provider == CPU or not hasattr(self._session, "get_provider_graph_assignment_info"):
            return None
        found: dict[str, list[str]] = {}
        for part in self._session.get_provider_graph_assignment_info():
            found.setdefault(part.ep_name, []).extend(node.op_type for node in part.get_nodes())
        return found


def _options(settings: Settings) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    options.intra_op_num_threads = settings.threads
    if not settings.optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    if settings.is_one_of_many:
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if settings.trace_folder:
        options.enable_profiling = True
        options.profile_file_prefix = os.path.join(settings.trace_folder, "profile")
    if settings.trace_folder and settings.provider == CPU:
        # Other providers may compile nodes, and such a graph can't be written.
        options.optimized_model_filepath = os.path.join(settings.trace_folder, OPTIMIZED_GRAPH)
        entry = "session.optimized_model_external_initializers_file_name"
        options.add_session_config_entry(entry, f"{OPTIMIZED_GRAPH}.data")
    return options


def _provider_named(name: str) -> Provider:
    """`cuda` will do for CUDAExecutionProvider. One that comes as a plug-in is registered."""
    kinds = (kind for kind in TARGETS if issubclass(kind, PluginProvider))
    plugin = next(filter(None, (kind.named(name) for kind in kinds)), None)
    if not isinstance(plugin, Provider):
        return Provider(name)
    plugin.require()
    return plugin


@contextmanager
def _errors(kind: type[RunError], message: str) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except Exception as error:  # Its errors have no base class of their own.
        raise kind(message, detail=plain_message(error)) from None


def _wrapped(value: Any) -> Any:
    from onnxruntime import OrtValue

    dtype = DType.of(value.dtype)
    wrapped = OrtValue.ortvalue_from_shape_and_type(value.shape, int(dtype))
    raw = to_raw(value, dtype)
    ctypes.memmove(wrapped.data_ptr(), raw, len(raw))
    return wrapped


def _unwrapped(value: Any) -> Any:
    dtype, shape = DType(value.element_type()), value.shape()
    if not dtype.ml_dtypes_name:
        return value.numpy().copy()
    size = int(np.prod(shape))
    raw = ctypes.string_at(value.data_ptr(), dtype.byte_size(size))
    return from_raw(raw, dtype, size).reshape(shape)


_loaded: list[LoadedModel] = []
"""The model of the Session that has borrowed this process."""


def load(source: bytes | str, settings: Settings) -> tuple[str, dict[str, list[str]] | None]:
    """Gives the provider's full name, and the placement."""
    _loaded[:] = [LoadedModel(source, settings)]
    return _loaded[0].provider, _loaded[0].placement()


def run(feeds: Mapping[str, Any]) -> dict[str, Any]:
    return _loaded[0].run(feeds)


def timed_run(feeds: Mapping[str, Any]) -> float:
    return _loaded[0].timed_run(feeds)


def end_profile() -> str:
    return _loaded[0].end_profile()


def unload() -> None:
    _loaded.clear()
