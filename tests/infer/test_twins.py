"""What is worked out for one node is taken for those like it, and for no other."""

import random

import pytest

import netglass as ng
from netglass.analysis.analysis import Analysis
from netglass.analysis.infer import engine
from tests.support.checking import findings, parse
from tests.support.networks import decoder


def nodes_at_fault(proto):
    return [(each.code, each.where) for each in findings(proto)]


@pytest.mark.parametrize("exporter", ["torchscript", "dynamo"])
@pytest.mark.parametrize("seed", range(3))
def test_sharing_changes_no_cost_and_no_finding(exporter, seed, monkeypatch):
    model, rng = decoder(4, exporter, wider=[2]), random.Random(seed)
    for node in rng.sample(model.graph.nodes, 3):
        node.inputs.reverse()
    if seed == 2:
        rng.shuffle(model.graph.nodes)

    def results():
        twins = Analysis(model).main.twins
        return ng.profile(model).to_dict(), ng.check(model).findings, len(set(twins))

    *shared, kinds = results()
    monkeypatch.setattr(engine.Frame, "_worked_out", without_memory(engine.Frame._worked_out))
    *separate, count = results()

    assert kinds < count == len(model.graph.nodes)
    assert shared == separate


def without_memory(work_out):
    def forgetful(frame, *arguments):
        result = work_out(frame, *arguments)
        frame._results.clear()
        return result

    return forgetful


def test_a_fault_is_found_in_each_twin_whatever_the_order():
    proto = parse("g (float[2] x) => (y) { y = Relu<a=1>(b) b = Relu<a=1>(x) }")

    at_fault = [where for code, where in nodes_at_fault(proto) if code == "unknown-attribute"]

    assert at_fault == ["graph.node[0]", "graph.node[1]"]


def test_a_factor_out_of_range_is_found_after_one_within_it():
    pools = "".join(
        f"{name} = MaxRoiPool<pooled_shape=[1,1], spatial_scale={scale}>(x, r) "
        for name, scale in (("a", "0.5"), ("b", "-0.5"))
    )
    inputs, output = "float[1,1,4,4] x, float[1,5] r", "float[1,1,1,1] y"
    proto = parse(f"g ({inputs}) => ({output}) {{ {pools} y = Add(a, b) }}")

    assert nodes_at_fault(proto) == [("attribute-value", "graph.node[1]")]


def test_layers_that_differ_in_an_epsilon_or_a_scale_are_twins_and_keep_their_values():
    layer = "k{0} = Constant<value_float={0}.0>() n{0} = LayerNormalization<epsilon=0.{0}>(x, w) "
    nodes = "".join((layer + "y{0} = Mul(n{0}, k{0}) ").format(n) for n in (1, 2))
    frame = Analysis(ng.load(parse(f"g (float[2,8] x, float[8] w) => (y1, y2) {{ {nodes} }}"))).main

    assert frame.twins == [0, 1, 2, 0, 1, 2]
    assert (frame.fact("k1").values, frame.fact("k2").values) == ((1.0,), (2.0,))


def test_a_declaration_fills_in_only_its_own_value():
    nodes = "u = custom.Op(x) a = Identity(u) b = Identity(u) y = Identity(b)"
    graph = f"g (float[2] x) => (y) <int32 a> {{ {nodes} }}"

    inference = ng.infer(ng.load(parse(graph, imports='"custom" : 1')))

    assert (inference["a"].dtype, inference["b"]) == (ng.DType.INT32, None)


def test_a_factor_counts_where_it_scales_sizes():
    factors = "float half = {0.5}, float twice = {2.0}"
    nodes = "s = Shape(x) f = Cast<to=1>(s) " + " ".join(
        f"{n}_data = Mul(x, {n}) {n}_f = Mul(f, {n}) {n}_s = Cast<to=7>({n}_f) "
        f"{n}_y = ConstantOfShape({n}_s)"
        for n in ("half", "twice")
    )

    inference = ng.infer(ng.load(parse(f"g (float[8] x) => (half_y) <{factors}> {{ {nodes} }}")))

    assert (inference["half_y"].shape, inference["twice_y"].shape) == ((4,), (16,))
