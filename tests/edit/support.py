"""Models written in ONNX's syntax, edited by netglass, and judged by onnx and onnxruntime."""

import numpy as np
import onnx
from onnx import helper

import netglass as ng
from tests.support.models import session

NESTED = """
main (float[n,4] x, bool flag) => (float[n,4] y)
<float[4] w = {1, 2, 3, 4}, float[4] bias = {5, 6, 7, 8}, int64 turns = {3}>
{
    [scale] scaled = Mul(x, w)
    [act] active = LeakyRelu <alpha = 0.1> (scaled)
    [choice] chosen = If(flag) <
        then_branch = yes () => (float[n,4] a) { [neg] t = Neg(active) a = local.Twice(t) },
        else_branch = no () => (float[n,4] b) { [abs] t = Abs(active) b = Add(t, bias) }
    >
    [repeat] y = Loop(turns, "", chosen) <
        body = turn (int64 i, bool go, float[n,4] acc) => (bool again, float[n,4] next) {
            again = Identity(go)
            [grow] sum = Add(acc, scaled)
            [squash] next = Tanh(sum)
        }
    >
}
<domain: "local", opset_import: ["": 17]>
Twice (p) => (q) { [add] half = Add(p, p) [keep] q = Relu(half) }
"""


def parsed(text, *, opset=17, ir_version=8):
    header = f'<ir_version: {ir_version}, opset_import: ["": {opset}, "local": 1]>'
    return onnx.parser.parse_model(header + text)


def edited(proto, *edits, **options):
    """The edited model, once onnx's full check has passed it."""
    result = ng.edit.apply(ng.load(proto), edits, **options)
    proto = onnx.load_from_string(ng.to_bytes(result.model))
    onnx.checker.check_model(proto, full_check=True)
    return proto


def feeds_for(proto, seed=0, **sizes):
    rng, weights = np.random.default_rng(seed), {each.name for each in proto.graph.initializer}
    feeds = {}
    for value in (each for each in proto.graph.input if each.name not in weights):
        tensor = value.type.tensor_type
        shape = [dim.dim_value or sizes.get(dim.dim_param, 2) for dim in tensor.shape.dim]
        dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        values = np.full(shape, seed % 2) if dtype.kind == "b" else rng.standard_normal(shape)
        feeds[value.name] = np.asarray(values).astype(dtype)
    return feeds


def results(proto, feeds, **options):
    names = [value.name for value in proto.graph.output]
    return dict(
        zip(names, session(proto.SerializeToString(), **options).run(None, feeds), strict=True)
    )


def assert_same_results(before, after):
    """On both branches of an If. Inputs and outputs go by position, as names may have changed."""
    for seed in (0, 1):
        first, second = (
            results(each, feeds_for(each, seed), optimise=False) for each in (before, after)
        )
        for old, new in zip(first.values(), second.values(), strict=True):
            np.testing.assert_array_equal(new, old, strict=True)


def declared(values):
    """`float32[n,4]` by name."""
    model = ng.load(helper.make_model(helper.make_graph([], "g", values, [])))
    return {value.name: str(value.type) for value in model.graph.inputs}


def with_outputs(proto, names):
    copy = onnx.load_from_string(proto.SerializeToString())
    copy.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return copy
