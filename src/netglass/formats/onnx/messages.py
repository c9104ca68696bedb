"""Every message and field of onnx-ml.proto. A test holds this table against onnx's own."""

from __future__ import annotations

from netglass.formats.onnx.adapters import (
    AttributeMessage,
    ShapedMessage,
    TensorMessage,
    TypeMessage,
)
from netglass.formats.onnx.schema import Entries, Field, Mapped, Message
from netglass.model import devices
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Function, Graph, Node, Opset, QuantizationAnnotation, ValueInfo
from netglass.model.model import Model, TrainingInfo
from netglass.model.tensor import Segment, SparseTensor, Tensor
from netglass.wire.scalars import BYTES, DOUBLE, FLOAT, INT32, INT64, STRING, UINT64

ENTRY = Entries("StringStringEntryProto", Field(1, "key", STRING), Field(2, "value", STRING))


def _metadata(number: int) -> Field:
    return Field(number, "metadata_props", ENTRY, "metadata", repeated=True)


OPSET = Mapped(
    "OperatorSetIdProto",
    Opset,
    Field(1, "domain", STRING, always=True),
    Field(2, "version", INT64),
)

_LOCATIONS = {0: "DEFAULT", 1: "EXTERNAL"}
TENSOR = TensorMessage(
    "TensorProto",
    Tensor,
    Field(1, "dims", INT64, "shape", repeated=True),
    Field(2, "data_type", INT32, "dtype", convert=DType),
    Field(
        3,
        "segment",
        Mapped("TensorProto.Segment", Segment, Field(1, "begin", INT64), Field(2, "end", INT64)),
    ),
    Field(4, "float_data", FLOAT, "typed_data", repeated=True, packed=True, lazy=True),
    Field(5, "int32_data", INT32, "typed_data", repeated=True, packed=True, lazy=True),
    Field(6, "string_data", BYTES, "typed_data", repeated=True),
    Field(7, "int64_data", INT64, "typed_data", repeated=True, packed=True, lazy=True),
    Field(8, "name", STRING),
    Field(9, "raw_data", BYTES, lazy=True),
    Field(10, "double_data", DOUBLE, "typed_data", repeated=True, packed=True, lazy=True),
    Field(11, "uint64_data", UINT64, "typed_data", repeated=True, packed=True, lazy=True),
    Field(12, "doc_string", STRING),
    Field(13, "external_data", ENTRY, repeated=True),
    Field(14, "data_location", INT32, "is_external", enum=_LOCATIONS, convert=bool),
    _metadata(16),
)

SPARSE_TENSOR = ShapedMessage(
    "SparseTensorProto",
    SparseTensor,
    Field(1, "values", TENSOR),
    Field(2, "indices", TENSOR),
    Field(3, "dims", INT64, "shape", repeated=True),
)

DIMENSION = Message(
    "TensorShapeProto.Dimension",
    Field(1, "dim_value", INT64, oneof=True),
    Field(2, "dim_param", STRING, oneof=True),
    Field(3, "denotation", STRING),
)
_SHAPE = Message("TensorShapeProto", Field(1, "dim", DIMENSION, repeated=True))
_TENSOR_TYPE_FIELDS = Field(1, "elem_type", INT32), Field(2, "shape", _SHAPE)

TYPE = TypeMessage("TypeProto")
_TENSOR_TYPE = Message("TypeProto.Tensor", *_TENSOR_TYPE_FIELDS)
_SPARSE_TYPE = Message("TypeProto.SparseTensor", *_TENSOR_TYPE_FIELDS)
_SEQUENCE_TYPE = Message("TypeProto.Sequence", Field(1, "elem_type", TYPE))
_OPTIONAL_TYPE = Message("TypeProto.Optional", Field(1, "elem_type", TYPE))
_MAP_TYPE = Message("TypeProto.Map", Field(1, "key_type", INT32), Field(2, "value_type", TYPE))
_OPAQUE_TYPE = Message("TypeProto.Opaque", Field(1, "domain", STRING), Field(2, "name", STRING))
TYPE.define(
    Field(1, "tensor_type", _TENSOR_TYPE, oneof=True),
    Field(4, "sequence_type", _SEQUENCE_TYPE, oneof=True),
    Field(5, "map_type", _MAP_TYPE, oneof=True),
    Field(6, "denotation", STRING),
    Field(7, "opaque_type", _OPAQUE_TYPE, oneof=True),
    Field(8, "sparse_tensor_type", _SPARSE_TYPE, oneof=True),
    Field(9, "optional_type", _OPTIONAL_TYPE, oneof=True),
)

VALUE_INFO = Mapped(
    "ValueInfoProto",
    ValueInfo,
    Field(1, "name", STRING),
    Field(2, "type", TYPE),
    Field(3, "doc_string", STRING),
    _metadata(4),
)

GRAPH = Mapped("GraphProto", Graph)
GRAPH.nests = "subgraphs"

_ATTRIBUTE_TYPES = {kind.value: kind.name for kind in AttributeType}
ATTRIBUTE = AttributeMessage(
    "AttributeProto",
    Attribute,
    Field(1, "name", STRING),
    Field(2, "f", FLOAT, "value"),
    Field(3, "i", INT64, "value"),
    Field(4, "s", BYTES, "value"),
    Field(5, "t", TENSOR, "value"),
    Field(6, "g", GRAPH, "value"),
    Field(7, "floats", FLOAT, "value", repeated=True),
    Field(8, "ints", INT64, "value", repeated=True),
    Field(9, "strings", BYTES, "value", repeated=True),
    Field(10, "tensors", TENSOR, "value", repeated=True),
    Field(11, "graphs", GRAPH, "value", repeated=True),
    Field(13, "doc_string", STRING),
    Field(14, "tp", TYPE, "value"),
    Field(15, "type_protos", TYPE, "value", repeated=True),
    Field(20, "type", INT32, enum=_ATTRIBUTE_TYPES, convert=AttributeType),
    Field(21, "ref_attr_name", STRING, "reference"),
    Field(22, "sparse_tensor", SPARSE_TENSOR, "value"),
    Field(23, "sparse_tensors", SPARSE_TENSOR, "value", repeated=True),
)

