"""Random graphs with much to simplify, written with onnx's helpers.

Shapes are tracked at one pair of sizes. At another a graph may fail, and then proves nothing.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

N, M = 5, 7
FLOAT = TensorProto.FLOAT
END = 2**63 - 1
STEPS = []


def step(function):
    STEPS.append(function)
    return function


class Val(NamedTuple):
    name: str
    shape: tuple


class Maker:
    def __init__(self, rng, opset, values, numbers, depth=0):
        self.rng, self.opset, self.numbers, self.depth = rng, opset, numbers, depth
        self.values, self.nodes, self.weights = list(values), [], []

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def node(self, op, *inputs, count=1, **attributes):
        outputs = [f"v{next(self.numbers)}" for _ in range(count)]
        names = [getattr(each, "name", each) for each in inputs]
        self.nodes.append(
            helper.make_node(op, names, outputs, f"/m/{op}{outputs[0]}", **attributes)
        )
        return outputs[0] if count == 1 else outputs

    def const(self, values, dtype=np.int64):
        tensor = numpy_helper.from_array(np.asarray(values, dtype), f"c{next(self.numbers)}")
        if self.pick(True, False):
            return self.node("Constant", value=tensor)
        self.weights.append(tensor)
        return tensor.name

    def floats(self, values):
        return self.const(values, np.float32)

    def learnt(self, *shape):
        return self.floats(self.rng.uniform(0.5, 1.5, shape) * self.rng.choice([-1, 1], shape))

    def with_axes(self, op, value, axes, since=13, **attributes):
        if self.opset < since:
            return self.node(op, value, axes=axes, **attributes)
        return self.node(op, value, self.const(axes), **attributes)

    def size(self, number):
        """As a vector of one, read from any value that has it."""
        places = [(v, at) for v in self.values for at, size in enumerate(v.shape) if size == number]
        if not places or (number % N and number % M and self.pick(True, False)):
            return self.const([number])
        value, axis = self.pick(*places)
        shape = self.node("Shape", value)
        if self.pick(True, False):
            return self.node("Slice", shape, self.const([axis]), self.const([axis + 1]))
        index = self.const(self.pick(axis, axis - len(value.shape)))
        return self.with_axes("Unsqueeze", self.node("Gather", shape, index), [0])

    def joined(self, sizes):
        return self.node("Concat", *sizes, axis=0)

    def grow(self, count):
        for _ in range(count):
            value = self.pick(self.values[-1], self.values[-1], self.pick(*self.values))
            made = self.pick(*STEPS)(self, value)
            if made and 0 < len(made[1]) <= 5 and math.prod(made[1]) < 20_000:
                self.values.append(Val(made[0], tuple(made[1])))

    def subgraph(self, like, inputs=(), leading=()):
        """One whose last output has the shape of `like`."""
        inner = Maker(self.rng, self.opset, [*self.values, like], self.numbers, self.depth + 1)
        inner.grow(3)
        same = [each for each in inner.values if each.shape == like.shape]
        total = inner.node("ReduceSum", inner.node("Tanh", inner.values[-1]), keepdims=0)
        outputs = [
            helper.make_tensor_value_info(inner.node("Identity", n), t, []) for n, t in leading
        ]
        outputs.append(
            helper.make_tensor_value_info(inner.node("Add", same[-1], total), FLOAT, None)
        )
        return helper.make_graph(inner.nodes, "inner", inputs, outputs, inner.weights)


@step
def unary(g, x):
    return g.node(g.pick("Relu", "Neg", "Abs", "Tanh", "Identity", "Dropout"), x), x.shape


@step
def with_number(g, x):
    shape = g.pick((), (1,), (1,) * len(x.shape), (1,) * (len(x.shape) + 1))
    op = g.pick("Add", "Sub", "Mul", "Div")
    number = g.floats(np.full(shape, g.pick(1, 2, -0.5, *[0] * (op != "Div"))))
    operands = (x, number) if op == "Div" else g.pick((x, number), (number, x))
    return g.node(op, *operands), np.broadcast_shapes(x.shape, shape)


@step
def binary(g, x):
    fitting = [v for v in g.values if all(1 in p or p[0] == p[1] for p in _paired(v, x))]
    y = g.pick(*fitting)
    return g.node(g.pick("Add", "Sub", "Mul"), x, y), np.broadcast_shapes(x.shape, y.shape)


def _paired(first, second):
    return zip(first.shape[::-1], second.shape[::-1], strict=False)


@step
def transposed(g, x):
    order = g.rng.permutation(len(x.shape)).tolist()
    if g.pick(True, False, False):
        return g.node("Transpose", x), x.shape[::-1]
    return g.node("Transpose", x, perm=order), [x.shape[axis] for axis in order]


@step
def reshaped(g, x):
    shape, sizes = list(x.shape), [g.size(each) for each in x.shape]
    at = int(g.rng.integers(len(shape)))
    if at and g.pick(True, False):
        shape[at - 1 : at + 1] = [shape[at - 1] * shape[at]]
        sizes[at - 1 : at + 1] = [g.node("Mul", sizes[at - 1], sizes[at])]
    elif shape[at] % 2 == 0:
        shape[at : at + 1] = 2, shape[at] // 2
        sizes[at : at + 1] = g.const([2]), g.node("Div", sizes[at], g.const([2]))
    elif g.pick(True, False):
        shape[at], shape[0], sizes[at], sizes[0] = shape[0], shape[at], sizes[0], sizes[at]
    if is_open := g.pick(True, False, False):
        sizes[g.rng.integers(len(sizes))] = g.const([-1])
    # With allowzero, the specification forbids a -1 beside a 0.
    settings = {"allowzero": 1} if g.opset >= 14 and g.pick(True, False) and not is_open else {}
    return g.node("Reshape", x, g.joined(sizes), **settings), shape


@step
def last_axes_swapped_in_three(g, x):
    if len(x.shape) > 3:
        *outer, rows, columns = x.shape
        flat = g.node("Reshape", x, g.joined([g.const([-1]), g.size(rows), g.size(columns)]))
        shape = *outer, columns, rows
        swapped = g.node("Transpose", flat, perm=[0, 2, 1])
        return g.node("Reshape", swapped, g.joined(map(g.size, shape))), shape
    return None


@step
def unit_axes(g, x):
    at = int(g.rng.integers(len(x.shape)))
    if x.shape[at] == 1:
        return g.with_axes("Squeeze", x, [at]), x.shape[:at] + x.shape[at + 1 :]
    if g.pick(True, False, False):
        return g.node("Flatten", x, axis=at), (math.prod(x.shape[:at]), math.prod(x.shape[at:]))
    axis = g.pick(at, at - len(x.shape) - 1)
    return g.with_axes("Unsqueeze", x, [axis]), (*x.shape[:at], 1, *x.shape[at:])


@step
def expanded(g, x):
    shape = [g.pick(1, 2, N, M) if size == 1 else size for size in x.shape]
    target = [
        g.pick(1, size) if size == own else size for size, own in zip(shape, x.shape, strict=True)
    ]
    return g.node("Expand", x, g.joined(map(g.size, target))), shape


@step
def sliced(g, x):
    at = int(g.rng.integers(len(x.shape)))
    size, stride = x.shape[at], g.pick(1, 1, 2, -1)
    start, end = g.pick(0, 0, 1, -2), g.pick(END, size, size - 1, size + 1, 3, -1, N)
    bound = g.const([end]) if end in (END, -1) else g.size(end)
    if end in (size - 1, size + 1):
        bound = g.node("Add", g.size(size), g.const([end - size]))
    if stride < 0:
        start, end, bound = -1, -END, g.const([-END])
    rest = g.const([g.pick(at, at - len(x.shape))]), g.const([stride])
    shape = (*x.shape[:at], len(range(size)[start:end:stride]), *x.shape[at + 1 :])
    return g.node("Slice", x, g.const([start]), bound, *rest), shape


@step
def concatenated(g, x):
    at = int(g.rng.integers(len(x.shape)))
    rest = x.shape[:at], x.shape[at + 1 :]
    fitting = [v for v in g.values if (v.shape[:at], v.shape[at + 1 :]) == rest and v.shape[at:]]
    parts = [x, *(g.pick(*fitting) for _ in range(g.pick(0, 1, 2)))]
    shape = (*rest[0], sum(each.shape[at] for each in parts), *rest[1])
    return g.node("Concat", *parts, axis=g.pick(at, at - len(x.shape))), shape


@step
def cast(g, x):
    types = FLOAT, TensorProto.DOUBLE, TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL
    name = (
        g.pick(*g.values[:2]) if len(x.shape) < 2 else x
    )  # Rounding noise must not cross an integer.
    shape, name = name.shape, g.node("Round", g.node("Mul", g.node("Tanh", name), g.floats(1.01)))
    for _ in range(g.pick(1, 2, 3)):
        name = g.node("Cast", name, to=g.pick(*types))
    return g.node("Cast", name, to=FLOAT), shape


@step
def filled(g, x):
    one = numpy_helper.from_array(np.float32([g.pick(0, 1, 3)]))
    shape = g.pick(x.shape, x.shape[-1:])
    return g.node(
        "Mul", x, g.node("ConstantOfShape", g.joined(map(g.size, shape)), value=one)
    ), x.shape


@step
def counted(g, x):
    last = g.with_axes("Squeeze", g.size(x.shape[-1]), [0])
    numbers = g.pick(last, g.node("Range", g.const(0), last, g.const(1)), g.node("Size", x))
    return g.node("Add", x, g.node("Sin", g.node("Cast", numbers, to=FLOAT))), x.shape


@step
def dense(g, x):
    if x.shape[-1] not in (2, 3, 4, 6):
        return None
    weight = g.pick(g.learnt(x.shape[-1], 4), g.node("Transpose", g.learnt(4, x.shape[-1])))
    product = g.node("MatMul", x, g.pick(weight, g.node("Mul", weight, g.floats(0.5))))
    return g.node("Add", *g.rng.permutation([product, g.learnt(4)])), (*x.shape[:-1], 4)


@step
def convolved(g, x):
    if len(x.shape) != 3 or x.shape[1] not in (2, 4, 6) or not x.shape[2]:
        return None
    (batch, channels, length), groups, name = x.shape, g.pick(1, 2), x
    before, after, own = g.pick(0, 1), g.pick(0, 2), g.pick(1, 2)
    mode = g.pick("constant", "constant", "edge")
    pads, length = g.const([0, 0, before, 0, 0, after]), length + before + after
    name = g.node("Pad", name, pads, g.floats(g.pick(0, 0, 1)), mode=mode)
    bias = [g.learnt(4) for _ in range(g.pick(0, 1))]
    if g.pick(True, False):
        weight, length = g.learnt(4, channels // groups, 3), length + 2 * own - 2
        name = g.node("Conv", name, weight, *bias, group=groups, pads=[own] * 2)
    else:
        weight, length = g.learnt(channels, 4 // groups, 5), length + 4 - 2 * own
        name = g.node("ConvTranspose", name, weight, *bias, group=groups, pads=[own] * 2)
    for _ in range(g.pick(0, 1, 2)):
        if g.pick(True, False):
            variance = g.floats(g.rng.uniform(0.5, 2, 4))
            name = g.node("BatchNormalization", name, *(g.learnt(4) for _ in "sbm"), variance)
        else:
            operands = name, g.learnt(*g.pick((4, 1), (1, 4, 1), ()))
            name = g.node(g.pick("Add", "Sub", "Mul"), *g.pick(operands, operands[::-1]))
    return name, (batch, 4, length)


@step
def normalized(g, x):
    if x.shape[-1] not in (4, 6):
        return None
    axes = [g.pick(-1, -1, len(x.shape) - 1, 0)]
    centred = g.pick(x, g.node("Sub", x, g.with_axes("ReduceMean", x, axes, 18)))
    variance = g.with_axes("ReduceMean", g.node("Pow", centred, g.floats(2)), axes, 18)
    name = g.node("Div", centred, g.node("Sqrt", g.node("Add", variance, g.floats(0.5))))
    name = g.node("Mul", name, g.learnt(x.shape[-1]))
    return g.pick(name, g.node("Add", name, g.learnt(x.shape[-1]))), x.shape


@step
def activated(g, x):
    if g.pick(True, False):
        return g.node("Mul", x, g.node("HardSigmoid", x, alpha=g.pick(1 / 6, 0.2))), x.shape
    gate = g.node(
        "Add", g.node("Erf", g.node("Div", x, g.floats(g.pick(2**0.5, 1.5)))), g.floats(1)
    )
    return g.node("Mul", g.node("Mul", x, gate), g.floats(0.5)), x.shape


@step
def branched(g, x):
    if g.depth > 1:
        return None
    size, limit = g.size(g.pick(*x.shape)), g.const([g.pick(0, 1, 2)])
    condition = g.pick(g.node(g.pick("Equal", "Greater"), size, limit), g.const(g.pick(0, 1), bool))
    return g.node("If", condition, then_branch=g.subgraph(x), else_branch=g.subgraph(x)), x.shape


@step
def looped(g, x):
    if g.depth > 1:
        return None
    turn, going, carried = (f"v{next(g.numbers)}" for _ in range(3))
    inputs = [
        helper.make_tensor_value_info(turn, TensorProto.INT64, []),
        helper.make_tensor_value_info(going, TensorProto.BOOL, []),
        helper.make_tensor_value_info(carried, FLOAT, None),
    ]
    body = g.subgraph(Val(carried, x.shape), inputs, [(going, TensorProto.BOOL)])
    return g.node("Loop", g.const(g.pick(0, 1, 2)), g.const(True, bool), x, body=body), x.shape


def random_graph(seed):
    rng = np.random.default_rng(seed)
    inputs = [Val("x", (N, 4, M)), Val("y", (M, 6))]
    maker = Maker(rng, int(rng.choice([11, 13, 17, 20, 23])), inputs, itertools.count())
    maker.grow(10)
    names = dict.fromkeys([maker.values[-1].name, maker.pick(*maker.values).name])
    outputs = [helper.make_tensor_value_info(name, FLOAT, None) for name in names]
    declared = [
        helper.make_tensor_value_info("x", FLOAT, ["n", 4, "m"]),
        helper.make_tensor_value_info("y", FLOAT, ["m", 6]),
    ]
    graph = helper.make_graph(maker.nodes, "random", declared, outputs, maker.weights)
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", maker.opset)], ir_version=10
    )


def feeds_at(n, m):
    rng = np.random.default_rng(0)
    return {"x": rng.standard_normal((n, 4, m), "f"), "y": rng.standard_normal((m, 6), "f")}
