"""Every message and field of onnx-ml.proto. A test holds this table against onnx's own."""

from __future__ import annotations

from netglass.formats.onnx.adapters import (
    AttributeMessage,
    BodyMessage,
    ShapedMessage,
    TensorMessage,
    TypeMessage,
)
from netglass.formats.onnx.schema import Entries, FieldDef, Mapped, Message
from netglass.model import devices
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Function, Graph, Node, Opset, QuantizationAnnotation, ValueInfo
from netglass.model.model import Model, TrainingInfo
from netglass.model.tensor import Segment, SparseTensor, Tensor
from netglass.wire.scalars import BYTES, DOUBLE, FLOAT, INT32, INT64, STRING, UINT64

ENTRY = Entries("StringStringEntryProto", FieldDef(1, "key", STRING), FieldDef(2, "value", STRING))


def _metadata(number: int) -> FieldDef:
    return FieldDef(number, "metadata_props", ENTRY, "metadata", repeated=True)


OPSET = Mapped(
    "OperatorSetIdProto",
    Opset,
    FieldDef(1, "domain", STRING, always=True),
    FieldDef(2, "version", INT64),
)

_LOCATIONS = {0: "DEFAULT", 1: "EXTERNAL"}
TENSOR = TensorMessage(
    "TensorProto",
    Tensor,
    FieldDef(1, "dims", INT64, "shape", repeated=True),
    FieldDef(2, "data_type", INT32, "dtype", convert=DType),
    FieldDef(
        3,
        "segment",
        Mapped(
            "TensorProto.Segment", Segment, FieldDef(1, "begin", INT64), FieldDef(2, "end", INT64)
        ),
    ),
    FieldDef(4, "float_data", FLOAT, "typed_data", repeated=True, packed=True, lazy=True),
    FieldDef(5, "int32_data", INT32, "typed_data", repeated=True, packed=True, lazy=True),
    FieldDef(6, "string_data", BYTES, "typed_data", repeated=True),
    FieldDef(7, "int64_data", INT64, "typed_data", repeated=True, packed=True, lazy=True),
    FieldDef(8, "name", STRING),
    FieldDef(9, "raw_data", BYTES, lazy=True),
    FieldDef(10, "double_data", DOUBLE, "typed_data", repeated=True, packed=True, lazy=True),
    FieldDef(11, "uint64_data", UINT64, "typed_data", repeated=True, packed=True, lazy=True),
    FieldDef(12, "doc_string", STRING),
    FieldDef(13, "external_data", ENTRY, repeated=True),
    FieldDef(14, "data_location", INT32, "is_external", enum=_LOCATIONS, convert=bool),
    _metadata(16),
)
IS_EXTERNAL = TENSOR["data_location"].tag_bytes + b"\x01"
"""The whole field that says so."""

SPARSE_TENSOR = ShapedMessage(
    "SparseTensorProto",
    SparseTensor,
    FieldDef(1, "values", TENSOR),
    FieldDef(2, "indices", TENSOR),
    FieldDef(3, "dims", INT64, "shape", repeated=True),
)

DIMENSION = Message(
    "TensorShapeProto.Dimension",
    FieldDef(1, "dim_value", INT64, oneof=True),
    FieldDef(2, "dim_param", STRING, oneof=True),
    FieldDef(3, "denotation", STRING),
)
SHAPE = Message("TensorShapeProto", FieldDef(1, "dim", DIMENSION, repeated=True))
_TENSOR_TYPE_FIELDS = FieldDef(1, "elem_type", INT32), FieldDef(2, "shape", SHAPE)

