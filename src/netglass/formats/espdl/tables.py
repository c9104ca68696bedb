"""The tables of ESP-DL's schema, espdl.fbs, with their slots in order."""

from netglass.formats.flat_rows import ENTRIES, NAMES, OPSETS, type_kinds
from netglass.wire.flat import TEXT, Blocks, Boxed, Table, Union, Vector

BLOCK_BYTES = 16
"""The chip's vector code reads weights in place, at this alignment."""

TYPE_ATTRIBUTES = {11: 13, 12: 14}
"""The attribute types that ONNX numbers otherwise."""

TYPED_DATA = ("float_data", "int32_data", "int64_data", "double_data", "uint64_data")


TENSOR = Table(
    dims=Vector("q"),
    data_type="i",
    float_data=Vector("f"),
    int32_data=Vector("i"),
    string_data=NAMES,
    int64_data=Vector("q"),
    name=TEXT,
    doc_string=TEXT,
    raw_data=Blocks(BLOCK_BYTES),
    external_data=ENTRIES,
    data_location="i",
    double_data=Vector("d"),
    uint64_data=Vector("Q"),
    exponents=Vector("q"),
)

_TYPE = Table()
_TYPE.slots.update(kind="B", value=Union("kind", type_kinds(_TYPE)), denotation=TEXT)

_VALUES = Vector(Table(name=TEXT, type=_TYPE, doc_string=TEXT, exponents=Vector("q")))

_GRAPH = Table()
_ATTRIBUTE = Table(
    name=TEXT,
    ref_attr_name=TEXT,
    doc_string=TEXT,
    attr_type="i",
    f=Boxed("f"),
    i=Boxed("q"),
    s=Vector("B"),
    t=TENSOR,
    g=_GRAPH,
    tp=_TYPE,
    floats=Vector("f"),
    ints=Vector("q"),
    strings=NAMES,
    tensors=Vector(TENSOR),
    graphs=Vector(_GRAPH),
    type_protos=Vector(_TYPE),
)
_NODE = Table(
    input=NAMES,
    output=NAMES,
    name=TEXT,
    op_type=TEXT,
    domain=TEXT,
    attribute=Vector(_ATTRIBUTE),
    doc_string=TEXT,
)
_GRAPH.slots.update(
    node=Vector(_NODE),
    name=TEXT,
    initializer=Vector(TENSOR),
    doc_string=TEXT,
    input=_VALUES,
    output=_VALUES,
    value_info=_VALUES,
    quantization_annotation=Vector(Table(tensor_name=TEXT, parameters=ENTRIES)),
    test_inputs_value=Vector(TENSOR),
    test_outputs_value=Vector(TENSOR),
)
_FUNCTION = Table(
    name=TEXT,
    input=NAMES,
    output=NAMES,
    attribute=NAMES,
    attribute_proto=Vector(_ATTRIBUTE),
    node=Vector(_NODE),
    doc_string=TEXT,
    opset_import=OPSETS,
    domain=TEXT,
)
MODEL = Table(
    ir_version="i",
    opset_import=OPSETS,
    producer_name=TEXT,
    producer_version=TEXT,
    domain=TEXT,
    model_version="q",
    doc_string=TEXT,
    graph=_GRAPH,
    metadata_props=ENTRIES,
    functions=Vector(_FUNCTION),
)
