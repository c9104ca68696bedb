"""Random programs, exported as tracing would: with every size that they meet baked in.

One program is traced at several sizes at once, so the trace at one size says what an edit of the
trace at another should compute.
"""

import math

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tests.support.models import onnx_model, session, value


class UnfitError(Exception):
    """The step does not suit the value that it was given."""


class Program:
    """`arrays` holds each value at each size. A constant may differ from size to size."""

    def __init__(self, rng, shapes):
        self.rng = rng
        self.nodes = []
        self.constants = []
        self.arrays = {"x": [rng.standard_normal(shape).astype(np.float32) for shape in shapes]}
        self.results = ["x"]

    def shape(self, name):
        return self.arrays[name][0].shape

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def axis(self, name):
        if not self.shape(name):
            raise UnfitError
        return int(self.rng.integers(len(self.shape(name))))

    def baked(self, name, of_shape, dtype=np.int64):
        """A constant that was worked out from the shape of a value."""
        made = f"c{len(self.arrays)}"
        self.arrays[made] = [np.array(of_shape(list(a.shape)), dtype) for a in self.arrays[name]]
        self.constants.append(made)
        return made

    def fixed(self, values, dtype=np.int64):
        return self.baked("x", lambda _: values, dtype)

    def weight(self, *shape):
        return self.fixed(self.rng.standard_normal(shape), np.float32)

    def add(self, op_type, *inputs, outputs=1, **attributes):
        names = [f"v{len(self.arrays) + each}" for each in range(outputs)]
        node = helper.make_node(op_type, inputs, names, f"n{len(self.nodes)}", **attributes)
        runs = [self._run(node, size) for size in range(len(self.arrays["x"]))]
        self.arrays.update(zip(names, map(list, zip(*runs, strict=True)), strict=True))
        self.nodes.append(node)
        return names[0] if outputs == 1 else names

    def _run(self, node, size):
        feeds = {name: self.arrays[name][size] for name in node.input if name}
        inputs = [
            value(name, array.shape, helper.np_dtype_to_tensor_dtype(array.dtype))
            for name, array in feeds.items()
        ]
        model = onnx_model([node], inputs, [onnx.ValueInfoProto(name=n) for n in node.output])
        try:
            results = session(model.SerializeToString(), optimise=False).run(None, feeds)
        except Exception:
            raise UnfitError from None
        if any(not 0 < a.size < 50_000 or a.ndim > 6 or not np.isfinite(a).all() for a in results):
            raise UnfitError
        return results

    def grow(self, steps, count):
        for _ in range(count * 6):
            if len(self.results) > count:
                break
            sizes = len(self.nodes), len(self.constants)
            try:
                self.results.append(self.pick(*steps)(self, self.results[-1]))
            except (UnfitError, IndexError, ValueError):
                del self.nodes[sizes[0] :], self.constants[sizes[1] :]

    def traced(self):
        """The model at the first size."""
        weights = [numpy_helper.from_array(self.arrays[name][0], name) for name in self.constants]
        last = helper.make_node("Identity", [self.results[-1]], ["y"])
        ends = [value("x", self.shape("x"))], [value("y", self.shape(self.results[-1]))]
        return onnx_model([*self.nodes, last], *ends, weights)


def reshaped(p, x, of_shape):
    """With the target spelled out, or with a -1 in it."""
    rank = len(of_shape(list(p.shape(x))))
    gap = p.pick(None, int(p.rng.integers(rank)))
    target = p.baked(x, lambda s: [-1 if at == gap else n for at, n in enumerate(of_shape(s))])
    result = p.add("Reshape", x, target)
    if any(
        list(new.shape) != of_shape(list(old.shape))
        for old, new in zip(p.arrays[x], p.arrays[result], strict=True)
    ):
        raise UnfitError
    return result


def activation(p, x):
    return p.add(p.pick("Tanh", "Neg", "Sigmoid", "Softsign"), x)


def transpose(p, x):
    return p.add("Transpose", x, perm=p.rng.permutation(max(len(p.shape(x)), 1)).tolist())