TYPE = TypeMessage("TypeProto")
TENSOR_TYPE = Message("TypeProto.Tensor", *_TENSOR_TYPE_FIELDS)
_SPARSE_TYPE = Message("TypeProto.SparseTensor", *_TENSOR_TYPE_FIELDS)
_SEQUENCE_TYPE = Message("TypeProto.Sequence", FieldDef(1, "elem_type", TYPE))
_OPTIONAL_TYPE = Message("TypeProto.Optional", FieldDef(1, "elem_type", TYPE))
_MAP_TYPE = Message(
    "TypeProto.Map", FieldDef(1, "key_type", INT32), FieldDef(2, "value_type", TYPE)
)
_OPAQUE_TYPE = Message(
    "TypeProto.Opaque", FieldDef(1, "domain", STRING), FieldDef(2, "name", STRING)
)
TYPE.define(
    FieldDef(1, "tensor_type", TENSOR_TYPE, oneof=True),
    FieldDef(4, "sequence_type", _SEQUENCE_TYPE, oneof=True),
    FieldDef(5, "map_type", _MAP_TYPE, oneof=True),
    FieldDef(6, "denotation", STRING),
    FieldDef(7, "opaque_type", _OPAQUE_TYPE, oneof=True),
    FieldDef(8, "sparse_tensor_type", _SPARSE_TYPE, oneof=True),
    FieldDef(9, "optional_type", _OPTIONAL_TYPE, oneof=True),
)

VALUE_INFO = Mapped(
    "ValueInfoProto",
    ValueInfo,
    FieldDef(1, "name", STRING),
    FieldDef(2, "type", TYPE),
    FieldDef(3, "doc_string", STRING),
    _metadata(4),
)

GRAPH = BodyMessage("GraphProto", Graph)
GRAPH.nests = "subgraphs"

_ATTRIBUTE_TYPES = {kind.value: kind.name for kind in AttributeType}
ATTRIBUTE = AttributeMessage(
    "AttributeProto",
    Attribute,
    FieldDef(1, "name", STRING),
    FieldDef(2, "f", FLOAT, "value"),
    FieldDef(3, "i", INT64, "value"),
    FieldDef(4, "s", BYTES, "value"),
    FieldDef(5, "t", TENSOR, "value"),
    FieldDef(6, "g", GRAPH, "value"),
    FieldDef(7, "floats", FLOAT, "value", repeated=True),
    FieldDef(8, "ints", INT64, "value", repeated=True),
    FieldDef(9, "strings", BYTES, "value", repeated=True),
    FieldDef(10, "tensors", TENSOR, "value", repeated=True),
    FieldDef(11, "graphs", GRAPH, "value", repeated=True),
    FieldDef(13, "doc_string", STRING),
    FieldDef(14, "tp", TYPE, "value"),
    FieldDef(15, "type_protos", TYPE, "value", repeated=True),
    FieldDef(20, "type", INT32, enum=_ATTRIBUTE_TYPES, convert=AttributeType),
    FieldDef(21, "ref_attr_name", STRING, "reference"),
    FieldDef(22, "sparse_tensor", SPARSE_TENSOR, "value"),
    FieldDef(23, "sparse_tensors", SPARSE_TENSOR, "value", repeated=True),
)

_SIMPLE_SHARDING = Mapped(
    "SimpleShardedDimProto",
    devices.SimpleSharding,
    FieldDef(1, "dim_value", INT64, oneof=True),
    FieldDef(2, "dim_param", STRING, oneof=True),
    FieldDef(3, "num_shards", INT64),
)
_SHARDED_DIM = Mapped(
    "ShardedDimProto",
    devices.ShardedDim,
    FieldDef(1, "axis", INT64, always=True),
    FieldDef(2, "simple_sharding", _SIMPLE_SHARDING, "shardings", repeated=True),
)
_DEVICE_GROUP = Mapped(
    "IntIntListEntryProto",
    devices.DeviceGroup,
    FieldDef(1, "key", INT64, always=True),
    FieldDef(2, "value", INT64, "devices", repeated=True),
)
_SHARDING_SPEC = Mapped(
    "ShardingSpecProto",
    devices.ShardingSpec,
    FieldDef(1, "tensor_name", STRING),
    FieldDef(2, "device", INT64, "devices", repeated=True),
    FieldDef(3, "index_to_device_group_map", _DEVICE_GROUP, "device_groups", repeated=True),
    FieldDef(4, "sharded_dim", _SHARDED_DIM, "sharded_dims", repeated=True),
)
_NODE_DEVICES = Mapped(
    "NodeDeviceConfigurationProto",
    devices.NodeDeviceConfiguration,
    FieldDef(1, "configuration_id", STRING),
    FieldDef(2, "sharding_spec", _SHARDING_SPEC, "sharding_specs", repeated=True),
    FieldDef(3, "pipeline_stage", INT32),
)
_DEVICES = Mapped(
    "DeviceConfigurationProto",
    devices.DeviceConfiguration,
    FieldDef(1, "name", STRING),
    FieldDef(2, "num_devices", INT32),
    FieldDef(3, "device", STRING, "devices", repeated=True),
)

