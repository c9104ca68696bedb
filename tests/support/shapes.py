"""Judging inferred types against values that were really computed."""

import numpy as np
import onnx

import netglass as ng
from tests.support.models import session


def as_array(value):
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return value if value is None or isinstance(value, list | dict) else np.asarray(value)


class Judge:
    """Holds types against values. Each fresh symbol must keep the size that it first has."""

    def __init__(self, **sizes):
        self.sizes = sizes

    def size(self, dim, actual):
        if isinstance(dim, int):
            return dim
        if dim in self.sizes or dim.isidentifier():
            return self.sizes.setdefault(dim, actual)
        try:
            return eval(dim, {}, dict(self.sizes))
        except NameError:
            return actual

    def holds(self, inferred, value):
        if inferred is None or value is None:
            return True
        if isinstance(inferred, ng.OptionalType):
            return self.holds(inferred.element, value)
        if isinstance(inferred, ng.SequenceType):
            items = value if isinstance(value, list) else None
            return items is not None and all(
                Judge(**self.sizes).holds(inferred.element, as_array(item)) for item in items
            )
        if isinstance(inferred, ng.MapType):
            return isinstance(value, dict)
        if not isinstance(value, np.ndarray) or inferred.dtype not in (0, ng.DType.of(value.dtype)):
            return False
        return inferred.shape is None or (
            len(inferred.shape) == value.ndim
            and all(
                self.size(*pair) == pair[1]
                for pair in zip(inferred.shape, value.shape, strict=True)
            )
        )


def all_values(proto, inputs):
    """Every node's outputs, as onnxruntime computes them."""
    exposed = onnx.ModelProto.FromString(proto.SerializeToString())
    names = [name for node in proto.graph.node for name in node.output if name]
    del exposed.graph.output[:], exposed.graph.value_info[:]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return dict(
        zip(
            names,
            session(exposed.SerializeToString(), optimise=False).run(names, inputs),
            strict=True,
        )
    )