def merge(p, x):
    a = p.axis(x)
    return reshaped(p, x, lambda s: [*s[:a], s[a] * s[a + 1], *s[a + 2 :]])


def split(p, x):
    a, order = p.axis(x), p.pick(1, -1)
    if p.shape(x)[a] == 2:  # Nothing tells that from adding an axis.
        raise UnfitError
    return reshaped(p, x, lambda s: [*s[:a], *[s[a] // 2, 2][::order], *s[a + 1 :]])


def add_axis(p, x):
    a = p.axis(x)
    if p.pick(True, False):
        return p.add("Unsqueeze", x, p.fixed([a]))
    return reshaped(p, x, lambda s: [*s[:a], 1, *s[a:]])


def drop_axis(p, x):
    return p.add("Squeeze", x, *p.pick([], [p.fixed([p.axis(x)])]))


def flatten(p, x):
    return p.add("Flatten", x, axis=p.axis(x))


def there_and_back(p, x):
    inner = p.add("Softmax", merge(p, x), axis=-1)
    return p.add("Reshape", inner, p.baked(x, list))


def computed_reshape(p, x):
    first = p.add("Shape", x, end=1)
    rest = p.baked(x, p.pick(lambda s: [math.prod(s[1:])], lambda s: [*s[1:], 1], lambda s: [-1]))
    return p.add("Reshape", x, p.add("Concat", first, rest, axis=0))


def along_axis(p, x):
    op_type, a = p.pick("Softmax", "LogSoftmax", "LpNormalization", "CumSum", "TopK"), p.axis(x)
    if op_type == "TopK":
        return p.add(op_type, x, p.fixed([1]), axis=a, outputs=2)[0]
    return p.add(op_type, x, p.fixed(a)) if op_type == "CumSum" else p.add(op_type, x, axis=a)


def reduction(p, x):
    return p.add(p.pick("ReduceMean", "ReduceMax"), x, axes=[p.axis(x)], keepdims=p.pick(0, 1))


def spread_mean(p, x):
    mean = p.add("ReduceMean", x, axes=(axes := [p.axis(x)]))
    if p.pick(True, False):
        spread = p.add("Expand", mean, p.baked(x, list))
    else:
        repeats = p.baked(x, lambda s: [n if at in axes else 1 for at, n in enumerate(s)])
        spread = p.add("Tile", mean, repeats)
    return p.pick(lambda: p.add("Sub", x, spread), lambda: spread)()


def zeros(p, x):
    if p.pick(True, False):
        return p.add("Max", x, p.add("ConstantOfShape", p.baked(x, list)))
    return p.add("Add", x, p.baked(x, np.ones, np.float32))


def bias(p, x):
    a = p.axis(x)
    return p.add("Add", x, p.weight(p.shape(x)[a], *[1] * (len(p.shape(x)) - a - 1)))


def positions(p, x):
    steps = p.add("Range", p.fixed(0), p.baked(x, lambda s: s[-1]), p.fixed(1))
    return p.add("Add", x, p.add("Cast", steps, to=onnx.TensorProto.FLOAT))


def skip(p, x):
    other = p.pick(*p.results)
    if p.pick(True, False):
        return p.add("Concat", x, other, axis=p.axis(x))
    return p.add(p.pick("Add", "Mul"), x, other)


def token(p, x):
    a, number = p.axis(x), p.rng.standard_normal()
    made = p.baked(x, lambda s: np.full([*s[:a], 1, *s[a + 1 :]], number), np.float32)
    return p.add("Concat", made, x, axis=a)


def dense(p, x):
    return p.add("MatMul", x, p.weight(p.shape(x)[-1], p.pick(1, 2, 4)))


def attention(p, x):
    *outer, rows, columns = range(len(p.shape(x)))
    scores = p.add("MatMul", x, p.add("Transpose", x, perm=[*outer, columns, rows]))
    return p.add("MatMul", p.add("Softmax", scores), x)


def convolution(p, x):
    kernel = p.weight(p.pick(1, 4), p.shape(x)[1], *[3] * (len(p.shape(x)) - 2))
    spatial = len(p.shape(x)) - 2
    return p.add("Conv", x, kernel, pads=[1] * 2 * spatial, strides=[p.pick(1, 2)] * spatial)


def upsample(p, x):
    size = p.pick(lambda n: 2 * n, lambda n: 6)
    return p.add("Resize", x, "", "", p.baked(x, lambda s: [*s[:2], *map(size, s[2:])]))


def top_down(p, x):
    small = p.add("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    return p.add("Add", x, p.add("Resize", small, "", "", p.baked(x, list)))


def cut(p, x):
    a = p.axis(x)
    ends = [lambda n: 0, lambda n: 1, lambda n: n // 2, lambda n: n - 1, lambda n: n]
    bounds = [p.baked(x, lambda s, end=end: [end(s[a])]) for end in (p.pick(*ends), p.pick(*ends))]
    return p.add("Slice", x, *bounds, p.fixed([a]))


def pick_one(p, x):
    a, index = p.axis(x), p.pick(lambda n: 0, lambda n: n - 1, lambda n: [n - 1, 0])
    return p.add("Gather", x, p.baked(x, lambda s: index(s[a])), axis=a)


def halves(p, x):
    a, parts = p.axis(x), p.pick(lambda n: [n // 2] * 2, lambda n: [1, n - 1])
    return p.pick(*p.add("Split", x, p.baked(x, lambda s: parts(s[a])), axis=a, outputs=2))


def pad(p, x):
    pads = [0] * 2 * len(p.shape(x))
    pads[p.axis(x)] = 1
    return p.add("Pad", x, p.fixed(pads))


def repeat(p, x):
    a = p.axis(x)
    return p.add("Tile", x, p.fixed([1 + (at == a) for at in range(len(p.shape(x)))]))


def einsum(p, x):
    letters = "abcdef"[: len(p.shape(x))]
    other = letters.replace(letters[p.axis(x)], "z")
    return p.add("Einsum", x, x, equation=f"{letters},{other}->{p.pick(letters, letters[::-1])}")


def with_count(p, x):
    size = p.add("Gather", p.add("Shape", x), p.fixed(p.axis(x)))
    count = p.add("Cast", p.pick(size, p.add("Size", x)), to=onnx.TensorProto.FLOAT)
    return p.add("Div", x, p.add(p.pick("Sqrt", "Identity", "Sigmoid"), count))


def by_rank(p, x):
    a = p.axis(x)
    return p.add("GatherElements", x, p.add("ArgMax", x, axis=a), axis=a)


def over_layout(p, x):
    op_type = p.pick("Trilu", "GlobalAveragePool", "MeanVarianceNormalization", "LRN", "Hardmax")
    return p.add(op_type, x, **({"size": 3} if op_type == "LRN" else {}))


def layer_norm(p, x):
    a = p.axis(x)
    return p.add("LayerNormalization", x, p.weight(*p.shape(x)[a:]), axis=a)


def recurrence(p, x):
    state = p.pick([], ["", "", p.baked(x, lambda s: np.ones([1, s[1], 2]), np.float32)])
    weights = p.weight(1, 6, p.shape(x)[2]), p.weight(1, 6, 2)
    return p.pick(*p.add("GRU", x, *weights, *state, hidden_size=2, outputs=2))


STEPS = [
    *(activation, transpose, merge, split, add_axis, drop_axis, flatten, there_and_back),
    *(computed_reshape, along_axis, reduction, spread_mean, zeros, bias, positions, skip, token),
    *(dense, attention, convolution, upsample, top_down, cut, pick_one, halves, pad, repeat),
    *(einsum, with_count, by_rank, over_layout, layer_norm, recurrence, transpose, merge, skip),
]


def random_program(rng, shapes):
    program = Program(rng, shapes)
    program.grow(STEPS, int(rng.integers(2, 7)))
    return program
