"""One node being lowered, and the registry of the functions that lower each operator."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from netglass.analysis.infer.inference import Inference
from netglass.build.body import BodyBuilder
from netglass.build.builder import GraphBuilder
from netglass.build.values import Value
from netglass.errors import UsageError
from netglass.espdl.hints import chips_by_weights
from netglass.model.dtypes import DType
from netglass.model.exponents import dequantize
from netglass.model.graph import Graph, Node
from netglass.model.tensor import Tensor
from netglass.operators.schemas import find_schema, port_at
from netglass.targets.espressif import Chip
from netglass.text import quoted

OPSET = 19
QUANTIZED = (DType.INT8, DType.INT16)
_WIDEST_EXPONENT = 100


class ModelLowering:
    """What is shared while one model is lowered."""

    def __init__(self, graph: Graph, inference: Inference, chip: Chip) -> None:
        self.g = GraphBuilder(graph.name or "main_graph", opset=OPSET)
        self.inference = inference
        self.chip = chip
        self.blocks_weights = chip.blocks_weights
        able = chips_by_weights(graph).chips
        if len({each.blocks_weights for each in able}) == 1:  # The file knows better than a flag.
            self.blocks_weights = able[0].blocks_weights
        self.weights = {tensor.name: tensor for tensor in graph.initializers}
        declared = (*graph.outputs, *graph.inputs, *graph.value_info)
        self.declared = {value.name: value for value in declared}
        self.real: dict[str, Value] = {}
        self.states: dict[str, tuple[Value, Any, Sequence[int]]] = {}
        """By the name of a state's input: its next value, type and shape."""
        self.notes: list[str] = []

    def dtype(self, name: str) -> DType:
        if name in self.weights:
            return self.weights[name].dtype
        declared = self.declared.get(name)
        dtype: DType = getattr(declared and declared.type, "dtype", DType.UNDEFINED)
        if not dtype:
            raise UsageError(f"the model does not give the type of {quoted(name)}")
        return dtype

    def exponent(self, name: str) -> int:
        holder = self.weights.get(name) or self.declared.get(name)
        exponents = holder.exponents if holder else ()
        if len(exponents) != 1 or abs(exponents[0]) > _WIDEST_EXPONENT:
            raise UsageError(f"{quoted(name)} needs one exponent, not {list(exponents[:4])}")
        return exponents[0]

    def rounded(self, g: BodyBuilder, value: Value) -> Any:
        return g.op.Round(value) if self.chip.rounds_to_even else g.op.Floor(g.op.Add(value, 0.5))

    def integers(self, g: BodyBuilder, value: Value, exponent: int, bits: int) -> Any:
        """The steps that the chip would store for a real value, still as floats."""
        limit = float(1 << bits - 1)
        return g.op.Clip(self.rounded(g, g.op.Mul(value, 2.0**-exponent)), -limit, limit - 1)

    def requantized(self, g: BodyBuilder, value: Value, exponent: int, bits: int) -> Any:
        return g.op.Mul(self.integers(g, value, exponent, bits), 2.0**exponent)


class NodeLowering:
    def __init__(self, context: ModelLowering, node: Node) -> None:
        self.context = context
        self.node = node
        self.g = context.g
        self.op = context.g.op

    def has(self, position: int) -> bool:
        return position < len(self.node.inputs) and bool(self.node.inputs[position])

    def name(self, position: int) -> str:
        if not self.has(position):
            raise UsageError(f"it lacks input {position}")
        return self.node.inputs[position]

    def weight(self, position: int) -> Tensor | None:
        return self.context.weights.get(self.name(position))

    def constant(self, position: int) -> NDArray[Any]:
        """The real values of an input that must be a weight."""
        if (weight := self.weight(position)) is None:
            raise UsageError(f"its input {quoted(self.name(position))} must be a constant")
        return dequantize(weight)

    def real(self, position: int) -> Any:
        name, known = self.name(position), self.context.real
        if name not in known and self.weight(position) is None:
            raise UsageError(f"nothing before it defines {quoted(name)}")
        if name not in known:
            values = self.constant(position)
            values = values if values.dtype == bool else values.astype(np.float32)
            known[name] = self.g.weight(name, values)
        return known[name]

    def operands(self) -> list[Any]:
        """All inputs: indices as they are, and data as real values."""
        schema = find_schema("", self.node.op_type, OPSET)
        operands: list[Any] = []
        for position, name in enumerate(self.node.inputs):
            port = port_at(schema.inputs, position) if schema else None
            if name and port and DType.FLOAT32 not in port.dtypes and self.weight(position):
                operands.append(self.context.weights[name].numpy().astype(np.int64))
            else:
                operands.append(self.real(position) if name else None)
        return operands

    def attributes(self) -> dict[str, Any]:
        """The attributes that ONNX knows too. Older files give some inputs as attributes."""
        schema = find_schema("", self.node.op_type, OPSET)
        known = {*schema.attributes, *(port.name for port in schema.inputs)} if schema else set()
        return {each.name: each.value for each in self.node.attributes if each.name in known}

    def text(self, name: str, default: str = "") -> str:
        value = self.node.get(name)
        return value.decode(errors="replace") if isinstance(value, bytes) else default

    def shape(self, position: int) -> tuple[int, ...]:
        shape = self.context.inference.frame.fact(self.name(position)).shape
        sizes = tuple(size for size in shape or () if isinstance(size, int))
        if sizes != shape:
            raise UsageError(f"the shape of {quoted(self.name(position))} can't be worked out")
        return sizes

    def dtype(self, position: int) -> DType:
        return self.context.dtype(self.name(position))

    def channels_first(self, compute: Callable[[Any], Any]) -> Any:
        """An ONNX operator on input 0, whose channels come last."""
        rank = len(self.shape(0))
        if rank not in (3, 4):
            raise UsageError(f"its input has rank {rank}, not a batch, 1 or 2 axes and channels")
        moved = self.op.Transpose(self.real(0), perm=[0, rank - 1, *range(1, rank - 1)])
        return self.op.Transpose(compute(moved), perm=[0, *range(2, rank), 1])

    def note(self, message: str) -> None:
        self.context.notes.append(f"node {quoted(self.node.name)}: {message}")


Lowerer: TypeAlias = Callable[[NodeLowering], Any]
"""Gives the real result, or a tuple of them, before it is rounded."""

LOWERERS: dict[str, Lowerer] = {}


def lowers(op_types: str) -> Callable[[Lowerer], Lowerer]:
    def register(lowerer: Lowerer) -> Lowerer:
        LOWERERS.update(dict.fromkeys(op_types.split(), lowerer))
        return lowerer

    return register
