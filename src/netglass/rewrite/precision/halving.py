"""Carrying out a plan: retyping nodes and weights, and casting where the two precisions meet."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.model.tensor import Tensor
from netglass.model.types import TensorType
from netglass.rewrite.editor import Editor, Removed
from netglass.rewrite.precision.floats import FloatNode, FloatValue, fill_of
from netglass.rewrite.precision.hazards import takes_float16
from netglass.rewrite.precision.planning import PrecisionPlan

HALF, FULL = DType.FLOAT16, DType.FLOAT32
_TAKING_EITHER = ("Cast", "Shape", "Size")


class Halving:
    """Converts the planned model or a copy of it. Inner values keep their names, for comparing."""

    def __init__(self, editor: Editor, plan: PrecisionPlan) -> None:
        self._editor = editor
        self._plan = plan
        scopes = zip(plan.flow.analysis.tree.walk(), editor.tree.walk(), strict=True)
        self._graphs = {planned: editor.graph(own) for planned, own in scopes}
        self._nodes = {n: self._graphs[n.scope].scope.nodes[n.position] for n in plan.flow.nodes}
        self._forms: dict[FloatValue, dict[DType, str]] = {}
        """The name that a value has in each precision. The first is the one that it is made in."""
        self.casts = 0

    def run(self) -> None:
        editor, leftovers = self._editor, self._editor.leftovers
        editor.leftovers = Removed()  # Each weight that goes has a successor.
        editor.forget_facts()
        constants = {v: tensor for v in self._plan.flow.consumers if (tensor := v.constant)}
        for value, tensor in constants.items():
            self._convert_constant(value, tensor)
        idle_casts = [each for each in self._plan.flow.nodes if self._convert_node(each)]
        for each in idle_casts:
            graph, node = self._graphs[each.scope], self._nodes[each]
            if node in graph and not graph.is_output(node.outputs[0]):
                graph.replace(node, node.inputs[0])
                self.casts -= 1
        for value in constants:
            graph, successor = self._graphs[value.scope], next(iter(self._forms[value].values()))
            if not graph.scope.defines(value.name) and graph.scope.defines(successor):
                graph.rename(successor, value.name)
        editor.leftovers = leftovers

    def _wanted(self, node: FloatNode, side: str, slot: int) -> DType:
        return HALF if node not in self._plan.kept and takes_float16(node, side, slot) else FULL

    def _convert_constant(self, value: FloatValue, tensor: Tensor) -> None:
        consumers = self._plan.flow.consumers[value]
        uses = ((n, slot) for n in consumers for slot, each in n.inputs.items() if each == value)
        wanted = {self._wanted(node, "inputs", slot) for node, slot in uses}
        graph, lowest = self._graphs[value.scope], self._plan.masks.fills.get(value)
        if value in self._plan.rounded:
            wanted = {HALF}
        forms = {}
        for dtype in filter(wanted.__contains__, (HALF, FULL)):
            forms[dtype] = value.name
            if dtype is HALF or lowest is not None:
                converted = _converted(tensor, dtype, lowest)
                forms[dtype] = graph.add_constant(converted, f"{value.name}_{dtype}")
                graph.unnamed.discard(forms[dtype])
        self._forms[value] = forms

    def _convert_node(self, each: FloatNode) -> bool:
        """Says whether it is a Cast that now has nothing to do."""
        graph, node = self._graphs[each.scope], self._nodes[each]
        first_input = node.inputs[0] if node.inputs else ""
        given = self._plan.flow.analysis.fact(each.scope, first_input).dtype
        for slot, value in each.inputs.items():
            forms, wanted = self._forms_of(value), self._wanted(each, "inputs", slot)
            if each.op in _TAKING_EITHER and wanted not in forms:
                wanted = next(iter(forms))
            given = wanted
            if (name := forms.get(wanted) or self._cast(value, wanted, each)) != value.name:
                graph.set_input(node, slot, name)
        halved = [s for s in each.outputs if self._wanted(each, "outputs", s) is HALF]
        if halved or each.outputs.get(0) in self._plan.masks.fills:
            self._retype(each, HALF if halved else FULL)
        for slot in halved:
            self._declare_half(each, slot)
        is_cast = each.op == "Cast" and len(node.inputs) == len(node.outputs) == 1
        is_idle = is_cast and node.get("to") == given
        self.casts += is_idle
        return is_idle

    def _forms_of(self, value: FloatValue) -> dict[DType, str]:
        return self._forms.get(value) or {FULL: value.name}

    def _retype(self, each: FloatNode, dtype: DType) -> None:
        """The operators whose attributes give the type of their output."""
        if each.op == "Cast":
            new = Attribute("to", AttributeType.INT, int(dtype))
        elif each.op == "ConstantOfShape":
            fill = fill_of(each.node) or Tensor.from_numpy(np.zeros(1, np.float32))
            lowest = self._plan.masks.fills.get(each.outputs[0])
            new = Attribute("value", AttributeType.TENSOR, _converted(fill, dtype, lowest))
        else:
            return
        node = self._nodes[each]
        others = [attribute for attribute in node.attributes if attribute.name != new.name]
        self._graphs[each.scope].set_attributes(node, [new, *others])

    def _declare_half(self, each: FloatNode, slot: int) -> None:
        """An output of a graph stays float32, so there the node's result takes another name."""
        graph, value = self._graphs[each.scope], each.outputs[slot]
        if not graph.is_output(value.name):
            self._forms[value] = {HALF: value.name}
            for declared in graph.mentions.declared.get(value.name, ()):
                if isinstance(declared.type, TensorType):
                    declared.type = replace(declared.type, dtype=HALF)
            return
        name, node = self._editor.fresh_name(f"{value.name}_float16"), self._nodes[each]
        outputs = [name if at == slot else old for at, old in enumerate(node.outputs)]
        self._nodes[each] = graph.substitute(node, replace(node, outputs=outputs))
        graph.insert(self._cast_node(name, value.name, FULL, node))
        self._forms[value] = {HALF: name, FULL: value.name}

    def _cast(self, value: FloatValue, dtype: DType, consumer: FloatNode) -> str:
        """One Cast serves all consumers. It stands before the first, in the value's own graph."""
        scope, anchor = self._graphs[consumer.scope].scope, self._nodes[consumer]
        while scope is not self._graphs[value.scope].scope and scope.holder:
            anchor, scope = scope.holder.node, scope.holder.scope
        forms = self._forms[value] = self._forms_of(value)
        name = self._editor.fresh_name(f"{value.name}_{dtype}")
        cast = self._cast_node(next(iter(forms.values())), name, dtype, consumer.node)
        self._editor.graph(scope).insert(cast, before=anchor)
        forms[dtype] = name
        return name

    def _cast_node(self, source: str, name: str, dtype: DType, neighbour: Node) -> Node:
        self.casts += 1
        own = neighbour.name and self._editor.names.nodes.fresh(f"{neighbour.name}_Cast")
        to = Attribute("to", AttributeType.INT, int(dtype))
        return Node("Cast", [source], [name], own, [to], dict(neighbour.metadata))


def _converted(tensor: Tensor, dtype: DType, lowest: float | None) -> Tensor:
    """`lowest` takes the place of the finite numbers below it."""

    def blocks() -> Iterator[NDArray[Any]]:
        for block in tensor.blocks():
            if lowest is not None:
                block = np.where(np.isfinite(block), np.maximum(block, lowest), block)
            yield block.astype(np.float16 if dtype is HALF else np.float32)

    return Tensor.computed(tensor.name, dtype, tensor.shape, blocks)
