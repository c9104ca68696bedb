"""Inputs to run a model with: the user's own, or seeded ones that suit each type and use."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from netglass.analysis.infer.inference import infer
from netglass.analysis.infer.inputs import checked_sizes
from netglass.errors import UsageError
from netglass.formats.numpy_files import read_npz
from netglass.model.arrays import converted
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, ValueInfo
from netglass.model.model import Model
from netglass.model.types import (
    MapType,
    OptionalType,
    SequenceType,
    TensorType,
    Type,
    format_shape,
    known_dim,
)
from netglass.run.caches import mask_lengths
from netglass.run.uses import InputUse, use_of
from netglass.text import listing, quoted, suggestion

Given: TypeAlias = Mapping[str, Any] | str | PathLike[str]
"""Values by input name, or the path of an .npz file that holds them."""

_SEQUENCE_LENGTH = 8
_IMAGE_SIDE = 64  # Survives the five halvings of a usual backbone.
_ITEMS = 3
_MOST_ELEMENTS = 1 << 30
_WORDS = ("alpha", "bravo", "charlie", "delta", "echo")
_SIZES_BY_NAME = (
    (r"batch", 1),
    (r"^past\w*$", 0),  # With an empty cache, the total length is the sequence's.
    (r"channel", 3),
    (r"samples", 16_000),
)


class FeedOptions(NamedTuple):
    """The keywords of `make_feeds`."""

    given: Given | None = None
    dims: Mapping[str, int] | None = None
    shapes: Mapping[str, Sequence[int]] | None = None
    seed: int = 0


def make_feeds(
    model: Model,
    *,
    given: Given | None = None,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """A value for each required input: the `given` one, or else one made from `seed`.

    `dims` and `shapes` are as in `infer`. Other open sizes follow the given values, or are small.
    """
    graph = model.graph or Graph()
    dims, shapes = checked_sizes(dims, shapes)
    feeds = _given_values(graph, read_given(given))
    fixed = {**shapes, **shapes_of(feeds)}
    missing = [value for value in graph.required_inputs if value.name not in feeds]
    if not missing:
        return feeds
    open_types = infer(model, dims=dims, shapes=fixed)
    sizes = _open_sizes([open_types.get(value.name) for value in missing], open_types.symbols)
    types = infer(model, dims={**sizes, **dims}, shapes=fixed) if sizes else open_types
    totals = mask_lengths(graph.required_inputs, types)
    if totals := {name: size for name, size in totals.items() if sizes.get(name, size) != size}:
        types = infer(model, dims={**sizes, **totals, **dims}, shapes=fixed)
    length = _sequence_length([types.get(value.name) for value in graph.required_inputs])
    for position, value in enumerate(graph.required_inputs):
        if value.name not in feeds:
            rng = np.random.default_rng([abs(seed), position])
            sampler = _Sampler(value.name, use_of(types.analysis, value.name), length, rng)
            is_tensor = isinstance(value.type, TensorType)
            feeds[value.name] = sampler.value(types.get(value.name) if is_tensor else value.type)
    return feeds


def shapes_of(feeds: Mapping[str, Any]) -> dict[str, tuple[int, ...]]:
    return {name: value.shape for name, value in feeds.items() if isinstance(value, np.ndarray)}


def read_given(given: Given | None) -> Mapping[str, Any]:
    if isinstance(given, str | PathLike):
        return read_npz(given)
    if given is not None and not isinstance(given, Mapping):
        message = (
            f"inputs go by name, in a mapping or an .npz file, not in a {type(given).__name__}"
        )
        raise UsageError(message, help="as in {'image': array}")
    return given or {}


def _given_values(graph: Graph, values: Mapping[str, Any]) -> dict[str, Any]:
    declared = {value.name: value for value in graph.inputs}
    for name in sorted(values.keys() - declared.keys()):
        names = [value.name for value in graph.required_inputs]
        advice = suggestion(name, names) or f"the inputs are {listing(names, most=20) or 'none'}"
        raise UsageError(f"a value is given for {quoted(name)}, which is no input", help=advice)
    feeds = {name: as_declared(value, declared[name]) for name, value in values.items()}
    for name, value in feeds.items():
        if not fits(value, declared[name]):
            raise UsageError(
                f"the value for {quoted(name)} has the wrong shape",
                detail=f"it is {format_shape(value.shape)}, and the input is {declared[name].type}",
                help="reshape or transpose it; a batch of one needs its axis too",
            )
    return feeds


def fits(value: Any, declared: ValueInfo) -> bool:
    """Whether an array has the input's rank and fixed sizes."""
    dims = getattr(declared.type, "shape", None)
    if dims is None or not isinstance(value, np.ndarray):
        return True
    sizes = zip(map(known_dim, dims), value.shape, strict=False)
    return len(dims) == value.ndim and all(d == size for d, size in sizes if isinstance(d, int))


def as_declared(value: Any, declared: ValueInfo) -> Any:
    """The value in the input's element type, since numpy's defaults seldom are.

    Floats may be rounded to narrower floats. Any other change of a number is refused.
    """
    if not isinstance(declared.type, TensorType) or not declared.type.dtype.known:
        return value
    dtype = declared.type.dtype
    if (array := converted(value, dtype)) is None:
        kind = getattr(value, "dtype", f"a {type(value).__name__}")
        raise UsageError(
            f"the value for {quoted(declared.name)} does not fit its type, {declared.type}",
            detail=f"it is {kind}, with values that {dtype} can't hold",
            help=f"convert it to {dtype} as the model expects",
        )
    return array


