"""Replacing the values of a weight."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from netglass.analysis.weights import find_tensor, named_tensors
from netglass.edit.arrays import as_dtype
from netglass.edit.draft import Draft, Edit
from netglass.errors import UsageError
from netglass.graph.constants import constant_value
from netglass.graph.dialect import dialect_of
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Graph
from netglass.model.model import Model
from netglass.model.tensor import AnyTensor, Tensor
from netglass.model.types import TensorType
from netglass.model.walk import bodies
from netglass.text import quoted


@dataclass(frozen=True, eq=False)
class SetWeight(Edit):
    """Give an initializer or Constant new values: an array, or the path of a .npy file.

    The element type stays. If the shape changes, declared shapes follow.
    """

    name: str
    values: Any
    keeps_results = False

    def run(self, draft: Draft) -> None:
        from netglass.formats.numpy_files import read_npy

        name, old = self._find(draft.model)
        is_path = isinstance(self.values, str | os.PathLike)
        array = as_dtype(read_npy(self.values) if is_path else self.values, old.dtype, name)
        if (dialect := dialect_of(draft.model)).is_compiled and array.shape != old.shape:
            message = f"{quoted(name)} is {old.type}, and in {dialect.title} its shape can't change"
            raise UsageError(message)
        new_type = TensorType(old.dtype, array.shape)
        was = "" if new_type == old.type else f" (it was {old.type})"
        draft.say(f"set the values of {quoted(name)}, {new_type}{was}")
        draft.expect_new_types()
        graph, tensor = _made_dense(draft.model, name, old)
        tensor.set_values(array, dtype=old.dtype)
        for value in graph.inputs if graph and was else ():
            value.type = new_type if value.name == tensor.name else value.type
        draft.drop_test_vectors()

    def _find(self, model: Model) -> tuple[str, AnyTensor]:
        tensors = named_tensors(model, constants=True)
        return find_tensor(tensors, self.name, "`netglass tensor MODEL` lists them")


def _made_dense(model: Model, name: str, old: AnyTensor) -> tuple[Graph | None, Tensor]:
    """The tensor that now holds the weight, and the graph if it is an initializer."""
    for graph in (body for body in bodies(model) if isinstance(body, Graph)):
        if any(weight is old for weight in graph.weights):
            if not isinstance(old, Tensor):
                graph.sparse_initializers = [w for w in graph.sparse_initializers if w is not old]
                graph.initializers.append(old := Tensor(old.name))
            return graph, old
    # Constants come after initializers, so its number among them counts from the end.
    nodes = [n for body in bodies(model) for n in body.nodes if constant_value(n) is not None]
    names = list(named_tensors(model, constants=True))
    node = nodes[names.index(name) - len(names)]
    if not isinstance(node.attributes[0].stored, Tensor):
        node.attributes = [Attribute("value", AttributeType.TENSOR, Tensor())]
    return None, node.attributes[0].value
