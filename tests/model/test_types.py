import itertools

import numpy as np
import onnx
import pytest
from onnx import helper

import netglass as ng

FLOAT32 = ng.DType.FLOAT32
VECTOR = ng.TensorType(FLOAT32, (3,))
THEIR_VECTOR = helper.make_tensor_type_proto(1, [3])


@pytest.mark.parametrize(
    ("ours", "text", "theirs"),
    [
        (
            ng.TensorType(FLOAT32, ("batch", 3, None, 0)),
            "float32[batch,3,?,0]",
            helper.make_tensor_type_proto(1, ["batch", 3, None, 0]),
        ),
        (ng.TensorType(FLOAT32, (-1,)), "float32[?]", helper.make_tensor_type_proto(1, [-1])),
        (ng.TensorType(FLOAT32, ()), "float32[]", helper.make_tensor_type_proto(1, [])),
        (ng.TensorType(FLOAT32), "float32", helper.make_tensor_type_proto(1, None)),
        (
            ng.TensorType(FLOAT32, (1,), denotation="IMAGE", dim_denotations=("DATA_BATCH",)),
            "float32[1]",
            onnx.TypeProto(
                denotation="IMAGE",
                tensor_type=helper.make_tensor_type_proto(1, [1], ["DATA_BATCH"]).tensor_type,
            ),
        ),
        (
            ng.SequenceType(VECTOR),
            "sequence<float32[3]>",
            helper.make_sequence_type_proto(THEIR_VECTOR),
        ),
        (
            ng.OptionalType(VECTOR),
            "optional<float32[3]>",
            helper.make_optional_type_proto(THEIR_VECTOR),
        ),
        (
            ng.MapType(ng.DType.INT64, VECTOR),
            "map<int64,float32[3]>",
            helper.make_map_type_proto(7, THEIR_VECTOR),
        ),
        (
            ng.SparseTensorType(FLOAT32, (3,)),
            "sparse<float32[3]>",
            helper.make_sparse_tensor_type_proto(1, [3]),
        ),
        (
            ng.OpaqueType("org.example", "Thing"),
            "opaque<org.example.Thing>",
            onnx.TypeProto(opaque_type={"domain": "org.example", "name": "Thing"}),
        ),
    ],
)
def test_types_print_write_and_read_back(ours, text, theirs):
    data = ng.to_bytes(ng.Model(ng.Graph(inputs=[ng.ValueInfo("x", ours)])))

    assert str(ours) == text
    assert onnx.ModelProto.FromString(data).graph.input[0].type == theirs
    assert {ng.load(data).graph.inputs[0].type} == {ours}


def test_a_changed_type_is_written_anew():
    model = ng.load(ng.to_bytes(ng.Model(ng.Graph(inputs=[ng.ValueInfo("x", VECTOR)]))))
    [value] = model.graph.inputs

    value.type = value.type.with_shape(["n"])

    assert str(ng.load(ng.to_bytes(model)).graph.inputs[0].type) == "float32[n]"


def test_a_misspelt_element_type_gets_a_suggestion():
    with pytest.raises(ng.UsageError, match="bfloat16"):
        ng.DType.of("bflaot16")


def test_of_duplicate_imports_the_highest_counts():
    opsets = [ng.Opset("", 13), ng.Opset("ai.onnx", 17), ng.Opset("", 11)]

    assert ng.Model(opsets=opsets).opset_versions == {"": 17}


def test_a_type_holds_another_if_numpy_casts_its_extremes_without_loss():
    names = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64"

    def extremes(name):
        if name == "bool":
            return np.array([False, True])
        limits = np.finfo(name) if "float" in name else np.iinfo(name)
        return np.array([limits.min, limits.max, getattr(limits, "eps", 1)], name)

    for wide, narrow in itertools.product(names.split(), repeat=2):
        with np.errstate(all="ignore"):
            is_kept = extremes(narrow).astype(wide).tolist() == extremes(narrow).tolist()

        assert ng.DType.of(wide).holds(ng.DType.of(narrow)) == is_kept, (wide, narrow)
