"""The tables of onnxruntime's schema, ort.fbs, with their slots in order.

Slots that only the runtime needs, such as edges and kernel types, are left unread.
"""

from netglass.formats.flat_rows import ENTRIES, NAMES, OPSETS, type_kinds
from netglass.wire.flat import TEXT, UNREAD, Blocks, Table, Union, Vector

_TENSOR = Table(
    name=TEXT,
    doc_string=TEXT,
    dims=Vector("q"),
    data_type="i",
    raw_data=Blocks(1),
    string_data=NAMES,
)

_TYPE = Table()
_TYPE.slots.update(denotation=TEXT, kind="B", value=Union("kind", type_kinds(_TYPE)))

_GRAPH = Table()
_ATTRIBUTE = Table(
    name=TEXT,
    doc_string=TEXT,
    attr_type="i",
    f="f",
    i="q",
    s=Vector("B"),
    t=_TENSOR,
    g=_GRAPH,
    floats=Vector("f"),
    ints=Vector("q"),
    strings=NAMES,
    tensors=Vector(_TENSOR),
    graphs=Vector(_GRAPH),
)
_NODE = Table(
    name=TEXT,
    doc_string=TEXT,
    domain=TEXT,
    since_version=UNREAD,
    index=UNREAD,
    op_type=TEXT,
    type=UNREAD,
    execution_provider_type=UNREAD,
    input=NAMES,
    output=NAMES,
    attribute=Vector(_ATTRIBUTE),
)
_GRAPH.slots.update(
    initializers=Vector(_TENSOR),
    node_args=Vector(Table(name=TEXT, doc_string=TEXT, type=_TYPE)),
    nodes=Vector(_NODE),
    max_node_index=UNREAD,
    node_edges=UNREAD,
    inputs=NAMES,
    outputs=NAMES,
    sparse_initializers=Vector(Table(values=_TENSOR, indices=_TENSOR, dims=Vector("q"))),
)
_MODEL = Table(
    ir_version="q",
    opset_import=OPSETS,
    producer_name=TEXT,
    producer_version=TEXT,
    domain=TEXT,
    model_version="q",
    doc_string=TEXT,
    graph=_GRAPH,
    graph_doc_string=TEXT,
    metadata_props=ENTRIES,
)
SESSION = Table(ort_version=TEXT, model=_MODEL)
