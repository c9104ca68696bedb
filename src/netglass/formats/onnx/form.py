"""Binary ONNX, as a form. It has no signature, so it is told by its top-level fields."""

from __future__ import annotations

from netglass.errors import DecodeError, NotAModelError
from netglass.formats import foreign
from netglass.formats.form import Decoded, Encoded, Form, ReadRequest, WriteRequest
from netglass.formats.onnx.damage import explain
from netglass.formats.onnx.messages import GRAPH, MODEL, NODE, TENSOR
from netglass.formats.onnx.outline import Outline
from netglass.formats.onnx.reader import Reader
from netglass.formats.onnx.schema import Message
from netglass.model.graph import Graph
from netglass.wire.fields import FIXED32
from netglass.wire.sources import Source
from netglass.wire.windows import SourceCursor


class BinaryForm(Form):
    name = "onnx"
    title = "binary ONNX"
    suffixes = (".onnx", ".pb")

    def detect(self, source: Source, name: str) -> Message | None:
        top = Outline(SourceCursor(source))
        if top.whole and _is_tensor(top):
            return TENSOR
        if top.whole and _is_model(top):
            return MODEL
        return GRAPH if _is_graph(top) and not other_protobuf(top, name) else None

    def read(self, request: ReadRequest) -> Decoded:
        reader = Reader(request.source)
        try:
            return Decoded(reader.read_all(request.root), reader.external_tensors)
        except DecodeError as error:
            raise explain(error, request.source, request.name, request.root) from error

    def write(self, request: WriteRequest) -> Encoded:
        from netglass.formats.onnx.writer import Writer

        writer = Writer(request.substitutes)
        return Encoded(writer.encode(MODEL, request.model), _espdl_content(writer.graphs))


def damaged_root(top: Outline, name: str) -> Message | None:
    """What a file that no form is sure of may be a part of."""
    if _is_tensor(top):
        return TENSOR
    return MODEL if _is_model(top) or _is_fragment(top, name) else None


def _is_model(top: Outline) -> bool:
    if MODEL["graph"].tag not in top.first:
        return False
    complete = {MODEL["ir_version"].tag, MODEL["opset_import"].tag} <= top.first.keys()
    return complete or (not top.misfits(MODEL) and (top.whole or _starts_as_model(top)))


def _starts_as_model(top: Outline) -> bool:
    return next(iter(top.first), 0) in MODEL.by_tag


def _is_fragment(top: Outline, name: str) -> bool:
    """Whether it can be a model with no graph, or the beginning of one."""
    if top.misfits(MODEL) or any(tag & 7 == FIXED32 for tag in top.first):
        return False
    if not top.whole:
        return top.has_varint(MODEL["ir_version"].number) and _starts_as_model(top)
    return name.lower().endswith(".onnx")


def _is_tensor(top: Outline) -> bool:
    """A model's field 2 is a string. A tensor's is a number, with only its dims before it."""
    leading = [tag for tag in top.first if tag >> 3 != TENSOR["dims"].number][:1]
    return leading == [TENSOR["data_type"].tag] and top.first.keys() <= TENSOR.by_tag.keys()


def _is_graph(top: Outline) -> bool:
    if not top.first.keys() <= GRAPH.by_tag.keys():
        return False
    if GRAPH["node"].tag in top.first:
        return bool(top.child(GRAPH["node"].number).word(NODE["op_type"].number))
    return top.whole and GRAPH["output"].tag in top.first


def other_protobuf(top: Outline, name: str) -> NotAModelError | None:
    """Other frameworks' messages, by the field numbers in their own .proto files."""
    first, second = top.child(1), top.child(2)
    if first.word(2) and not first.word(4):  # GraphDef.node has op; ONNX's has op_type.
        return foreign.TENSORFLOW.error(name, "it is a GraphDef, or frozen graph")
    if top.has_varint(1) and (second.child(2).child(1).word(2) or second.child(1).has_bytes(4)):
        return foreign.TENSORFLOW.error(name, "it is the graph of a SavedModel")
    if second.word(4) and not top.has_varint(1):  # NetDef.op has type.
        return foreign.CAFFE2.error(name)
    return None


def _espdl_content(graphs: list[Graph]) -> list[str]:
    """What the graphs have that no form of ONNX has a place for."""
    holders = (each for g in graphs for each in (g.initializers, g.inputs, g.outputs, g.value_info))
    found = {
        "exponents": any(item.exponents for items in holders for item in items),
        "test vectors": any(graph.test_inputs or graph.test_outputs for graph in graphs),
    }
    return [what for what, present in found.items() if present]
