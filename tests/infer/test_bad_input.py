"""Numbers in a file, and a caller's sizes, that must not be trusted."""

import itertools

import numpy as np
import pytest
from onnx import TensorProto, helper

import netglass as ng
from netglass.analysis.infer import engine
from netglass.graph.scope import ScopeTree
from netglass.operators.call import NotKnownError
from tests.support.exports import model_with, node

HUGE = 2**50


def body_of(nodes, inputs, outputs):
    ports = (map(helper.make_empty_tensor_value_info, each.split()) for each in (inputs, outputs))
    return helper.make_graph(nodes, "body", *map(list, ports))


def negations(count):
    return [node("Neg", f"v{at}", f"v{at + 1}") for at in range(count)]


@pytest.mark.parametrize("count", [HUGE, 2, 0, -1])
def test_a_scan_of_more_inputs_than_it_has_is_a_conflict(count):
    scan = node("Scan", "x", "y", num_scan_inputs=count, body=body_of(negations(1), "v0", "v1"))

    [conflict] = ng.infer(model_with([scan], {"x": [3, 2]}, {"y": None})).conflicts

    assert f"num_scan_inputs is {count}" in conflict.message


def test_huge_pads_that_cancel_out_are_not_spelt_out():
    model = model_with([node("Pad", "k pads", "y")], {}, {}, k=[1, 2], pads=[HUGE, -HUGE])

    assert ng.infer(model)["y"].shape == (2,)


@pytest.mark.parametrize("op", ["Reshape", "Expand", "Tile", "Squeeze", "Unsqueeze", "ReduceSum"])
def test_a_huge_list_of_sizes_or_axes_gives_no_huge_rank(op):
    nodes = [node("Cast", "many", "sizes", to=TensorProto.INT64), node(op, "x sizes", "y")]

    shape = ng.infer(model_with(nodes, {"x": [2], "many": [HUGE]}, {}))["y"].shape

    assert len(shape or ()) <= 1


def test_a_large_subgraph_is_within_the_limit(monkeypatch):
    monkeypatch.setattr(engine, "MAX_INFERRED_NODES", 10)
    scan = node("Scan", "x", "y", num_scan_inputs=1, body=body_of(negations(300), "v0", "v300"))

    assert ng.infer(model_with([scan], {"x": [3, 2]}, {}))["y"].shape == (3, 2)


def test_entering_a_body_counts_toward_the_limit(monkeypatch):
    monkeypatch.setattr(engine, "MAX_INFERRED_NODES", 1000)
    counted = engine.Engine(ScopeTree(model_with([], {}, {})), trust_declared_shapes=True)
    for _ in range(100):
        counted.spend(0)

    with pytest.raises(ng.LimitError):
        counted.spend(100)


CALLS = {
    "infer": ng.infer,
    "profile": ng.profile,
    "check": ng.check,
    "draw": ng.draw,
    "diff": lambda model, **sizes: ng.diff(model, model, **sizes),
    "edit": lambda model, **sizes: ng.edit.apply(model, [ng.edit.Prune()], verify=True, **sizes),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"shapes": {"x": 32}}, "must be a list of sizes"),
        ({"shapes": {"x": "1x32"}}, "must be a list of sizes"),
        ({"shapes": [32]}, "shapes must be a mapping"),
        ({"dims": 32}, "dims must be a mapping"),
        ({"dims": {0: 32}}, "dims must be a mapping"),
    ],
)
def test_sizes_of_the_wrong_form_are_a_usage_error(call, sizes, message):
    model = model_with([node("Relu", "x", "y")], {"x": ["n"]}, {"y": ["n"]})

    with pytest.raises(ng.UsageError, match=message):
        CALLS[call](model, **sizes)


def test_a_shape_may_be_an_array():
    model = model_with([node("Relu", "x", "y")], {"x": ["n"]}, {})

    assert ng.infer(model, shapes={"x": np.array([32])})["y"].shape == (32,)


@pytest.mark.parametrize(
    ("opset", "call"),
    [
        (6, f"Add <axis = {HUGE}, broadcast = 1> (x, i)"),
        (17, f"GatherND <batch_dims = {HUGE}> (x, i)"),
    ],
)
def test_an_operator_has_no_more_lanes_than_its_inputs_have_axes(opset, call):
    text = f"""<ir_version: 8, opset_import: ["" : {opset}]>
        g (float[n, 2] x, int64[n, k] i) => (float[] y) {{ y = {call} }}"""
    frame = ng.infer(ng.load(text.encode())).frame

    with pytest.raises((StopIteration, NotKnownError)):
        next(itertools.islice(frame.operator_at(0).lanes(frame.call_at(0)), 4, None))


def test_a_count_of_elements_too_long_to_spell_is_unknown():
    shape = [letter * 150 for letter in "abc"]
    model = model_with([node("Neg", "x", "y")], {"x": shape}, {"y": None})

    assert "espdl-dynamic-shape" in {each.code for each in ng.check(model, target="esp32s3")}


@pytest.mark.parametrize("flag", [7, -9])
def test_any_number_but_0_transposes_an_operand_of_gemm(flag):
    gemm = node("Gemm", "a b", "y", transA=flag, transB=flag)
    model = model_with([gemm], {"a": [3, "n"], "b": [2, 3]}, {"y": ["n", 2]})

    assert ng.check(model).verdict == "ok"