_SIMPLE_SHARDING = Mapped(
    "SimpleShardedDimProto",
    devices.SimpleSharding,
    Field(1, "dim_value", INT64, oneof=True),
    Field(2, "dim_param", STRING, oneof=True),
    Field(3, "num_shards", INT64),
)
_SHARDED_DIM = Mapped(
    "ShardedDimProto",
    devices.ShardedDim,
    Field(1, "axis", INT64, always=True),
    Field(2, "simple_sharding", _SIMPLE_SHARDING, "shardings", repeated=True),
)
_DEVICE_GROUP = Mapped(
    "IntIntListEntryProto",
    devices.DeviceGroup,
    Field(1, "key", INT64, always=True),
    Field(2, "value", INT64, "devices", repeated=True),
)
_SHARDING_SPEC = Mapped(
    "ShardingSpecProto",
    devices.ShardingSpec,
    Field(1, "tensor_name", STRING),
    Field(2, "device", INT64, "devices", repeated=True),
    Field(3, "index_to_device_group_map", _DEVICE_GROUP, "device_groups", repeated=True),
    Field(4, "sharded_dim", _SHARDED_DIM, "sharded_dims", repeated=True),
)
_NODE_DEVICES = Mapped(
    "NodeDeviceConfigurationProto",
    devices.NodeDeviceConfiguration,
    Field(1, "configuration_id", STRING),
    Field(2, "sharding_spec", _SHARDING_SPEC, "sharding_specs", repeated=True),
    Field(3, "pipeline_stage", INT32),
)
_DEVICES = Mapped(
    "DeviceConfigurationProto",
    devices.DeviceConfiguration,
    Field(1, "name", STRING),
    Field(2, "num_devices", INT32),
    Field(3, "device", STRING, "devices", repeated=True),
)

NODE = Mapped(
    "NodeProto",
    Node,
    Field(1, "input", STRING, "inputs", repeated=True),
    Field(2, "output", STRING, "outputs", repeated=True),
    Field(3, "name", STRING),
    Field(4, "op_type", STRING),
    Field(5, "attribute", ATTRIBUTE, "attributes", repeated=True),
    Field(6, "doc_string", STRING),
    Field(7, "domain", STRING),
    Field(8, "overload", STRING),
    _metadata(9),
    Field(10, "device_configurations", _NODE_DEVICES, repeated=True),
)

_ANNOTATION = Mapped(
    "TensorAnnotation",
    QuantizationAnnotation,
    Field(1, "tensor_name", STRING),
    Field(2, "quant_parameter_tensor_names", ENTRY, "parameters", repeated=True),
)

GRAPH.define(
    Field(1, "node", NODE, "nodes", repeated=True),
    Field(2, "name", STRING),
    Field(5, "initializer", TENSOR, "initializers", repeated=True),
    Field(10, "doc_string", STRING),
    Field(11, "input", VALUE_INFO, "inputs", repeated=True),
    Field(12, "output", VALUE_INFO, "outputs", repeated=True),
    Field(13, "value_info", VALUE_INFO, repeated=True),
    Field(14, "quantization_annotation", _ANNOTATION, "quantization_annotations", repeated=True),
    Field(15, "sparse_initializer", SPARSE_TENSOR, "sparse_initializers", repeated=True),
    _metadata(16),
)

FUNCTION = Mapped(
    "FunctionProto",
    Function,
    Field(1, "name", STRING),
    Field(4, "input", STRING, "inputs", repeated=True),
    Field(5, "output", STRING, "outputs", repeated=True),
    Field(6, "attribute", STRING, "attribute_names", repeated=True),
    Field(7, "node", NODE, "nodes", repeated=True),
    Field(8, "doc_string", STRING),
    Field(9, "opset_import", OPSET, "opsets", repeated=True),
    Field(10, "domain", STRING),
    Field(11, "attribute_proto", ATTRIBUTE, "attribute_defaults", repeated=True),
    Field(12, "value_info", VALUE_INFO, repeated=True),
    Field(13, "overload", STRING),
    _metadata(14),
)

_TRAINING_INFO = Mapped(
    "TrainingInfoProto",
    TrainingInfo,
    Field(1, "initialization", GRAPH),
    Field(2, "algorithm", GRAPH),
    Field(3, "initialization_binding", ENTRY, repeated=True),
    Field(4, "update_binding", ENTRY, repeated=True),
)

MODEL = Mapped(
    "ModelProto",
    Model,
    Field(1, "ir_version", INT64),
    Field(2, "producer_name", STRING),
    Field(3, "producer_version", STRING),
    Field(4, "domain", STRING),
    Field(5, "model_version", INT64),
    Field(6, "doc_string", STRING),
    Field(7, "graph", GRAPH),
    Field(8, "opset_import", OPSET, "opsets", repeated=True),
    _metadata(14),
    Field(20, "training_info", _TRAINING_INFO, repeated=True),
    Field(25, "functions", FUNCTION, repeated=True),
    Field(26, "configuration", _DEVICES, "device_configurations", repeated=True),
)
