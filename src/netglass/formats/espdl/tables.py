"""The tables of ESP-DL's schema, espdl.fbs, with their slots in order."""

from netglass.wire.flat import TEXT, Blocks, Boxed, Table, Union, Vector

BLOCK_BYTES = 16
"""The chip's vector code reads weights in place, at this alignment."""

TYPE_ATTRIBUTES = {11: 13, 12: 14}
"""The attribute types that ONNX numbers otherwise."""

TYPED_DATA = ("float_data", "int32_data", "int64_data", "double_data", "uint64_data")

_ENTRIES = Vector(Table(key=TEXT, value=TEXT))
_OPSETS = Vector(Table(domain=TEXT, version="q"))
_NAMES = Vector(TEXT)

TENSOR = Table(
    dims=Vector("q"),
    data_type="i",
    float_data=Vector("f"),
    int32_data=Vector("i"),
    string_data=_NAMES,
    int64_data=Vector("q"),
    name=TEXT,
    doc_string=TEXT,
    raw_data=Blocks(BLOCK_BYTES),
    external_data=_ENTRIES,
    data_location="i",
    double_data=Vector("d"),
    uint64_data=Vector("Q"),
    exponents=Vector("q"),
)

_DIMENSION = Table(value=Table(dim_type="b", dim_value="q", dim_param=TEXT), denotation=TEXT)
_TYPE = Table()
_TYPE_KINDS = [
    Table(elem_type="i", shape=Table(dim=Vector(_DIMENSION))),
    Table(elem_type=_TYPE),
    Table(key_type="i", value_type=_TYPE),
    Table(elem_type=_TYPE),
]
_TYPE.slots.update(kind="B", value=Union("kind", _TYPE_KINDS), denotation=TEXT)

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
    strings=_NAMES,
    tensors=Vector(TENSOR),
    graphs=Vector(_GRAPH),
    type_protos=Vector(_TYPE),
)
_NODE = Table(
    input=_NAMES,
    output=_NAMES,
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
    quantization_annotation=Vector(Table(tensor_name=TEXT, parameters=_ENTRIES)),
    test_inputs_value=Vector(TENSOR),
    test_outputs_value=Vector(TENSOR),
)
_FUNCTION = Table(
    name=TEXT,
    input=_NAMES,
    output=_NAMES,
    attribute=_NAMES,
    attribute_proto=Vector(_ATTRIBUTE),
    node=Vector(_NODE),
    doc_string=TEXT,
    opset_import=_OPSETS,
    domain=TEXT,
)
MODEL = Table(
    ir_version="i",
    opset_import=_OPSETS,
    producer_name=TEXT,
    producer_version=TEXT,
    domain=TEXT,
    model_version="q",
    doc_string=TEXT,
    graph=_GRAPH,
    metadata_props=_ENTRIES,
    functions=Vector(_FUNCTION),
)
