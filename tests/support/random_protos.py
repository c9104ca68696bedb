"""Random ONNX messages, filled through protobuf's reflection so that no field is missed."""

import random
import struct
from functools import cache

import onnx
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.descriptor import FieldDescriptor as Kind

_TEXTS = ["", "x", "Relu", "/a/b.0/Conv", "é卷", "B" * 127, "n" * 128, "long" * 100, 'q"\\\n\0']
_INTEGERS = [0, 1, 2, 7, 66, 127, 128, 300, -1, 2**31 - 1, -(2**31)]
_FLOATS = [0.0, -0.0, 1.0, -2.5, 0.1, 1e-40, float("inf"), float("nan")]


def random_model(seed, cls=onnx.ModelProto):
    """Any field may be absent, at its default, or at odds with its neighbours."""
    rng = random.Random(seed)
    model = cls()
    _fill(model, rng, depth=0, density=rng.choice([0.25, 0.4, 0.6]))
    _fill(model.graph, rng, depth=1, density=0.6)
    model.graph.SetInParent()
    return model


def _fill(message, rng, depth, density):
    for field in message.DESCRIPTOR.fields:
        if rng.random() > density or (field.message_type and rng.random() < depth / 9):
            continue
        if field.is_repeated:
            for _ in range(rng.choice([1, 1, 2, 3])):
                if field.message_type:
                    _fill(getattr(message, field.name).add(), rng, depth + 1, density)
                else:
                    getattr(message, field.name).append(_scalar(field, rng))
        elif field.message_type:
            getattr(message, field.name).SetInParent()
            _fill(getattr(message, field.name), rng, depth + 1, density)
        else:
            setattr(message, field.name, _scalar(field, rng))


def _scalar(field, rng):
    match field.type:
        case Kind.TYPE_STRING:
            return rng.choice(_TEXTS)
        case Kind.TYPE_BYTES:
            return rng.randbytes(rng.choice([0, 1, 4, 130, 1500]))
        case Kind.TYPE_ENUM:
            return rng.choice(field.enum_type.values).number
        case Kind.TYPE_INT32:
            return rng.choice(_INTEGERS)
        case Kind.TYPE_INT64:
            return rng.choice([*_INTEGERS, 2**63 - 1, -(2**63)])
        case Kind.TYPE_UINT64:
            return rng.choice([0, 1, 300, 2**64 - 1])
    return rng.choice([*_FLOATS, struct.unpack("<f", struct.pack("<f", rng.random()))[0]])


@cache
def proto3_model_class():
    """ModelProto as onnx.proto3 defines it: numbers are packed, and defaults are never written."""
    file = descriptor_pb2.FileDescriptorProto()
    onnx.ModelProto.DESCRIPTOR.file.CopyToProto(file)
    file.syntax = "proto3"
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("onnx.ModelProto"))
