"""Two models made ready to run on the same inputs, whatever their formats and types."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from netglass.compare.match.pairing import inputs_of
from netglass.compare.sides import Side
from netglass.errors import RunError, UsageError
from netglass.espdl.lower import lower
from netglass.model.graph import Graph, ValueInfo
from netglass.model.model import Model
from netglass.model.types import TensorType, known_dim
from netglass.run.feeds import FeedOptions, as_declared, make_feeds, read_npz
from netglass.run.probing import Probe
from netglass.text import quoted


class Subject:
    """One of the models. What it takes and gives is in real numbers, for ESP-DL too."""

    def __init__(self, side: Side, title: str, target: str | None) -> None:
        self.side = side
        self.title = title
        model = side.owner.model
        self.is_espdl = model.format == "espdl"
        self.runnable = lower(model, target=target) if self.is_espdl else model
        self.inputs = inputs_of(side.body)
        graph = model.graph or Graph()
        self._steps = {
            value.name: 2.0 ** value.exponents[0]
            for value in (*graph.inputs, *graph.outputs)
            if value.exponents
            and isinstance(value.type, TensorType)
            and value.type.dtype.is_integer
        }

    def real(self, name: str, value: Any) -> Any:
        return value * np.float32(self._steps[name]) if name in self._steps else value

    def stored(self, declared: ValueInfo, real: Any) -> Any:
        if declared.name in self._steps and isinstance(declared.type, TensorType):
            limits = np.iinfo(declared.type.dtype.numpy())
            real = np.clip(np.rint(real / self._steps[declared.name]), limits.min, limits.max)
        return as_declared(real, declared)

    def run(self, feeds: Mapping[str, Any]) -> Probe:
        try:
            return Probe(self.runnable, feeds)
        except RunError as error:
            advice = "if the inputs are at fault, size them with --dim or --shape, or give --inputs"
            message = f"onnxruntime can't run {self.title}"
            raise RunError(message, detail=error.detail, help=advice) from error


def shared_feeds(
    lead: Subject, other: Subject, ports: Mapping[int, int], options: FeedOptions
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Inputs for both. They are made for `lead`, and `ports` pairs its inputs with the other's."""
    pairs = [(lead.inputs[a], other.inputs[b]) for a, b in ports.items()]
    given = options.given or {}
    given = dict(given if isinstance(given, Mapping) else read_npz(given))
    own = {value.name for value in other.inputs} - {value.name for value in lead.inputs}
    theirs = {name: given.pop(name) for name in own & given.keys()}
    model = lead.runnable if other.is_espdl else _narrowed(lead.runnable, pairs, options)
    ours = make_feeds(model, **options._replace(given=given)._asdict())
    for first, second in pairs:
        real = lead.real(first.name, ours[first.name])
        is_moved = other.is_espdl and not lead.is_espdl and _is_channels_last(other, second, real)
        stored = other.stored(second, np.moveaxis(real, 1, -1) if is_moved else real)
        _check_fit(second, stored, other)
        theirs.setdefault(second.name, stored)
        if other.is_espdl:  # Both then start from the same rounded numbers.
            real = other.real(second.name, stored)
            ours[first.name] = lead.stored(first, np.moveaxis(real, -1, 1) if is_moved else real)
    return ours, make_feeds(other.runnable, given=theirs, seed=options.seed)


def _narrowed(
    model: Model, pairs: list[tuple[ValueInfo, ValueInfo]], options: FeedOptions
) -> Model:
    """The model with the sizes that only the other one fixes."""
    graph, types = model.graph or Graph(), {}
    for first, second in pairs:
        ours, theirs = getattr(first.type, "shape", None), getattr(second.type, "shape", None)
        if isinstance(first.type, TensorType) and theirs and len(ours or theirs) == len(theirs):
            types[first.name] = first.type.with_shape(
                b if _is_fixed(b) and not _is_fixed(a) and a not in (options.dims or ()) else a
                for a, b in zip(ours or theirs, theirs, strict=True)
            )
    inputs = [replace(value, type=types.get(value.name, value.type)) for value in graph.inputs]
    return replace(model, graph=replace(graph, inputs=inputs))


def _is_fixed(dim: int | str | None) -> bool:
    return isinstance(known_dim(dim), int)


def _is_channels_last(subject: Subject, declared: ValueInfo, value: Any) -> bool:
    """ESP-DL does not record that it moved an input's channels, so its shape and consumers tell."""
    if np.ndim(value) < 3 or np.moveaxis(value, 1, -1).shape != getattr(declared.type, "shape", ()):
        return False
    side = subject.side
    consumers = (side.nodes[at] for at in side.scope.consumers.get(declared.name, ()))
    is_spatial = any(node.attribute("strides") or "Pool" in node.op_type for node in consumers)
    return is_spatial or value.shape != getattr(declared.type, "shape", ())


def _check_fit(declared: ValueInfo, value: Any, subject: Subject) -> None:
    dims = getattr(declared.type, "shape", None)
    if dims is None or not isinstance(value, np.ndarray):
        return
    sizes = zip(dims, value.shape, strict=False)
    if len(dims) != value.ndim or any(_is_fixed(dim) and dim != size for dim, size in sizes):
        raise UsageError(
            "the two models can't be given the same inputs",
            detail=f"{quoted(declared.name)} is {declared.type} in {subject.title}, "
            f"and the value has the shape {list(value.shape)}",
            help="give a shape that suits both with --shape, or compare them without --run",
        )
