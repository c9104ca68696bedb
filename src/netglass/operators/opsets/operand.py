"""A value in the nodes that are being written, with the arithmetic of a tensor."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Protocol

from netglass.model.dtypes import DType
from netglass.operators.call import normal_axis
from netglass.operators.facts import Fact, Shape
from netglass.text import quoted

PLAIN_OPSET = 11
"""What adapters and expansions are written in, unless they say otherwise."""


class NotConvertibleError(Exception):
    """A node can't be written as asked. The text follows the node's name, and says why."""


class NodeSink(Protocol):
    def add(
        self,
        opset: int,
        op_type: str,
        inputs: Sequence[Any],
        count: int,
        settings: Mapping[str, Any],
    ) -> list[TensorRef]:
        """Write a node that has the meaning of that opset. Gives its `count` outputs."""

    def constant(self, values: Any, dtype: DType | None = None) -> TensorRef: ...

    def cast(self, operand: TensorRef, dtype: DType) -> TensorRef: ...


class Vocabulary:
    """The operators of one opset, as methods. Numbers take the type of their fellow inputs."""

    def __init__(self, sink: NodeSink, opset: int = PLAIN_OPSET) -> None:
        self._sink = sink
        self._opset = opset

    def __getattr__(self, op_type: str) -> Callable[..., TensorRef]:
        return partial(self.node, op_type)

    def node(self, op_type: str, *inputs: Any, **settings: Any) -> TensorRef:
        return self.several(1, op_type, *inputs, **settings)[0]

    def several(self, count: int, op_type: str, *inputs: Any, **settings: Any) -> list[TensorRef]:
        """A node with so many outputs."""
        return self._sink.add(self._opset, op_type, inputs, count, settings)

    def at(self, opset: int) -> Vocabulary:
        return Vocabulary(self._sink, opset)

    def constant(self, values: Any, dtype: DType | None = None) -> TensorRef:
        return self._sink.constant(values, dtype)

    def sizes(self, *parts: int | TensorRef) -> TensorRef:
        """One list, from numbers and from lists of sizes."""
        if all(isinstance(part, int) for part in parts):
            return self.constant(parts, DType.INT64)
        lists = [self.sizes(part) if isinstance(part, int) else part for part in parts]
        return self.Concat(*lists, axis=0) if lists[1:] else lists[0]


def _binary(op_type: str, *, is_reflected: bool = False) -> Callable[[TensorRef, Any], TensorRef]:
    def apply(self: TensorRef, other: Any) -> TensorRef:
        operands = (other, self) if is_reflected else (self, other)
        return Vocabulary(self.sink).node(op_type, *operands)

    return apply


class TensorRef:
    def __init__(self, name: str, fact: Fact, sink: NodeSink) -> None:
        self.name = name
        self.fact = fact
        self.sink = sink

    __add__, __radd__ = _binary("Add"), _binary("Add", is_reflected=True)
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", is_reflected=True)
    __mul__, __rmul__ = _binary("Mul"), _binary("Mul", is_reflected=True)
    __truediv__, __rtruediv__ = _binary("Div"), _binary("Div", is_reflected=True)
    __lt__, __gt__ = _binary("Less"), _binary("Greater")
    __and__, __or__, __matmul__ = _binary("And"), _binary("Or"), _binary("MatMul")

    def _node(self, op_type: str, *others: Any, **attributes: Any) -> TensorRef:
        return Vocabulary(self.sink).node(op_type, self, *others, **attributes)

    @property
    def dtype(self) -> DType:
        if not self.fact.dtype:
            raise NotConvertibleError(f"needs the type of {quoted(self.name)}, which is not known")
        return self.fact.dtype

    @property
    def shape(self) -> Shape:
        if self.fact.shape is None:
            raise NotConvertibleError(f"needs the rank of {quoted(self.name)}, which is not known")
        return self.fact.shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    def fixed_size(self, axis: int) -> int:
        if not isinstance(size := self.shape[normal_axis(axis, self.rank)], int):
            raise NotConvertibleError(f"needs a fixed size on axis {axis} of {quoted(self.name)}")
        return size

    def size(self, *axes: int) -> TensorRef:
        """The sizes of those axes, or else of all, as a list."""
        if (shape := self.fact.shape) is not None:
            sizes = [shape[normal_axis(axis, len(shape))] for axis in axes] if axes else shape
            if all(isinstance(size, int) for size in sizes):
                return self.sink.constant(sizes, DType.INT64)
        return self._node("Shape")._node("Gather", axes) if axes else self._node("Shape")

    def indices(self, axis: int) -> TensorRef:
        """0, 1 and so on, as many as that axis has."""
        return Vocabulary(self.sink).Range(0, self.size(axis).scalar(), 1)

    def scalar(self) -> TensorRef:
        """Its only element."""
        if self.fact.values and isinstance(self.fact.values[0], int | float):
            return self.sink.constant(self.fact.values[0], self.dtype)
        return self if self.fact.shape == () else self._node("Reshape", ())

    def cast(self, dtype: DType) -> TensorRef:
        return self if self.fact.dtype == dtype else self.sink.cast(self, dtype)

    def widened(self) -> TensorRef:
        """In float32, if it is a shorter float."""
        return self.cast(DType.FLOAT32) if self.dtype.bits < 32 else self

    def reshape(self, *sizes: int | TensorRef) -> TensorRef:
        """A 0 copies the size that the axis has."""
        return self._node("Reshape", Vocabulary(self.sink).sizes(*sizes))

    def unsqueeze(self, *axes: int) -> TensorRef:
        return self._node("Unsqueeze", axes=axes) if axes else self

    def squeeze(self, *axes: int) -> TensorRef:
        return self._node("Squeeze", axes=axes) if axes else self

    def transpose(self, order: Sequence[int]) -> TensorRef:
        return self if list(order) == sorted(order) else self._node("Transpose", perm=list(order))

    def slice(self, axis: int, start: Any, end: Any = 2**63 - 1, step: int = 1) -> TensorRef:
        bounds = (each if isinstance(each, TensorRef) else [each] for each in (start, end))
        return self._node("Slice", *bounds, [axis], [step] if step != 1 else None)
