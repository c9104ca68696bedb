"""A model of one operator, in a form that is easy to change."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

_IR_VERSION = 13
_OPSET_BESIDE_OTHER_DOMAINS = 21


@dataclass(frozen=True)
class Operand:
    array: np.ndarray
    is_constant: bool = False
    container: str = ""
    """`sequence` of three such tensors, `optional`, or `map` from each position to its element."""

    @property
    def is_data(self) -> bool:
        """Whether it holds numbers to compute with, as opposed to sizes, indices or scales."""
        dtype, is_list = self.array.dtype, self.array.ndim < 2 and self.array.size <= 12
        return (dtype.kind == "f" or dtype in (np.int8, np.uint8)) and not is_list

    @property
    def is_fed(self) -> bool:
        # onnxruntime's Python interface takes only numpy's own types.
        return self.container == "map" or (
            not self.is_constant and self.array.dtype.type.__module__ == "numpy"
        )

    def __str__(self) -> str:
        array = self.array
        text = f"{array.dtype}{list(array.shape)}"
        if array.size <= 12 and not self.is_data and not self.is_fed:
            shown = (f"{each:.2g}" if isinstance(each, float) else str(each) for each in array.flat)
            text += f"={{{','.join(shown)}}}"
        text = f"{self.container}<{text}>" if self.container else text
        return text.replace(" ", "") + ("" if self.is_fed else "!")


@dataclass(frozen=True)
class Case:
    domain: str
    op_type: str
    opset: int
    inputs: tuple[Operand | None, ...]
    outputs: tuple[bool, ...] = (True,)
    """Whether each is asked for."""
    attributes: dict[str, Any] = field(default_factory=dict)
    has_open_sizes: bool = False
    """Whether the inputs declare a symbol for each size."""
    output_type: int = 0
    """For the few operators whose result onnxruntime can't infer."""

    def with_input(self, position: int, operand: Operand | None) -> Case:
        inputs = [*self.inputs, *[None] * (position + 1 - len(self.inputs))]
        inputs[position] = operand
        while inputs and inputs[-1] is None:
            inputs.pop()
        return replace(self, inputs=tuple(inputs))

    def with_array(self, position: int, array: np.ndarray) -> Case:
        operand = self.inputs[position] or Operand(array)
        return self.with_input(position, replace(operand, array=array))

    def with_attribute(self, name: str, value: Any) -> Case:
        others = {key: each for key, each in self.attributes.items() if key != name}
        return replace(self, attributes=others if value is None else others | {name: value})

    @property
    def operands(self) -> dict[int, Operand]:
        return {at: operand for at, operand in enumerate(self.inputs) if operand}

    def feeds(self) -> dict[str, Any]:
        return {
            f"x{at}": dict(enumerate(each.array.flatten().tolist() or [1.0]))
            if each.container == "map"
            else each.array
            for at, each in self.operands.items()
            if each.is_fed
        }

    def model(self) -> onnx.ModelProto:
        graph, names = helper.make_graph([], "case", [], []), [""] * len(self.inputs)
        for at, operand in self.operands.items():
            names[at] = self._add_operand(graph, f"x{at}", operand)
        outputs = [f"y{at}" if is_asked else "" for at, is_asked in enumerate(self.outputs)]
        node = helper.make_node(self.op_type, names, outputs, domain=self.domain)
        node.attribute.extend(helper.make_attribute(*each) for each in self.attributes.items())
        graph.node.append(node)
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs if name)
        if self.output_type and graph.output:
            graph.output[0].type.tensor_type.elem_type = self.output_type
        opsets = {"": _OPSET_BESIDE_OTHER_DOMAINS, self.domain: self.opset}
        imports = [helper.make_opsetid(*each) for each in opsets.items()]
        return helper.make_model(graph, opset_imports=imports, ir_version=_IR_VERSION)

    def _add_operand(self, graph: onnx.GraphProto, name: str, operand: Operand) -> str:
        array = operand.array
        dtype = helper.np_dtype_to_tensor_dtype(array.dtype)
        if operand.container == "map":
            values = helper.make_tensor_type_proto(dtype, [])
            declared = helper.make_map_type_proto(onnx.TensorProto.INT64, values)
            graph.input.append(helper.make_value_info(name, declared))
            return name
        if operand.is_fed:
            shape = [f"n{size}" if self.has_open_sizes else size for size in array.shape]
            graph.input.append(helper.make_tensor_value_info(name, dtype, shape))
        else:
            graph.initializer.append(numpy_helper.from_array(array, name))
        if not operand.container:
            return name
        op_type, count = {"sequence": ("SequenceConstruct", 3), "optional": ("Optional", 1)}[
            operand.container
        ]
        graph.node.append(helper.make_node(op_type, [name] * count, [f"{name}s"]))
        return f"{name}s"

    def __str__(self) -> str:
        """Much as a line of seeds.txt. `!` marks a constant."""
        inputs = " ".join(str(each or "_") for each in self.inputs)
        attributes = (
            f"{name}={type(value).__name__ if hasattr(value, 'ListFields') else value}"
            for name, value in self.attributes.items()
        )
        outputs = "".join("y" if is_asked else "_" for is_asked in self.outputs)
        sizes = " (open sizes)" if self.has_open_sizes else ""
        settings = " ".join(each.replace(" ", "")[:80] for each in attributes)
        return f"{self.op_type}@{self.opset} {inputs} -> {outputs} {settings}{sizes}"
