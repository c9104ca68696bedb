"""A model loaded in onnxruntime: its outputs, inner values and timings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Self

from netglass.errors import UsageError, warn
from netglass.graph.scope import output_names
from netglass.model.graph import Graph, ValueInfo
from netglass.model.model import Model
from netglass.run import runtime
from netglass.run.child import borrowed_child
from netglass.run.runtime import CPU, Settings
from netglass.run.staging import StagedModel, staged
from netglass.text import listing, plural


class Session:
    """The model lives in a child process until `close`, or the end of a `with` block.

    What onnxruntime refuses is a LoadError or a RunError, and a crash or hang an AbortedError.
    """

    def __init__(
        self,
        model: Model | StagedModel,
        *,
        optimize: bool = True,
        provider: str | None = None,
        trace_folder: str = "",
    ) -> None:
        """Without `optimize`, each node runs as written. `trace_folder` turns profiling on."""
        settings = Settings(optimize, provider or CPU, trace_folder)
        with ExitStack() as stack:
            if isinstance(model, Model):
                model = stack.enter_context(staged(model))
            self._seconds = model.seconds
            # A process seldom gives back all the memory that a large model took.
            self._child = child = stack.enter_context(borrowed_child(keep=model.is_small))
            stack.callback(lambda: child.is_alive and child.call(runtime.unload))
            self.provider, placement = child.call(
                runtime.load, model.source, settings, seconds=model.seconds
            )
            if self.provider != CPU:
                _tell_fallback(self.provider, placement)
            self._resources = stack.pop_all()

    def run(self, feeds: Mapping[str, Any]) -> dict[str, Any]:
        """The outputs by name: arrays, lists of them, maps, or None for an absent optional."""
        return self._child.call(runtime.run, dict(feeds), seconds=self._seconds)

    def timed_run(self, feeds: Mapping[str, Any]) -> float:
        """The microseconds of one run, as clocked in the child."""
        return self._child.call(runtime.timed_run, dict(feeds), seconds=self._seconds)

    def end_profile(self) -> str:
        """The path of onnxruntime's profile of the runs so far."""
        return self._child.call(runtime.end_profile, seconds=self._seconds)

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def run_model(model: Model, feeds: Mapping[str, Any], *, optimize: bool = True) -> dict[str, Any]:
    """Load an ONNX model and run it once."""
    with Session(model, optimize=optimize) as session:
        return session.run(feeds)


def exposing(model: Model, names: Iterable[str]) -> Model:
    """The model with inner values of its main graph as further outputs. It shares the rest."""
    graph = model.graph or Graph()
    outputs = set(output_names(graph))
    added = [ValueInfo(name) for name in dict.fromkeys(names) if name not in outputs]
    return replace(model, graph=replace(graph, outputs=graph.outputs + added))


def _tell_fallback(provider: str, placement: Mapping[str, list[str]] | None) -> None:
    if placement is None:
        warn(f"this onnxruntime does not tell which nodes {provider} leaves to the CPU")
        return
    left = Counter(placement.get(CPU, ()))
    if left and not placement.get(provider):
        message = f"{provider} takes none of the model's nodes, so all would run on the CPU"
        raise UsageError(message, help="leave out --provider to run it there")
    if left:
        operators = listing([f"{count:,} {op}" for op, count in left.most_common()])
        warn(f"{provider} leaves {plural(left.total(), 'node')} to the CPU: {operators}")
