"""Changes that mostly leave a model able to run, so that it gets as far as the passes."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from random import Random
from typing import Any

import numpy as np

import netglass as ng
from netglass.graph.constants import constant_value
from netglass.model.attribute import AttributeType
from netglass.model.walk import all_tensors, bodies
from netglass.operators.schemas import find_schema, operator_names, versions_of

_END = 2**63 - 1
_NUMBERS = (0, 0, 1, 1, -1, 2, 0.5, 1e-6, 300, 7e4, -1e9)
_MOST_ELEMENTS = 600
_CASTS = tuple(ng.DType[name] for name in ("FLOAT16", "FLOAT32", "FLOAT64", "INT32", "INT64"))


class Reshuffle:
    """One change to a model's main graph. It raises IndexError if there is nothing to choose."""

    def __init__(self, model: ng.Model, rng: Random) -> None:
        self.model, self.rng = model, rng
        self.graph = model.graph or ng.Graph()
        self.opset = model.opset_versions.get("", 0)
        self.types = ng.infer(model)
        self.added: list[ng.Node] = []
        """The new nodes, which have no place in the graph yet."""

    def pick(self, *options: Any) -> Any:
        return self.rng.choice(options)

    def name(self) -> str:
        return f"f{self.rng.getrandbits(24):x}"

    def constant(self, values: Any, dtype: Any = "int64") -> str:
        self.graph.initializers.append(ng.Tensor.from_numpy(values, self.name(), dtype=dtype))
        self.model.ir_version = max(self.model.ir_version, 4)
        return self.graph.initializers[-1].name

    def node(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        settings: Any = attributes
        self.added.append(ng.Node(op_type, list(inputs), [self.name()], attributes=settings))
        return self.added[-1].outputs[0]

    def with_axes(self, op_type: str, value: str, axes: list[int]) -> str:
        if self.opset < 13:
            return self.node(op_type, value, axes=axes)
        return self.node(op_type, value, self.constant(axes))

    def like(self, declared: ng.TensorType, shape: Sequence[Any]) -> str:
        """A constant of that element type: one number all over, or many."""
        sizes = [size if isinstance(size, int) else 1 for size in shape]
        if not 0 <= np.prod(sizes, dtype=float) <= _MOST_ELEMENTS or min(sizes, default=0) < 0:
            raise IndexError
        noise = np.random.default_rng(self.rng.getrandbits(32)).uniform(-1, 3, sizes)
        values = self.pick(noise, noise, np.full(sizes, self.pick(*_NUMBERS)))
        return self.constant(values.astype(declared.dtype.numpy()), declared.dtype)

    def forget_shapes(self) -> None:
        """What was declared may no longer hold."""
        self.graph.value_info = []
        for value in self.graph.outputs:
            if isinstance(value.type, ng.TensorType):
                value.type = value.type.with_shape(None)


def _detour(change: Reshuffle, x: str, declared: ng.TensorType) -> str:
    """Nodes that give a value of the same type and shape, as exporters leave them."""
    node, constant, pick = change.node, change.constant, change.pick
    shape, rank = declared.shape or (), len(declared.shape or ())
    axis = change.rng.randrange(-rank, rank) if rank else 0
    order = change.rng.sample(range(rank), rank)
    operand_shape = pick((), (1,), shape[-1:], shape, [pick(1, size) for size in shape])
    ways: list[Callable[[], str]] = [
        lambda: node(pick("Identity", "Dropout", "Relu", "Neg", "Abs", "Exp", "Softmax"), x),
        lambda: node(pick("Add", "Sub", "Mul", "Div"), x, change.like(declared, operand_shape)),
        lambda: node(pick("Add", "Sub", "Mul", "Pow"), change.like(declared, operand_shape), x),
        lambda: node("Cast", node("Cast", x, to=int(pick(*_CASTS))), to=int(declared.dtype)),
        lambda: node(
            "Transpose", node("Transpose", x, perm=order), perm=np.argsort(order).tolist()
        ),
        lambda: node("Reshape", node("Flatten", x, axis=axis), node("Shape", x)),
        lambda: node("Expand", x, pick(node("Shape", x), constant([1] * rank))),
        lambda: change.with_axes("Squeeze", change.with_axes("Unsqueeze", x, [axis]), [axis]),
        lambda: node("Slice", x, constant([0]), constant([_END]), constant([axis])),
        lambda: node("Slice", x, *map(constant, ([-1], [-_END], [axis], [-1]))),
        lambda: node("Pad", x, constant([0] * 2 * rank), mode=pick("constant", "edge", "reflect")),
        lambda: node("Concat", x, axis=axis),
        lambda: node("Tile", x, constant([1] * rank)),
        lambda: node("Where", constant(pick(0, 1), bool), x, change.like(declared, operand_shape)),
        lambda: node("MatMul", x, change.like(declared, shape[-1:] * 2)),
        lambda: node("BatchNormalization", x, *(change.like(declared, shape[1:2]) for _ in "sbmv")),
    ]
    return change.rng.choice(ways)()


def _add_detour(change: Reshuffle) -> None:
    at = change.rng.choice(range(len(change.graph.nodes)))
    node, is_after = change.graph.nodes[at], change.pick(True, False)
    names = node.outputs if is_after else node.inputs
    slot = change.rng.choice(range(len(names)))
    if not isinstance(declared := change.types.get(name := names[slot]), ng.TensorType):
        raise IndexError
    if is_after:
        names[slot] = change.name()
        _detour(change, names[slot], declared)
        change.added[-1].outputs = [name]
    else:
        names[slot] = _detour(change, name, declared)
    change.graph.nodes[at + is_after : at + is_after] = change.added


def _rewire(change: Reshuffle) -> None:
    """Have a node read an earlier value of the same type."""
    at = change.rng.choice(range(len(change.graph.nodes)))
    inputs, earlier = change.graph.nodes[at].inputs, change.graph.nodes[:at]
    slot = change.rng.choice(range(len(inputs)))
    names = [v.name for v in change.graph.inputs] + [name for n in earlier for name in n.outputs]
    wanted = change.types.get(inputs[slot])
    inputs[slot] = change.pick(*(name for name in names if change.types.get(name) == wanted))


def _expose(change: Reshuffle) -> None:
    """Give a value to the caller too: as it is, from a twin of its node, or as its shape."""
    node = change.pick(*change.graph.nodes)
    name = change.pick(*filter(None, node.outputs))
    if change.pick(True, False):
        change.added.append(twin := copy.deepcopy(node))
        twin.name, twin.outputs = "", [each and change.name() for each in node.outputs]
        name = twin.outputs[node.outputs.index(name)]
    if change.pick(True, False):
        name = change.node("Shape", name)
    change.graph.nodes += change.added
    if all(value.name != name for value in change.graph.outputs):
        change.graph.outputs.append(ng.ValueInfo(name, ng.infer(change.model).get(name)))


def _change_input(change: Reshuffle) -> None:
    """Make it a constant, or give it another size."""
    value = change.pick(*(v for v in change.graph.inputs if isinstance(v.type, ng.TensorType)))
    shape = list(value.type.shape or ())
    if change.pick(True, False) and value in change.graph.required_inputs:
        change.like(value.type, shape)
        change.graph.initializers[-1].name = value.name
        change.graph.inputs.remove(value)
    else:
        axis = change.rng.choice(range(len(shape)))
        shape[axis] = change.pick("n", "m", change.name(), None, 0, 1, 2, 5)
        value.type = value.type.with_shape(shape)
        change.forget_shapes()


def _change_constant(change: Reshuffle) -> None:
    tensor = change.pick(*(t for t in all_tensors(change.model) if 0 < t.size <= _MOST_ELEMENTS))
    values = tensor.numpy()
    at = change.rng.randrange(values.size)
    old = values.flat[at]
    if tensor.dtype.is_integer:
        values.flat[at] = np.array(change.pick(0, 1, -1, 2, int(old) // 2, int(old) % 64 + 1))
    elif tensor.dtype.kind == "float":
        values.flat[change.pick(at, slice(None))] = change.pick(*_NUMBERS)
    tensor.set_values(values, dtype=tensor.dtype)
    change.forget_shapes()


def _move_constant(change: Reshuffle) -> None:
    """From a node to an initializer, and from there to a default that the caller may override."""
    graph = change.graph
    change.model.ir_version = max(change.model.ir_version, 4)
    if change.pick(True, False):
        weight = change.pick(*graph.initializers)
        if all(value.name != weight.name for value in graph.inputs):
            graph.inputs.append(ng.ValueInfo(weight.name, weight.type))
        return
    node = change.pick(*graph.nodes)
    if isinstance(tensor := constant_value(node), ng.Tensor):
        tensor.name = change.pick(*node.outputs)
        graph.nodes.remove(node)
        graph.initializers.append(tensor)


def _change_attribute(change: Reshuffle) -> None:
    node = change.pick(*(node for body in bodies(change.model) for node in body.nodes))
    schema = find_schema(node.domain, node.op_type, change.opset)
    known = change.pick(*(schema.attributes.values() if schema else ()))
    new = change.pick(0, 1, 1, 2, 3, -1, -2)
    match known.type:
        case AttributeType.INT:
            value: Any = new
        case AttributeType.FLOAT:
            value = float(change.pick(*_NUMBERS))
        case AttributeType.INTS:
            value = list(node.get(known.name) or [1] * change.pick(1, 2, 4))
            value[change.rng.randrange(len(value))] = new
            value = tuple(value)
        case AttributeType.STRING if known.name == "auto_pad":
            value = change.pick(b"SAME_UPPER", b"SAME_LOWER", b"VALID")
        case _:
            value = None
    node.attributes = [each for each in node.attributes if each.name != known.name]
    if value is not None:
        node.attributes.append(ng.Attribute(known.name, known.type, value))
    change.forget_shapes()


@cache
def _operators_like(op_type: str) -> list[str]:
    def ports(name: str) -> list[list[str]]:
        return [[port.option for port in each.inputs] for each in versions_of("", name)[-1:]]

    return [name for name in operator_names("") if ports(name) == ports(op_type)]


def _change_operator(change: Reshuffle) -> None:
    node = change.pick(*(node for body in bodies(change.model) for node in body.nodes))
    node.op_type = change.pick(*_operators_like(node.op_type))
    known = versions_of("", node.op_type)[-1].attributes
    node.attributes = [each for each in node.attributes if each.name in known]
    change.forget_shapes()


def _change_opset(change: Reshuffle) -> None:
    versions = versions_of("", change.pick(*change.graph.nodes).op_type)
    version = max(change.pick(*versions).since, 7)
    for opsets in (change.model.opsets, *(each.opsets for each in change.model.functions)):
        opsets[:] = [*(each for each in opsets if each.domain), ng.Opset("", version)]


def _nest(change: Reshuffle) -> None:
    """Move a node into a function, or into both branches of an If."""
    graph, model = change.graph, change.model
    at = change.rng.choice(range(len(graph.nodes)))
    node = graph.nodes[at]
    outputs = list(filter(None, node.outputs))
    if change.pick(True, False):
        inputs = list(dict.fromkeys(filter(None, node.inputs)))
        if "local" not in model.opset_versions:
            model.opsets.append(ng.Opset("local", 1))
        function = ng.Function(change.name(), "local", "", inputs, outputs, nodes=[node])
        function.opsets, model.ir_version = list(model.opsets), max(model.ir_version, 8)
        model.functions.append(function)
        graph.nodes[at] = ng.Node(function.name, inputs, outputs, domain="local")
        return

    def branch() -> ng.Graph:
        inner = copy.deepcopy(node)
        inner.outputs = [each and change.name() for each in node.outputs]
        results = [ng.ValueInfo(name) for name in inner.outputs if name]
        return ng.Graph(change.name(), [inner], outputs=results)

    condition = change.constant(change.pick(0, 1), bool)
    if change.pick(True, False):
        graph.inputs.append(ng.ValueInfo(condition, graph.initializers.pop().type))
    change.node("If", condition, then_branch=branch(), else_branch=branch())
    graph.nodes[at] = change.added[0]
    graph.nodes[at].outputs = outputs


_WEIGHTS = {
    _add_detour: 10,
    _rewire: 2,
    _expose: 3,
    _change_input: 4,
    _change_constant: 4,
    _move_constant: 1,
    _change_attribute: 5,
    _change_operator: 2,
    _change_opset: 2,
    _nest: 2,
}


def reshuffled(data: bytes, rng: Random) -> bytes | None:
    """The binary model with a few changes, or None if the bytes hold none."""
    try:
        model = ng.load(data, format="onnx")
        for change in rng.choices(list(_WEIGHTS), list(_WEIGHTS.values()), k=rng.randint(1, 3)):
            # A change may have nothing to choose from, or meet a type that numpy can't convert.
            with suppress(IndexError, ValueError, OverflowError), np.errstate(all="ignore"):
                change(Reshuffle(model, rng))
        return ng.to_bytes(model)
    except ng.NetglassError:
        return None
