import onnx
from google.protobuf.descriptor import FieldDescriptor as Kind

import netglass as ng
from netglass.formats.onnx.messages import MODEL

SCALARS = {
    Kind.TYPE_INT32: "int32",
    Kind.TYPE_ENUM: "int32",
    Kind.TYPE_INT64: "int64",
    Kind.TYPE_UINT64: "uint64",
    Kind.TYPE_FLOAT: "float",
    Kind.TYPE_DOUBLE: "double",
    Kind.TYPE_STRING: "string",
    Kind.TYPE_BYTES: "bytes",
}


def their_row(field):
    kind = field.message_type.full_name[5:] if field.message_type else SCALARS[field.type]
    enum = field.enum_type and {value.number: value.name for value in field.enum_type.values}
    oneof = field.containing_oneof is not None
    return field.number, field.name, kind, field.is_repeated, field.is_packed, oneof, enum


def test_the_table_is_onnxs_own():
    pending, seen = [(MODEL, onnx.ModelProto.DESCRIPTOR)], set()
    while pending:
        message, descriptor = pending.pop()
        seen.add(message.name)

        assert [
            (f.number, f.name, f.kind.name, f.repeated, f.packed, f.oneof, f.enum)
            for f in message.fields
        ] == sorted(map(their_row, descriptor.fields))

        pending += [
            (field.message, descriptor.fields_by_name[field.name].message_type)
            for field in message.fields
            if field.message and field.message.name not in seen
        ]
    assert seen >= set(onnx.ModelProto.DESCRIPTOR.file.message_types_by_name)


def test_element_types_are_onnxs_own():
    assert [dtype.value for dtype in ng.DType] == onnx.TensorProto.DataType.values()
    for dtype in list(ng.DType)[1:]:
        assert dtype.numpy() == onnx.helper.tensor_dtype_to_np_dtype(dtype)
        assert dtype.typed_field == onnx.helper.tensor_dtype_to_field(dtype)
        assert ng.DType.of(dtype.numpy()) is ng.DType.of(str(dtype)) is dtype
