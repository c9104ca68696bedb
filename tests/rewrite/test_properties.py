"""Simplifying changes no result, on random graphs and on onnx's node tests made constant.

NETGLASS_SEEDS=3000 tries more graphs, and every node test.
"""

import contextlib
import os
import random

import numpy as np
import onnx
import pytest

import netglass as ng
from netglass.edit import Simplify, apply
from tests.rewrite.random_graphs import M, N, feeds_at, random_graph
from tests.support.models import session
from tests.support.scrambling import scramble

SEEDS = int(os.environ.get("NETGLASS_SEEDS", "80"))
SIZES = [(N, M), (2, 3), (1, 1), (1, 4), (0, 2), (3, 0), (0, 0), (0, 1), (1, 0)]


def results_or_none(runner, feeds):
    try:
        return runner.run(None, feeds)
    except Exception:  # onnxruntime's errors have no base class of their own.
        return None


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_random_graph_gives_the_same_results_at_every_size(seed):
    original = random_graph(seed).SerializeToString()

    simple = ng.to_bytes(apply(ng.load(original), [Simplify()]).model)

    before = session(original, optimise=False)
    expected = {sizes: results_or_none(before, feeds_at(*sizes)) for sizes in SIZES}
    after = session(simple, optimise=False) if any(expected.values()) else None
    for sizes in filter(expected.get, SIZES):
        for new, old in zip(after.run(None, feeds_at(*sizes)), expected[sizes], strict=True):
            noise = 1e-4 * np.abs(old).max(initial=1)
            np.testing.assert_allclose(new, old, atol=noise, strict=True, err_msg=str(sizes))
    assert len(simple) <= len(original)
    assert ng.to_bytes(apply(ng.load(simple), [Simplify()]).model) == simple


def with_constant_inputs(case):
    """None if an input is no plain tensor."""
    [(inputs, _), *_] = case.data_sets
    proto = onnx.ModelProto.FromString(case.model.SerializeToString())
    for value, given in zip(case.model.graph.input, inputs, strict=True):
        if not value.type.HasField("tensor_type"):
            return None
        is_proto = isinstance(given, onnx.TensorProto)
        tensor = proto.graph.initializer.add()
        tensor.CopyFrom(given if is_proto else onnx.numpy_helper.from_array(np.asarray(given)))
        tensor.name = value.name
    del proto.graph.input[:]
    proto.ir_version = max(proto.ir_version, 4)
    return proto


def test_node_tests_with_constant_inputs_fold_to_the_expected_values_or_stay(node_cases):
    wrong, folded = [], 0
    chosen = node_cases[:: 1 if "NETGLASS_SEEDS" in os.environ else 8]
    for case in chosen:
        if (proto := with_constant_inputs(case)) is None:
            continue
        graph = apply(ng.load(proto), [Simplify()]).model.graph
        constants = {n.outputs[0]: n.get("value") for n in graph.nodes if n.op == "Constant"}
        for output, expected in zip(graph.outputs, case.data_sets[0][1], strict=True):
            if (tensor := constants.get(output.name)) is not None:
                folded += 1
                wrong += [] if agrees(tensor.numpy(), expected, case) else [case.name]

    assert wrong == []
    assert folded > len(chosen) / 2


def agrees(found, expected, case):
    is_proto = isinstance(expected, onnx.TensorProto)
    expected = onnx.numpy_helper.to_array(expected) if is_proto else np.asarray(expected)
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        return False
    if expected.dtype.kind in "biuO":
        return np.array_equal(found, expected)
    wide = [each.astype(complex if each.dtype.kind == "c" else float) for each in (found, expected)]
    return np.allclose(*wide, rtol=case.rtol, atol=max(case.atol, 1e-7), equal_nan=True)


@pytest.mark.filterwarnings("ignore:left out")
@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_broken_graph_is_simplified_or_refused_with_a_message(seed):
    model, rng = ng.load(random_graph(seed)), random.Random(seed)
    for _ in range(8):
        scramble(model, rng)

    with contextlib.suppress(ng.NetglassError):
        result = apply(model, [Simplify()], force=True).model
        saved = ng.load(ng.to_bytes(result)).graph
        assert [each.name for each in saved.outputs] == [each.name for each in model.graph.outputs]