def _open_sizes(types: Sequence[Type | None], symbols: Sequence[str]) -> dict[str, int]:
    """A size for each symbol, by its name, or else by the first axis that has it."""
    sizes: dict[str, int] = {}
    shapes = [each.shape or () for each in types if isinstance(each, TensorType)]
    for shape in sorted(shapes, key=len, reverse=True):
        for axis, dim in enumerate(shape):
            if isinstance(dim, str):
                # Inference brackets a symbol that is no identifier.
                sizes.setdefault(dim.strip("()"), _usual_size(dim, axis, len(shape)))
    return {name: sizes.get(name, _usual_size(name, axis=1, rank=2)) for name in symbols}


def _usual_size(name: str, axis: int, rank: int) -> int:
    for pattern, size in _SIZES_BY_NAME:
        if re.search(pattern, name.lower()):
            return size
    if axis == 0 and rank > 1 and not re.search("seq|time|len", name.lower()):
        return 1
    return _IMAGE_SIDE if rank > 3 and not re.search("seq|len", name.lower()) else _SEQUENCE_LENGTH


def _sequence_length(types: Sequence[Type | None]) -> int:
    """The value for an input of lengths: the shortest axis that is likely to be a sequence."""
    shapes = [each.shape or () for each in types if isinstance(each, TensorType)]
    leading = [[size for size in shape[:2] if isinstance(size, int)] for shape in shapes]
    lengths = [sizes[1] if sizes[1] > 1 else sizes[0] for sizes in leading if len(sizes) > 1]
    return min(lengths, default=1)


class _Sampler:
    def __init__(self, name: str, use: InputUse, length: int, rng: np.random.Generator) -> None:
        self.name = name
        self.use = use
        self.length = length
        self.rng = rng

    def value(self, declared: Type | None) -> Any:
        match declared:
            case TensorType(dtype=dtype) if dtype.known:
                return self._tensor(dtype, self._shape(declared))
            case SequenceType(element=element):
                return [self.value(element) for _ in range(_ITEMS)]
            case OptionalType(element=element):
                return self.value(element)
            case MapType(key=key, value=TensorType(dtype=dtype)):
                keys = _WORDS[:_ITEMS] if key is DType.STRING else range(_ITEMS)
                return dict(zip(keys, self._tensor(dtype, (_ITEMS,)).tolist(), strict=True))
        raise UsageError(
            f"can't make a value for the input {quoted(self.name)}, of type {declared or '?'}",
            help="declare its type in the model, or give its value",
        )

    def _shape(self, declared: TensorType) -> tuple[int, ...]:
        dims = (1, _SEQUENCE_LENGTH) if declared.shape is None else declared.shape
        shape = tuple(dim if isinstance(dim, int) and dim >= 0 else _ITEMS for dim in dims)
        if math.prod(filter(None, shape)) > _MOST_ELEMENTS:
            message = f"the input {quoted(self.name)} is too large to fill: {declared}"
            raise UsageError(message, help="give smaller sizes with --dim or --shape")
        return shape

    def _is_called(self, pattern: str) -> bool:
        return re.search(pattern, self.name.lower()) is not None

    def _tensor(self, dtype: DType, shape: tuple[int, ...]) -> NDArray[Any]:
        values: Any
        if dtype is DType.STRING:
            values = self.rng.choice(_WORDS, shape)
        elif self._is_called("mask"):
            # Nothing is hidden: a padding mask marks what to hide, and others what to keep.
            values = np.full(shape, not self._is_called("pad"))
        elif dtype is DType.BOOL:
            values = self.rng.integers(2, size=shape) if math.prod(shape) > 1 else np.zeros(shape)
        elif dtype.is_integer or self.use.table_size:
            values = self._integers(dtype, shape)
        elif self.use.is_positive or (len(shape) < 2 and math.prod(shape) <= _ITEMS):
            values = self.rng.uniform(0.5, 1.5, shape)  # A few numbers are mostly rates or scales.
        else:
            values = self.rng.standard_normal(shape, np.float32)
        return np.asarray(values).astype(dtype.numpy())

    def _integers(self, dtype: DType, shape: tuple[int, ...]) -> Any:
        rows = self.use.table_size
        if shape and self._is_called("position"):
            return np.broadcast_to(np.arange(shape[-1]) % (rows or shape[-1] or 1), shape)
        if rows:
            return self.rng.integers(min(rows, 2 ** (dtype.bits - 1)), size=shape)
        if self.use.is_length or (len(shape) < 2 and self._is_called(r"len(s|gths?)?(_|$)")):
            return np.full(shape, self.length)
        if self.use.is_positive:
            return self.rng.integers(1, _ITEMS + 1, shape)
        if dtype.bits <= 16:  # Pixels, samples or quantised values.
            lowest = -(2 ** (dtype.bits - 1)) if dtype.kind == "int" else 0
            return self.rng.integers(lowest, lowest + 2**dtype.bits, shape)
        return self.rng.integers(2, size=shape)  # They may yet be indices.