NODE = Mapped(
    "NodeProto",
    Node,
    FieldDef(1, "input", STRING, "inputs", repeated=True),
    FieldDef(2, "output", STRING, "outputs", repeated=True),
    FieldDef(3, "name", STRING),
    FieldDef(4, "op_type", STRING),
    FieldDef(5, "attribute", ATTRIBUTE, "attributes", repeated=True),
    FieldDef(6, "doc_string", STRING),
    FieldDef(7, "domain", STRING),
    FieldDef(8, "overload", STRING),
    _metadata(9),
    FieldDef(10, "device_configurations", _NODE_DEVICES, repeated=True),
)

_ANNOTATION = Mapped(
    "TensorAnnotation",
    QuantizationAnnotation,
    FieldDef(1, "tensor_name", STRING),
    FieldDef(2, "quant_parameter_tensor_names", ENTRY, "parameters", repeated=True),
)

GRAPH.define(
    FieldDef(1, "node", NODE, "nodes", repeated=True),
    FieldDef(2, "name", STRING),
    FieldDef(5, "initializer", TENSOR, "initializers", repeated=True),
    FieldDef(10, "doc_string", STRING),
    FieldDef(11, "input", VALUE_INFO, "inputs", repeated=True),
    FieldDef(12, "output", VALUE_INFO, "outputs", repeated=True),
    FieldDef(13, "value_info", VALUE_INFO, repeated=True),
    FieldDef(14, "quantization_annotation", _ANNOTATION, "quantization_annotations", repeated=True),
    FieldDef(15, "sparse_initializer", SPARSE_TENSOR, "sparse_initializers", repeated=True),
    _metadata(16),
)

FUNCTION = BodyMessage(
    "FunctionProto",
    Function,
    FieldDef(1, "name", STRING),
    FieldDef(4, "input", STRING, "inputs", repeated=True),
    FieldDef(5, "output", STRING, "outputs", repeated=True),
    FieldDef(6, "attribute", STRING, "attribute_names", repeated=True),
    FieldDef(7, "node", NODE, "nodes", repeated=True),
    FieldDef(8, "doc_string", STRING),
    FieldDef(9, "opset_import", OPSET, "opsets", repeated=True),
    FieldDef(10, "domain", STRING),
    FieldDef(11, "attribute_proto", ATTRIBUTE, "attribute_defaults", repeated=True),
    FieldDef(12, "value_info", VALUE_INFO, repeated=True),
    FieldDef(13, "overload", STRING),
    _metadata(14),
)

_TRAINING_INFO = Mapped(
    "TrainingInfoProto",
    TrainingInfo,
    FieldDef(1, "initialization", GRAPH),
    FieldDef(2, "algorithm", GRAPH),
    FieldDef(3, "initialization_binding", ENTRY, repeated=True),
    FieldDef(4, "update_binding", ENTRY, repeated=True),
)

MODEL = Mapped(
    "ModelProto",
    Model,
    FieldDef(1, "ir_version", INT64),
    FieldDef(2, "producer_name", STRING),
    FieldDef(3, "producer_version", STRING),
    FieldDef(4, "domain", STRING),
    FieldDef(5, "model_version", INT64),
    FieldDef(6, "doc_string", STRING),
    FieldDef(7, "graph", GRAPH),
    FieldDef(8, "opset_import", OPSET, "opsets", repeated=True),
    _metadata(14),
    FieldDef(20, "training_info", _TRAINING_INFO, repeated=True),
    FieldDef(25, "functions", FUNCTION, repeated=True),
    FieldDef(26, "configuration", _DEVICES, "device_configurations", repeated=True),
)
