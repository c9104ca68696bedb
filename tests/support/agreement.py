"""Holds our reading of a model against the onnx package's, field by field."""

import numpy as np
import onnx
from onnx import numpy_helper

import netglass as ng

_NAMES = "f i s t g floats ints strings tensors graphs sparse_tensor sparse_tensors tp type_protos"
_VALUE_FIELDS = dict(enumerate(_NAMES.split(), start=1))


def entries(protos):
    return {entry.key: entry.value for entry in protos}


def assert_same_array(ours, theirs):
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    if ours.dtype == object:
        assert ours.tolist() == theirs.tolist()
    elif ng.DType.of(ours.dtype).bits < 8:
        assert ours.astype(np.float32).tobytes() == theirs.astype(np.float32).tobytes()
    else:
        assert ours.tobytes() == theirs.tobytes()


class Agreement:
    """With `values=False`, tensors need not be sound: only their headers are compared."""

    def __init__(self, *, values=True):
        self.values = values

    def each(self, check, ours, theirs):
        for pair in zip(ours, theirs, strict=True):
            check(*pair)

    def optional(self, check, ours, parent, field):
        assert (ours is not None) == parent.HasField(field)
        if ours is not None:
            check(ours, getattr(parent, field))

    def same(self, ours, theirs, names):
        """`names` holds `name`, or `ours=theirs` where they differ."""
        for name in names.split():
            our_name, _, their_name = name.partition("=")
            found, expected = getattr(ours, our_name), getattr(theirs, their_name or our_name)
            if isinstance(found, dict):
                assert list(found.items()) == list(entries(expected).items())
            elif isinstance(found, list | tuple):
                assert list(found) == list(expected)
            else:
                assert found == expected

    def model(self, ours, theirs):
        self.same(ours, theirs, "ir_version producer_name producer_version domain model_version")
        self.same(ours, theirs, "doc_string metadata=metadata_props")
        self.each(self.opset, ours.opsets, theirs.opset_import)
        self.optional(self.graph, ours.graph, theirs, "graph")
        self.each(self.function, ours.functions, theirs.functions)
        self.each(self.training, ours.training_info, theirs.training_info)
        for pair in zip(ours.device_configurations, theirs.configuration, strict=True):
            self.same(*pair, "name num_devices devices=device")

    def opset(self, ours, theirs):
        self.same(ours, theirs, "domain version")

    def training(self, ours, theirs):
        self.same(ours, theirs, "initialization_binding update_binding")
        self.optional(self.graph, ours.initialization, theirs, "initialization")
        self.optional(self.graph, ours.algorithm, theirs, "algorithm")

    def function(self, ours, theirs):
        self.same(ours, theirs, "name domain overload doc_string metadata=metadata_props")
        self.same(ours, theirs, "inputs=input outputs=output attribute_names=attribute")
        self.each(self.attribute, ours.attribute_defaults, theirs.attribute_proto)
        self.each(self.node, ours.nodes, theirs.node)
        self.each(self.opset, ours.opsets, theirs.opset_import)
        self.each(self.value_info, ours.value_info, theirs.value_info)

    def graph(self, ours, theirs):
        self.same(ours, theirs, "name doc_string metadata=metadata_props")
        self.each(self.node, ours.nodes, theirs.node)
        self.each(self.value_info, ours.inputs, theirs.input)
        self.each(self.value_info, ours.outputs, theirs.output)
        self.each(self.value_info, ours.value_info, theirs.value_info)
        self.each(self.tensor, ours.initializers, theirs.initializer)
        self.each(self.sparse, ours.sparse_initializers, theirs.sparse_initializer)
        for pair in zip(ours.quantization_annotations, theirs.quantization_annotation, strict=True):
            self.same(*pair, "tensor_name parameters=quant_parameter_tensor_names")

    def node(self, ours, theirs):
        self.same(ours, theirs, "name op_type domain overload doc_string metadata=metadata_props")
        self.same(ours, theirs, "inputs=input outputs=output")
        self.each(self.attribute, ours.attributes, theirs.attribute)
        self.each(self.node_devices, ours.device_configurations, theirs.device_configurations)

    def node_devices(self, ours, theirs):
        assert ours.configuration_id == theirs.configuration_id
        assert (ours.pipeline_stage or 0) == theirs.pipeline_stage
        for spec, proto in zip(ours.sharding_specs, theirs.sharding_spec, strict=True):
            self.same(spec, proto, "tensor_name devices=device")
            for pair in zip(spec.device_groups, proto.index_to_device_group_map, strict=True):
                self.same(*pair, "key devices=value")
            for dim, their_dim in zip(spec.sharded_dims, proto.sharded_dim, strict=True):
                assert dim.axis == their_dim.axis
                assert [
                    (each.dim_value or 0, each.dim_param or "", each.num_shards)
                    for each in dim.shardings
                ] == [(e.dim_value, e.dim_param, e.num_shards) for e in their_dim.simple_sharding]

    def attribute(self, ours, theirs):
        self.same(ours, theirs, "name doc_string reference=ref_attr_name")
        assert ours.type == theirs.type or not theirs.type
        if ours.value is None:
            present = [field.name for field, _ in theirs.ListFields()]
            assert _VALUE_FIELDS.get(ours.type) not in present
            return
        expected = getattr(theirs, _VALUE_FIELDS[ours.type])
        check = {
            onnx.AttributeProto.TENSOR: self.tensor,
            onnx.AttributeProto.GRAPH: self.graph,
            onnx.AttributeProto.SPARSE_TENSOR: self.sparse,
            onnx.AttributeProto.TYPE_PROTO: self.type,
        }.get(ours.type.item, self.scalar)
        self.each(check, ours.items, expected if ours.type.is_list else [expected])

    def scalar(self, ours, theirs):
        assert repr(ours) == repr(theirs)

    def value_info(self, ours, theirs):
        self.same(ours, theirs, "name doc_string metadata=metadata_props")
        self.optional(self.type, ours.type, theirs, "type")

    def type(self, ours, theirs):
        assert ours.denotation == theirs.denotation
        kind = theirs.WhichOneof("value")
        inner = kind and getattr(theirs, kind)
        classes = {
            None: ng.Type,
            "tensor_type": ng.TensorType,
            "sparse_tensor_type": ng.SparseTensorType,
            "sequence_type": ng.SequenceType,
            "optional_type": ng.OptionalType,
            "map_type": ng.MapType,
            "opaque_type": ng.OpaqueType,
        }
        assert type(ours) is classes[kind]
        if isinstance(ours, ng.TensorType):
            assert ours.dtype == inner.elem_type
            self.optional(self.shape, ours.shape, inner, "shape")
            denotations = [dim.denotation for dim in inner.shape.dim]
            assert list(ours.dim_denotations) == (denotations if any(denotations) else [])
        elif kind in ("sequence_type", "optional_type"):
            self.optional(self.type, ours.element, inner, "elem_type")
        elif kind == "map_type":
            assert ours.key == inner.key_type
            self.optional(self.type, ours.value, inner, "value_type")
        elif kind == "opaque_type":
            self.same(ours, inner, "domain name")

    def shape(self, ours, theirs):
        fields = [(dim, dim.WhichOneof("value")) for dim in theirs.dim]
        assert list(ours) == [field and getattr(dim, field) for dim, field in fields]

    def tensor(self, ours, theirs):
        self.same(ours, theirs, "name doc_string dtype=data_type shape=dims")
        self.same(ours, theirs, "metadata=metadata_props external_data is_external=data_location")
        self.optional(lambda *pair: self.same(*pair, "begin end"), ours.segment, theirs, "segment")
        if self.values:
            assert_same_array(ours.numpy(), numpy_helper.to_array(theirs))
        else:
            self.optional(self.raw, ours.raw_data, theirs, "raw_data")

    def raw(self, ours, theirs):
        assert ours == theirs

    def sparse(self, ours, theirs):
        self.same(ours, theirs, "shape=dims")
        self.optional(self.tensor, ours.values, theirs, "values")
        self.optional(self.tensor, ours.indices, theirs, "indices")
