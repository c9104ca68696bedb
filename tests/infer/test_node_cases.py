"""The onnx package's node tests, with their declared output shapes removed."""

import onnx
import pytest

import netglass as ng
from netglass.operators.catalog import find_operator
from netglass.operators.schemas import operator_names
from tests.support.shapes import Judge, as_array


def stripped(case, *, constant_inputs):
    proto = onnx.ModelProto.FromString(case.model.SerializeToString())
    for output in proto.graph.output:
        output.ClearField("type")
    given = zip(list(proto.graph.input), map(as_array, case.data_sets[0][0]), strict=False)
    for value, array in given if constant_inputs else ():
        if value.type.HasField("tensor_type") and array.size <= 64:
            proto.graph.input.remove(value)
            proto.graph.initializer.append(onnx.numpy_helper.from_array(array, value.name))
    return proto


def is_exact(types, values):
    """Whether every output is a tensor whose type and sizes are all stated."""
    return all(
        getattr(found, "shape", None) == getattr(value, "shape", "no") and found.dtype
        for found, value in zip(types, values, strict=True)
    )


def their_types(proto):
    inferred = onnx.shape_inference.infer_shapes(proto, data_prop=True)
    graph = ng.load(inferred).graph
    found = {value.name: value.type for value in graph.outputs + graph.value_info if value.type}
    return [found.get(output.name) for output in graph.outputs]


@pytest.mark.parametrize("constant_inputs", [False, True], ids=["as given", "small inputs fixed"])
def test_none_is_wrong_and_more_are_exact_than_with_onnx(node_cases, constant_inputs):
    wrong, ours, theirs = [], 0, 0
    for case in node_cases:
        proto = stripped(case, constant_inputs=constant_inputs)
        expected = list(map(as_array, case.data_sets[0][1]))
        inference = ng.infer(ng.load(proto))
        types = [inference.get(output.name) for output in proto.graph.output]
        judge = Judge()
        for value, array in zip(case.model.graph.input, case.data_sets[0][0], strict=False):
            judge.holds(inference[value.name], as_array(array))

        if inference.conflicts or not all(map(judge.holds, types, expected)):
            shapes = [getattr(each, "shape", None) for each in expected]
            wrong.append((case.name, list(map(str, types)), shapes, inference.conflicts[:1]))
        ours += is_exact(types, expected)
        theirs += is_exact(their_types(proto), expected)

    print(f"exact: {ours} against {theirs} of {len(node_cases)}")
    assert not wrong, "\n".join(map(str, wrong))
    assert ours >= theirs


@pytest.mark.parametrize(
    "domain", ["", "ai.onnx.ml", "ai.onnx.preview", "ai.onnx.preview.training"]
)
def test_every_operator_has_a_rule(domain):
    assert [name for name in operator_names(domain) if not find_operator(domain, name)] == []
