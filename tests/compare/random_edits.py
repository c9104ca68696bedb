"""Random graphs and random edits, made with the onnx package, and what a diff should then say."""

import copy
import random
from dataclasses import dataclass, field

import numpy as np
from onnx import helper, numpy_helper

from tests.support.models import onnx_model, value

UNARY = ("Relu", "Tanh", "Neg")
BINARY = ("Add", "Sub", "Mul")


def random_model(rng: random.Random, size: int, *, learnt: float = 0.3):
    """`learnt` is the share of nodes that have a weight of their own."""
    values, nodes, weights = ["x", "z"], [], []
    for at in range(size):
        first, second = rng.choice(values[-3:]), rng.choice(values)
        attributes = {}
        if rng.random() < learnt:
            op, inputs = "MatMul", [first, f"w{at}"]
            data = np.array([rng.gauss(0, 1) for _ in range(16)], np.float32).reshape(4, 4)
            weights.append(numpy_helper.from_array(data, f"w{at}"))
        elif (kind := rng.randrange(3)) == 0:
            op, inputs, attributes = "LeakyRelu", [first], {"alpha": rng.choice([0.25, 0.5])}
        elif kind == 1:
            op, inputs = rng.choice(UNARY), [first]
        else:
            op, inputs = rng.choice(BINARY), [first, second]
        nodes.append(helper.make_node(op, inputs, [f"v{at}"], f"n{at}", **attributes))
        values.append(f"v{at}")
    read = {name for node in nodes for name in node.input}
    outputs = [value(name, (4, 4)) for name in values[2:] if name not in read]
    return onnx_model(nodes, [value("x", (4, 4)), value("z", (4, 4))], outputs, weights)


@dataclass
class Expected:
    added: set = field(default_factory=set)
    removed: set = field(default_factory=set)
    changed: set = field(default_factory=set)
    weights: set = field(default_factory=set)


def edited(model, rng: random.Random, count: int):
    """A copy with up to `count` edits. None is next to another, so none can undo or hide one."""
    model, expected = copy.deepcopy(model), Expected()
    graph, touched = model.graph, set()
    for node in rng.sample(list(graph.node), len(graph.node)):
        around = {*node.input, *node.output}
        if count and not around & touched and rng.choice(EDITS)(graph, node, rng, expected):
            touched |= around | {*node.input}
            count -= 1
    return model, expected


def _set_attribute(graph, node, rng, expected):
    for attribute in node.attribute:
        attribute.f += 1
        expected.changed.add(node.name)
    return bool(node.attribute)


def _set_element(graph, node, rng, expected):
    for weight in graph.initializer:
        if weight.name in node.input:
            data = numpy_helper.to_array(weight).copy()
            data.flat[rng.randrange(data.size)] += 0.5
            weight.raw_data = data.tobytes()
            expected.weights.add(weight.name)
            return True
    return False


def _set_operator(graph, node, rng, expected):
    if node.op_type not in UNARY + BINARY:
        return False
    node.op_type = "Sigmoid" if node.op_type in UNARY else "Div"
    expected.changed.add(node.name)
    return True


def _insert(graph, node, rng, expected):
    name = f"before_{node.name}"
    graph.node.append(helper.make_node("Erf", node.input[:1], [f"{name}_out"], name))
    node.input[0] = f"{name}_out"
    expected.added.add(name)
    return True


def _bypass(graph, node, rng, expected):
    if len(node.input) > 1 or node.output[0] in {output.name for output in graph.output}:
        return False
    for reader in graph.node:
        reader.input[:] = [node.input[0] if n == node.output[0] else n for n in reader.input]
    expected.removed.add(node.name)
    graph.node.remove(node)
    return True


def _rewire(graph, node, rng, expected):
    if node.op_type not in BINARY or node.input[1] == "z":
        return False
    node.input[1] = "z"
    expected.changed.add(node.name)
    return True


EDITS = (_set_attribute, _set_element, _set_operator, _insert, _bypass, _rewire)


def disguised(model, rng: random.Random, *, reuse_names: bool = False):
    """A copy with other inner names and shuffled nodes, and the old node names by the new.

    With `reuse_names`, the names are the old ones dealt out anew, so that they mislead.
    """
    model = copy.deepcopy(model)
    graph = model.graph
    outer = {"", *(each.name for each in (*graph.input, *graph.output))}
    results = [name for node in graph.node for name in node.output]

    def dealt(names, prefix):
        new = list(names) if reuse_names else [f"{prefix}{at}" for at in range(len(names))]
        return dict(zip(names, rng.sample(new, len(new)), strict=True))

    values = dealt(
        [n for n in (*results, *(w.name for w in graph.initializer)) if n not in outer], "t"
    )
    nodes = dealt([node.name for node in graph.node], "op")
    for node in graph.node:
        node.name = nodes[node.name]
        node.input[:] = [values.get(name, name) for name in node.input]
        node.output[:] = [values.get(name, name) for name in node.output]
    for each in (*graph.initializer, *graph.value_info):
        each.name = values.get(each.name, each.name)
    for items in (graph.node, graph.initializer):
        ranks = {item.name: rng.random() for item in items}
        items.sort(key=lambda item, ranks=ranks: ranks[item.name])
    return model, {new: old for old, new in nodes.items()}
