"""Running a model so that its inner values can be seen, and so that a run can be repeated."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from netglass.analysis.infer.inference import infer
from netglass.errors import RunError, warn
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Function, Graph, Node, ValueInfo
from netglass.model.model import Model
from netglass.model.types import TensorType
from netglass.model.walk import GRAPH_TYPES
from netglass.run.runtime import run_model

_Body = TypeVar("_Body", Graph, Function)

_RANDOM = {
    *("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"),
    *("Bernoulli", "Multinomial"),
}


def probe(model: Model, inputs: Mapping[str, Any]) -> dict[str, Any]:
    """The outputs, and the tensors that the main graph's nodes give, by name."""
    model = seeded(model)
    graph = model.graph or Graph()
    exposed = replace(graph, outputs=[*graph.outputs, *map(ValueInfo, _inner_tensors(model))])
    try:
        return run_model(replace(model, graph=exposed), inputs, optimize=False)
    except RunError:
        outputs = run_model(model, inputs, optimize=False)
    warn("onnxruntime can't give a model's inner values, so only its outputs are compared")
    return outputs


def _inner_tensors(model: Model) -> list[str]:
    """Leaves out what onnxruntime can't hand to numpy, and the weights that nodes only pass on."""
    graph, types = model.graph or Graph(), infer(model)
    fixed = {"", *(weight.name for weight in graph.weights)}
    outputs = {value.name for value in graph.outputs}
    names = []
    for node in graph.nodes:
        if node.op_type in ("Constant", "DequantizeLinear", "Cast") and fixed.issuperset(
            node.inputs
        ):
            fixed.update(node.outputs)
        for name in node.outputs:
            found = types.get(name) or TensorType()
            if isinstance(found, TensorType) and not found.dtype.ml_dtypes_name:
                names += [name] if name not in fixed and name not in outputs else []
    return names


def seeded(model: Model) -> Model:
    """A copy in which each random operator has a seed. It shares the weights."""
    graph = model.graph and _seeded_body(model.graph)
    return replace(model, graph=graph, functions=[_seeded_body(f) for f in model.functions])


def _seeded_body(body: _Body) -> _Body:
    return replace(body, nodes=list(map(_seeded_node, body.nodes)))


def _seeded_node(node: Node) -> Node:
    if node.op_type in _RANDOM and not node.attribute("seed"):
        seed = Attribute("seed", AttributeType.FLOAT, 1.0)
        return replace(node, attributes=[*node.attributes, seed])
    if not any(attribute.type in GRAPH_TYPES for attribute in node.attributes):
        return node
    return replace(node, attributes=list(map(_seeded_attribute, node.attributes)))


def _seeded_attribute(attribute: Attribute) -> Attribute:
    if attribute.type is not AttributeType.GRAPH or attribute.stored is None:
        return attribute
    return Attribute(attribute.name, attribute.type, _seeded_body(attribute.stored))
