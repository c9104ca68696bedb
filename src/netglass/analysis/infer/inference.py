"""Inference as callers see it: sizes in, types out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import index
from typing import Any

from netglass.analysis.infer.engine import Conflict, Engine, Frame, Vet
from netglass.errors import UsageError
from netglass.model.graph import Graph, ValueInfo
from netglass.model.model import Model, checked
from netglass.model.types import Dim, TensorType, Type, known_dim
from netglass.operators.facts import TENSOR, UNKNOWN, Fact, from_type
from netglass.operators.sizes import Size, symbol
from netglass.text import listing, quoted, suggestion


class Inference(Mapping[str, Type | None]):
    """The type of each value of the main graph, by name; None if nothing is known of it.

    A dimension is an integer, or a Python expression over the inputs' symbols and `fresh` ones.
    """

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.conflicts: list[Conflict] = list(frame.conflicts)
        self.symbols = _unsized(frame.engine)
        """The inputs' symbols that were given no size."""
        self.fresh = frame.engine.fresh_names
        """The symbols for sizes that depend on data, or that no rule could work out."""

    def __getitem__(self, name: str) -> Type | None:
        return self.frame.facts[name].to_type()

    def __iter__(self) -> Iterator[str]:
        return iter(self.frame.facts)

    def __len__(self) -> int:
        return len(self.frame.facts)

    def is_known(self, name: str) -> bool:
        """Whether a value's whole shape follows from those of the inputs."""
        fact = self.frame.facts.get(name, UNKNOWN)
        tensors = [fact] if fact.kind == TENSOR else fact.items or [UNKNOWN]
        return all(
            each.shape is not None and self.fresh.isdisjoint(each.symbols) for each in tensors
        )


def infer(
    model: Model,
    *,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
) -> Inference:
    """Work out every value's element type and shape. Only tensors of a few elements are read.

    `dims` gives sizes to the inputs' symbols, and `shapes` gives whole inputs their shapes.
    """
    return infer_vetted(checked(model), dims, shapes)


def infer_vetted(
    model: Model,
    dims: Mapping[str, int] | None,
    shapes: Mapping[str, Sequence[int]] | None,
    vet: Vet | None = None,
) -> Inference:
    engine, inputs = _prepared(model, dims, shapes, vet)
    frame = Frame(engine, model.graph or Graph(), "graph")
    frame.run(inputs)
    return Inference(frame)


def open_symbols(
    model: Model, dims: Mapping[str, int] | None, shapes: Mapping[str, Sequence[int]] | None
) -> list[str]:
    """The `symbols` that `infer` would give, or its error for these sizes. It visits no node."""
    return _unsized(_prepared(checked(model), dims, shapes, None)[0])


def _unsized(engine: Engine) -> list[str]:
    return [name for name, size in engine.symbols.items() if not isinstance(size, int)]


def _prepared(
    model: Model,
    dims: Mapping[str, int] | None,
    shapes: Mapping[str, Sequence[int]] | None,
    vet: Vet | None,
) -> tuple[Engine, list[Fact]]:
    """An engine that knows the inputs' symbols, and those inputs."""
    graph = model.graph or Graph()
    sizes, fixed = checked_sizes(dims, shapes)
    overridden = _fix_inputs(graph, fixed, sizes)
    engine = Engine(model, trust_declared_shapes=not overridden, vet=vet)
    inputs = [_input_fact(engine, value, sizes) for value in graph.inputs]
    inputs = [
        fact.with_shape(fixed[value.name]) if value.name in fixed else fact
        for value, fact in zip(graph.inputs, inputs, strict=True)
    ]
    for name in sizes.keys() - engine.symbols.keys():
        known = list(engine.symbols)
        advice = suggestion(name, known) or f"they have {listing(known, most=20) or 'none'}"
        raise UsageError(f"the inputs have no dimension named {quoted(name)}", help=advice)
    return engine, inputs


