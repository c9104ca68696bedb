"""Ways to change a model, as edits and converters do. A runtime must say whether it still runs.

Each takes a ModelProto and its inputs by name, and changes both in place. One that does not apply
raises IndexError, as a choice from nothing does.
"""

import numpy as np
import onnx
from onnx import AttributeProto, TensorProto, helper, numpy_helper

MUTATIONS = []
_DTYPES = ["float16", "float32", "float64", "int8", "uint8", "int16", "int32", "int64", "bool"]


def mutation(function):
    MUTATIONS.append(function)
    return function


def _tensor_input(model, feeds, rng):
    def is_plain(array):
        return isinstance(array, np.ndarray | np.generic) and array.dtype.name in _DTYPES

    return rng.choice([value for value in model.graph.input if is_plain(feeds.get(value.name))])


def _redeclare(value, array):
    dtype = helper.np_dtype_to_tensor_dtype(array.dtype)
    value.CopyFrom(helper.make_tensor_value_info(value.name, dtype, array.shape))


def _freeze(model, feeds, value):
    model.graph.initializer.append(numpy_helper.from_array(feeds.pop(value.name), value.name))
    model.graph.input.remove(value)
    return model.graph.initializer[-1]


def _attribute(model, rng, *types):
    found = [each for node in model.graph.node for each in node.attribute]
    return rng.choice([each for each in found if not types or each.type in types])


@mutation
def shuffle_nodes(model, feeds, rng):
    nodes = list(model.graph.node)
    rng.choice(nodes[1:])
    del model.graph.node[:]
    model.graph.node.extend(rng.sample(nodes, len(nodes)))


@mutation
def name_nodes(model, feeds, rng):
    for node in model.graph.node:
        node.name = f"node{rng.randrange(4 * len(model.graph.node) ** 2)}"


@mutation
def remove_node(model, feeds, rng):
    model.graph.node.remove(rng.choice(model.graph.node))


@mutation
def repeat_node(model, feeds, rng):
    model.graph.node.append(rng.choice(model.graph.node))
    if rng.random() < 0.7:
        model.graph.node[-1].output[:] = [n and f"{n}_again" for n in model.graph.node[-1].output]


@mutation
def rewire_input(model, feeds, rng):
    graph, node = model.graph, rng.choice(model.graph.node)
    names = [value.name for value in graph.input] + [each.output[0] for each in graph.node]
    node.input[rng.choice(range(len(node.input)))] = rng.choice([*names, "lost", ""])


@mutation
def swap_inputs(model, feeds, rng):
    node = rng.choice([node for node in model.graph.node if len(node.input) > 1])
    node.input[0], node.input[1] = node.input[1], node.input[0]


@mutation
def drop_last_input(model, feeds, rng):
    rng.choice([node for node in model.graph.node if node.input]).input.pop()


@mutation
def add_input(model, feeds, rng):
    rng.choice(model.graph.node).input.append(rng.choice(model.graph.input).name)


@mutation
def replace_operator(model, feeds, rng):
    others = ["Relu", "Add", "Identity", "Softmax", "MatMul", "Erf", "Max", "Twist"]
    rng.choice(model.graph.node).op_type = rng.choice(others)


@mutation
def change_domain(model, feeds, rng):
    rng.choice(model.graph.node).domain = rng.choice(["ai.onnx", "com.microsoft", "org.example"])


@mutation
def change_opset(model, feeds, rng):
    model.opset_import[0].version = rng.randint(7, 30)


@mutation
def change_ir_version(model, feeds, rng):
    model.ir_version = rng.randint(3, 18)


@mutation
def import_again(model, feeds, rng):
    domain = rng.choice(["", "ai.onnx.ml", "org.example"])
    model.opset_import.append(helper.make_opsetid(domain, rng.choice([1, 3, 13, 21])))


@mutation
def drop_attribute(model, feeds, rng):
    node = rng.choice([node for node in model.graph.node if node.attribute])
    node.attribute.remove(rng.choice(node.attribute))


