"""Two models made ready to run on the same inputs, whatever their formats and types."""

from __future__ import annotations

from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np

from netglass.compare.match.pairing import inputs_of, outputs_of
from netglass.compare.sides import Side
from netglass.errors import UsageError
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, Node, ValueInfo
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.model.types import TensorType, known_dim
from netglass.run.feeds import FeedOptions, as_declared, fits, make_feeds, read_given
from netglass.text import quoted


class Runnable:
    """One of the models, in ONNX's own operators. Its outputs are real numbers, for ESP-DL too."""

    def __init__(self, side: Side, title: str, target: str | None) -> None:
        self.side = side
        self.title = title
        self.inputs = inputs_of(side.body)
        dialect, model = side.owner.tree.dialect, side.owner.model
        self.has_channels_last = dialect.has_channels_last
        self.model = dialect.runnable(model, target)
        self.is_lowered = self.model is not model
        self._steps = _steps(self.inputs)
        if steps := _steps(outputs_of(side.body)):
            self.model = _with_real_outputs(self.model, steps)

    def takes_floats(self, declared: ValueInfo) -> bool:
        dtype = getattr(declared.type, "dtype", DType.UNDEFINED)
        return dtype.kind == "float" or declared.name in self._steps

    def real(self, name: str, value: Any) -> Any:
        return value * np.float32(self._steps[name]) if name in self._steps else value

    def stored(self, declared: ValueInfo, real: Any) -> Any:
        if declared.name in self._steps and isinstance(declared.type, TensorType):
            limits = np.iinfo(declared.type.dtype.numpy())
            real = np.clip(np.rint(real / self._steps[declared.name]), limits.min, limits.max)
        return as_declared(real, declared)


def _steps(ports: list[ValueInfo]) -> dict[str, float]:
    """What one unit stands for, in each that holds quantised integers."""
    return {
        value.name: 2.0 ** value.exponents[0]
        for value in ports
        if value.exponents and isinstance(value.type, TensorType) and value.type.dtype.is_integer
    }


def _with_real_outputs(model: Model, steps: Mapping[str, float]) -> Model:
    graph = model.graph or Graph()
    steps = {name: steps[name] for node in graph.nodes for name in node.outputs if name in steps}
    nodes = [
        replace(
            node, outputs=[f"{name}\tstored" if name in steps else name for name in node.outputs]
        )
        for node in graph.nodes
    ]
    nodes += (Node("CastLike", [f"{n}\tstored", f"{n}\tstep"], [f"{n}\tunits"]) for n in steps)
    nodes += (Node("Mul", [f"{n}\tunits", f"{n}\tstep"], [n]) for n in steps)
    scales = [Tensor.from_numpy(np.float32(step), f"{name}\tstep") for name, step in steps.items()]
    outputs = [ValueInfo(each.name) if each.name in steps else each for each in graph.outputs]
    weights = graph.initializers + scales
    return replace(model, graph=replace(graph, nodes=nodes, initializers=weights, outputs=outputs))


def shared_feeds(
    models: tuple[Runnable, Runnable], ports: Mapping[int, int], options: FeedOptions
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Inputs for both. `ports` pairs the first's with the second's."""
    before, after = models
    if before.has_channels_last and not after.has_channels_last:
        # Only the ONNX model knows the inputs' own form.
        return _feeds_led_by(after, before, {b: a for a, b in ports.items()}, options)[::-1]
    return _feeds_led_by(before, after, ports, options)


def _feeds_led_by(
    lead: Runnable, other: Runnable, ports: Mapping[int, int], options: FeedOptions
) -> tuple[dict[str, Any], dict[str, Any]]:
    given = dict(read_given(options.given))
    pairs = _fed_alike(lead, other, ports, given.keys())
    own = {value.name for value in other.inputs} - {value.name for value in lead.inputs}
    theirs = {name: given.pop(name) for name in own & given.keys()}
    for first, second in pairs:
        if second.name in theirs and not (lead.is_lowered or other.is_lowered):
            given.setdefault(first.name, theirs[second.name])
    model = lead.model if other.is_lowered else _narrowed(lead.model, pairs, options)
    ours = make_feeds(model, **options._replace(given=given)._asdict())
    for first, second in pairs:
        real = lead.real(first.name, ours[first.name])
        is_moved = other.has_channels_last != lead.has_channels_last and _is_channels_last(
            other, second, real
        )
        stored = other.stored(second, np.moveaxis(real, 1, -1) if is_moved else real)
        _check_fit(second, stored, other)
        theirs.setdefault(second.name, stored)
        if other.is_lowered:  # Both then start from the same rounded numbers.
            real = other.real(second.name, stored)
            ours[first.name] = lead.stored(first, np.moveaxis(real, -1, 1) if is_moved else real)
    return ours, make_feeds(other.model, given=theirs, seed=options.seed)


def _fed_alike(
    lead: Runnable, other: Runnable, ports: Mapping[int, int], given: Set[str]
) -> list[tuple[ValueInfo, ValueInfo]]:
    """The pairs of inputs that mean the same. Raises if that leaves each model one of its own."""
    is_moved = lead.has_channels_last != other.has_channels_last
    pairs = [(lead.inputs[a], other.inputs[b]) for a, b in ports.items()]
    pairs = [
        (first, second)
        for first, second in pairs
        if lead.takes_floats(first) == other.takes_floats(second)
        and (is_moved or not _has_other_layout(first, second))
    ]
    ours = [each for each in lead.inputs if not any(each is first for first, _ in pairs)]
    theirs = [each for each in other.inputs if not any(each is second for _, second in pairs)]
    names = [each.name for each in (*ours, *theirs)]
    if ours and theirs and not (given >= set(names) and len(set(names)) == len(names)):
        raise UsageError(
            "the two models can't be given the same inputs",
            detail=f"{lead.title} takes {quoted(ours[0].name)} as {ours[0].type}, "
            f"and {other.title} {quoted(theirs[0].name)} as {theirs[0].type}",
            help="give each its own with --inputs, under names that differ",
        )
    return pairs


def _has_other_layout(first: ValueInfo, second: ValueInfo) -> bool:
    """Whether one has its channels first and the other last."""
    ours, theirs = (list(getattr(each.type, "shape", None) or ()) for each in (first, second))
    if len(ours) != len(theirs) or len(ours) < 3:
        return False
    return any(
        isinstance(known_dim(a[1]), int) and a[1] == b[-1] and a[1] != b[1] and a[-1] != b[-1]
        for a, b in ((ours, theirs), (theirs, ours))
    )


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


def _is_channels_last(subject: Runnable, declared: ValueInfo, value: Any) -> bool:
    """ESP-DL does not record that it moved an input's channels, so its shape and consumers tell."""
    if np.ndim(value) < 3 or np.moveaxis(value, 1, -1).shape != getattr(declared.type, "shape", ()):
        return False
    side = subject.side
    consumers = (side.nodes[at] for at in side.scope.consumers.get(declared.name, ()))
    is_spatial = any(node.attribute("strides") or "Pool" in node.op_type for node in consumers)
    return is_spatial or value.shape != getattr(declared.type, "shape", ())


def _check_fit(declared: ValueInfo, value: Any, subject: Runnable) -> None:
    if not fits(value, declared):
        raise UsageError(
            "the two models can't be given the same inputs",
            detail=f"{quoted(declared.name)} is {declared.type} in {subject.title}, "
            f"and the value has the shape {list(value.shape)}",
            help="give a shape that suits both with --shape, or compare them without --run",
        )