def sizes_for(
    model: Model, dims: Mapping[str, int], shapes: Mapping[str, Sequence[int]]
) -> tuple[dict[str, int], dict[str, Sequence[int]]]:
    """Of sizes that are meant for several models, those that this one has a use for."""
    inputs, engine = (model.graph or Graph()).inputs, Engine(Model(), trust_declared_shapes=False)
    for value in inputs:
        _input_fact(engine, value, {})
    return (
        {name: size for name, size in dims.items() if name in engine.symbols},
        {value.name: shapes[value.name] for value in inputs if value.name in shapes},
    )


def _input_fact(engine: Engine, value: ValueInfo, sizes: Mapping[str, int]) -> Fact:
    def size_of(dim: Dim, axis: int) -> Size:
        if isinstance(dim := known_dim(dim), int):
            return dim
        if dim is None and not isinstance(value.type, TensorType):
            return engine.fresh()
        name = _symbol_name(value.name, dim, axis)
        return engine.symbols.setdefault(name, sizes[name] if name in sizes else symbol(name))

    return from_type(value.type, size_of)


def _symbol_name(input_name: str, dim: str | None, axis: int) -> str:
    """A dimension without a name gets one, so that it can be followed and given a size."""
    return dim or re.sub(r"\W|^(?=\d)", "_", f"{input_name}_dim{axis}", flags=re.ASCII)


def checked_sizes(
    dims: Mapping[str, int] | None, shapes: Mapping[str, Sequence[int]] | None
) -> tuple[dict[str, int], dict[str, list[int]]]:
    """A caller's `dims` and `shapes`, in plain integers."""
    return (
        {name: _size(name, size) for name, size in _entries("dims", dims, "{'batch': 1}")},
        {name: _shape(name, shape) for name, shape in _entries("shapes", shapes, "{'x': [1, 3]}")},
    )


def _entries(argument: str, given: object, example: str) -> Iterable[tuple[str, Any]]:
    if given is None:
        return ()
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise UsageError(
            f"{argument} must be a mapping by name", help=f"as in {argument}={example}"
        )
    return given.items()


def _shape(name: str, shape: Any) -> list[int]:
    is_listed = isinstance(shape, Sequence) or getattr(shape, "ndim", None) == 1
    if not is_listed or isinstance(shape, str | bytes):
        message = f"the shape of {quoted(name)} must be a list of sizes, not {shape!r}"
        raise UsageError(message, help="give one for each axis; `dims` takes single sizes")
    return [_size(name, size) for size in shape]


def _size(name: str, size: int) -> int:
    if not hasattr(size, "__index__") or not 0 <= index(size) < 2**63:
        raise UsageError(f"the size of {quoted(name)} must be a whole number, not {size!r}")
    return index(size)


def _fix_inputs(graph: Graph, shapes: Mapping[str, Sequence[int]], sizes: dict[str, int]) -> bool:
    """Puts the sizes of the shapes' symbols into `sizes`. Says if one overrides a fixed size."""
    declared = {value.name: value.type for value in graph.inputs}
    overridden = False
    for name, given in shapes.items():
        if name not in declared:
            names = [value.name for value in graph.required_inputs]
            advice = suggestion(name, names) or f"the inputs are {listing(names, most=20)}"
            raise UsageError(f"there is no input named {quoted(name)}", help=advice)
        dims = getattr(declared[name], "shape", None)
        if dims is not None and len(dims) != len(given):
            message = f"{quoted(name)} is {declared[name]}, so its shape has {len(dims)} sizes"
            raise UsageError(message)
        for axis, (dim, size) in enumerate(zip(map(known_dim, dims or ()), given, strict=False)):
            if isinstance(dim, int):
                overridden |= dim != size
            elif sizes.setdefault(key := _symbol_name(name, dim, axis), size) != size:
                raise UsageError(f"{quoted(key)} can't be both {sizes[key]} and {size}")
    return overridden