@mutation
def add_attribute(model, feeds, rng):
    name, value = rng.choice([("axis", 0), ("axes", [0]), ("alpha", 0.5), ("__note", "x")])
    rng.choice(model.graph.node).attribute.append(helper.make_attribute(name, value))


@mutation
def retype_attribute(model, feeds, rng):
    old = _attribute(model, rng)
    old.CopyFrom(helper.make_attribute(old.name, rng.choice([1, 1.0, "one", [1]])))


@mutation
def change_attribute(model, feeds, rng):
    old = _attribute(model, rng, AttributeProto.INT, AttributeProto.INTS, AttributeProto.STRING)
    if old.type == AttributeProto.STRING:
        old.s = old.s.swapcase()
    elif old.type == AttributeProto.INT:
        old.i += rng.choice([-5, -1, 1, 5])
    elif rng.random() < 0.5:
        old.ints.append(1)
    else:
        old.ints[rng.choice(range(len(old.ints)))] += rng.choice([-1, 1, 5])


@mutation
def retype_input(model, feeds, rng):
    value = _tensor_input(model, feeds, rng)
    with np.errstate(all="ignore"):
        feeds[value.name] = np.asarray(feeds[value.name]).astype(rng.choice(_DTYPES))
    _redeclare(value, feeds[value.name])


@mutation
def convert_floats(model, feeds, rng):
    dtype = rng.choice([TensorProto.FLOAT16, TensorProto.DOUBLE, TensorProto.INT32])
    values = [*model.graph.input, *model.graph.output]
    floats = [value for value in values if value.type.tensor_type.elem_type == TensorProto.FLOAT]
    rng.choice(floats)
    for value in floats:
        value.type.tensor_type.elem_type = dtype
        if value.name in feeds:
            given = feeds[value.name]
            given = numpy_helper.to_array(given) if isinstance(given, TensorProto) else given
            with np.errstate(all="ignore"):
                feeds[value.name] = np.asarray(given).astype(helper.tensor_dtype_to_np_dtype(dtype))


@mutation
def resize_input(model, feeds, rng):
    value = _tensor_input(model, feeds, rng)
    shape = list(np.shape(feeds[value.name]))
    if rng.random() < 0.3:
        shape.insert(0, 1)
    else:
        shape[rng.choice(range(len(shape)))] += 1
    feeds[value.name] = np.resize(feeds[value.name], shape)
    _redeclare(value, feeds[value.name])


@mutation
def make_dynamic(model, feeds, rng):
    rng.choice(_tensor_input(model, feeds, rng).type.tensor_type.shape.dim).dim_param = "n"


@mutation
def retype_output(model, feeds, rng):
    rng.choice(model.graph.output).type.tensor_type.elem_type = rng.choice([1, 6, 7, 9, 10])


@mutation
def misdeclare_output(model, feeds, rng):
    rng.choice(rng.choice(model.graph.output).type.tensor_type.shape.dim).dim_value += 1


@mutation
def strip_declaration(model, feeds, rng):
    value = rng.choice([*model.graph.input, *model.graph.output])
    value.ClearField("type") if rng.random() < 0.5 else value.type.tensor_type.ClearField("shape")


@mutation
def freeze_input(model, feeds, rng):
    _freeze(model, feeds, _tensor_input(model, feeds, rng))


@mutation
def cut_weight(model, feeds, rng):
    weight = _freeze(model, feeds, _tensor_input(model, feeds, rng))
    weight.raw_data = weight.raw_data[: len(weight.raw_data) // 2]


@mutation
def add_unused_weight(model, feeds, rng):
    model.graph.initializer.append(numpy_helper.from_array(np.ones(3, np.float32), "spare"))


def mutated(proto, feeds, change, rng):
    """A changed copy as bytes, and its inputs; None if the change does not apply."""
    model, feeds = onnx.ModelProto.FromString(proto.SerializeToString()), dict(feeds)
    try:
        change(model, feeds, rng)
    except IndexError:
        return None
    return None if model == proto else (model.SerializeToString(), feeds)
