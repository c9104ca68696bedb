"""The sizes that a caller gives, and the inputs that inference starts from."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from operator import index
from typing import Any

from netglass.analysis.infer.engine import Engine
from netglass.errors import UsageError
from netglass.graph.scope import ScopeTree
from netglass.model.graph import Graph, ValueInfo
from netglass.model.model import Model
from netglass.model.types import Dim, TensorType, known_dim
from netglass.operators.facts import Fact, from_type
from netglass.operators.sizes import Size, symbol
from netglass.text import listing, quoted, suggestion

_NO_NAMES = ("?", "None", "-1")
"""What exporters call a size that they know nothing of."""


def input_facts(
    engine: Engine,
    sizes: Mapping[str, int],
    shapes: Mapping[str, Sequence[int]],
    *,
    for_any_feed: bool = False,
) -> list[Fact]:
    """The main graph's inputs. Their symbols become known to the engine."""
    scope, facts = engine.tree.main, []
    inputs = (engine.model.graph or Graph()).inputs
    loose = _loose_symbols(inputs) - sizes.keys() if for_any_feed else set()
    for value in inputs:
        is_sized = value.name in shapes or not sizes.keys().isdisjoint(_dims_of(value))
        if value.name in scope.initializers and not (for_any_feed or is_sized):
            facts.append(engine.stored(scope.initializers[value.name]))
            continue
        fact = _input_fact(engine, value, sizes, loose, lowest=0 if for_any_feed else 1)
        facts.append(fact.with_shape(shapes[value.name]) if value.name in shapes else fact)
    for name in sizes.keys() - engine.symbols.keys():
        known = list(engine.symbols)
        advice = suggestion(name, known) or f"they have {listing(known, most=20) or 'none'}"
        raise UsageError(f"the inputs have no dimension named {quoted(name)}", help=advice)
    return facts


def sizes_for(
    model: Model, dims: Mapping[str, int], shapes: Mapping[str, Sequence[int]]
) -> tuple[dict[str, int], dict[str, Sequence[int]]]:
    """Of sizes that are meant for several models, those that this one has a use for."""
    inputs = (model.graph or Graph()).inputs
    engine = Engine(ScopeTree(Model()), trust_declared_shapes=False)
    for value in inputs:
        _input_fact(engine, value, {})
    return (
        {name: size for name, size in dims.items() if name in engine.symbols},
        {value.name: shapes[value.name] for value in inputs if value.name in shapes},
    )


def _input_fact(
    engine: Engine,
    value: ValueInfo,
    sizes: Mapping[str, int],
    loose: Container[str] = (),
    lowest: int = 1,
) -> Fact:
    def size_of(dim: Dim, axis: int) -> Size:
        if isinstance(dim := known_dim(dim), int):
            return dim
        if dim is None and not isinstance(value.type, TensorType):
            return engine.fresh()
        name = _symbol_name(value.name, None if dim in loose else dim, axis)
        size = sizes[name] if name in sizes else symbol(name, lowest)
        return engine.symbols.setdefault(name, size)

    return from_type(value.type, size_of)


def _dims_of(value: ValueInfo) -> Sequence[Dim]:
    return getattr(value.type, "shape", None) or ()


def _loose_symbols(inputs: Sequence[ValueInfo]) -> set[str]:
    """Names that stand for no one size: `[n,3,dynamic,dynamic]` promises no square."""
    counts = (each for value in inputs for each in Counter(_dims_of(value)).items())
    return {dim for dim, count in counts if isinstance(dim, str) and count > 1}.union(_NO_NAMES)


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


def fix_inputs(
    model: Model, dims: Mapping[str, int], shapes: Mapping[str, Sequence[int]]
) -> tuple[dict[str, int], bool]:
    """The symbols' sizes, from both, and whether a shape overrides what the model declares.

    Runtimes don't hold axes of one name to one size, so shapes may give a symbol several.
    """
    graph = model.graph or Graph()
    declared = {value.name: value.type for value in graph.inputs}
    sizes, overridden = dict(dims), False
    for name, given in shapes.items():
        if name not in declared:
            names = [value.name for value in graph.required_inputs]
            advice = suggestion(name, names) or f"the inputs are {listing(names, most=20)}"
            raise UsageError(f"there is no input named {quoted(name)}", help=advice)
        shape = getattr(declared[name], "shape", None)
        if shape is not None and len(shape) != len(given):
            message = f"{quoted(name)} is {declared[name]}, so its shape has {len(shape)} sizes"
            raise UsageError(message)
        for axis, (dim, size) in enumerate(zip(map(known_dim, shape or ()), given, strict=False)):
            if isinstance(dim, int):
                overridden |= dim != size
            elif dims.get(key := _symbol_name(name, dim, axis), size) != size:
                raise UsageError(f"{quoted(key)} can't be both {dims[key]} and {size}")
            else:
                overridden |= sizes.setdefault(key, size) != size
    return sizes, overridden
