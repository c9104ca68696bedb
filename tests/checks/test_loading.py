"""Faults that come from what onnxruntime does to a model as it loads it."""

import numpy as np
import pytest

import netglass as ng
from tests.support.checking import findings, parse


def errors(model, **options):
    return [(f.code, f.value) for f in findings(model, **options) if f.severity == "error"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("if-untaken-branch", ("shape-mismatch", "")),
        ("function-fewer-outputs", ("function-call", "")),
        ("loop-counter-without-shape", ("loop-input-undeclared", "i")),
        ("external-extra-key", ("external-data-key", "w")),
        ("stale-shape-concat", ("stale-shape", "a")),
    ],
)
def test_a_model_that_never_runs_gets_an_error(name, expected, shared, oracles):
    path = shared / f"faults/check/{name}.onnx"

    assert oracles.runtime(path)
    assert errors(path)[0] == expected


@pytest.mark.parametrize("rows", [1, 4])
@pytest.mark.parametrize(
    "body",
    [
        "s = Shape (a) y = Reshape (x, s)",
        "b = Exp (a) s = Shape (b) y = Reshape (x, s)",
        "y = Add (a, x)",
        "t = Transpose (a) y = MatMul (t, x)",
    ],
)
def test_a_stale_shape_is_an_error_at_the_sizes_where_it_fails(body, rows, oracles):
    proto = parse(f"g (float[N, 3] x) => (float[?, 3] y) <float[1, 3] a> {{ a = Relu (x) {body} }}")

    fails = oracles.runtime(proto.SerializeToString(), {"x": np.ones((rows, 3), np.float32)})

    assert errors(proto, dims={"N": rows}) == ([("stale-shape", "a")] if fails else [])


@pytest.mark.parametrize("scales", ["s, z; s, z", "wide, zs; s, z", "s, z; wide, zs"])
@pytest.mark.parametrize("node", ["Conv (a, k)", "Sigmoid (a)", "Tanh (a)", "MatMul (a, a)"])
def test_a_per_channel_activation_warns_where_fusing_it_fails(node, scales, oracles):
    before, after = scales.split(";")
    proto = parse(f"""g (uint8[2, 2, 2, 2] x) => (uint8[2, 2, 2, 2] y)
        <float s = {{0.1}}, uint8 z = {{128}}, int8 kz = {{0}}, int8[2, 2, 1, 1] q = {{1, 2, 3, 4}},
         float[2] wide = {{0.2, 0.3}}, uint8[2] zs = {{128, 128}}>
        {{ a = DequantizeLinear (x, {before}) k = DequantizeLinear (q, s, kz)
           c = {node} y = QuantizeLinear (c, {after}) }}""")

    warns = any(each.code == "per-channel-activation" for each in findings(proto))

    assert warns == bool(oracles.runtime(proto.SerializeToString()))


def test_findings_say_where_they_are_as_data():
    proto = parse("g (float[2] x) => (float[2] y) { h = Neg (x) y = Nope (h) }")

    [finding] = ng.check(ng.load(proto))

    assert finding.address[:2] == ("node", 1)
    assert str(finding.address) == finding.where


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("y = Neg (x)", ()),
        ("a = NonZero (x) b = Cast <to = 1> (a) y = Neg (b)", ("2 nodes",)),
        ("a = mine.Op (x) y = Neg (a)", ("2 nodes",)),
    ],
)
def test_the_verdict_counts_the_nodes_that_it_could_not_follow(body, count):
    proto = parse(f"g (float[n] x) => (float[] y) {{ {body} }}", imports='"mine" : 1')

    caveats = ng.check(ng.load(proto)).caveats

    assert tuple(each.rpartition(" at ")[2] for each in caveats) == count
