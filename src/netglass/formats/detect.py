"""Telling what a file is from its content. A name only breaks ties."""

from __future__ import annotations

import re
from enum import Enum, auto

from netglass.errors import NetglassError, NotAModelError
from netglass.formats import foreign
from netglass.formats.forms import BINARY, ESPDL, Form
from netglass.formats.onnx.damage import text_mode_damage
from netglass.formats.onnx.messages import GRAPH, MODEL, NODE, TENSOR
from netglass.formats.onnx.schema import Message
from netglass.formats.outline import Outline
from netglass.wire.fields import FIXED32
from netglass.wire.sources import Source
from netglass.wire.windows import SourceCursor

_ESPDL_MAGICS = (b"EDL1", b"EDL2", b"PDL1", b"PDL2", b"PDL3")
_WHITESPACE = dict.fromkeys(b"\t\r\n")


class Wrapper(Enum):
    COMPRESSED = auto()
    ZIP = auto()
    TAR = auto()


def wrapper_of(source: Source) -> Wrapper | None:
    head = source.read(0, 265)
    if head.startswith((b"\x1f\x8b\x08", b"\xfd7zXZ\0")) or head[:3] + head[4:10] == b"BZh1AY&SY":
        return Wrapper.COMPRESSED
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return Wrapper.ZIP
    is_tar = head[257:] in (b"ustar\x0000", b"ustar  \0") and not head.startswith(b"\x08")
    return Wrapper.TAR if is_tar else None


def detect(source: Source, name: str) -> tuple[Form, Message]:
    """The form and the outermost message. Raises if it is nothing of ours, saying what it is."""
    if source.size == 0:
        raise empty_file(name)
    if source.read(0, 4) in _ESPDL_MAGICS:
        return ESPDL, MODEL
    top = Outline(SourceCursor(source))
    if top.whole and (_is_tensor(top) or _is_model(top)):
        return BINARY, TENSOR if _is_tensor(top) else MODEL
    if error := foreign.recognise(source, name) or _other_protobuf(top, name):
        raise error
    if _is_graph(top):
        return BINARY, GRAPH
    from netglass.formats.detect_text import detect_text

    if text := detect_text(source, name):
        return text
    if _is_tensor(top):
        return BINARY, TENSOR
    if _is_model(top) or _is_fragment(top, name):
        return BINARY, MODEL
    raise text_mode_damage(source, name) or _unrecognised(source, top, name)


def empty_file(name: str) -> NotAModelError:
    return NotAModelError(
        f"{name} is empty (0 bytes)",
        file=name,
        help="the export or download failed before it wrote anything; run it again",
    )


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


def _other_protobuf(top: Outline, name: str) -> NotAModelError | None:
    """Other frameworks' messages, by the field numbers in their own .proto files."""
    first, second = top.child(1), top.child(2)
    if first.word(2) and not first.word(4):  # GraphDef.node has op; ONNX's has op_type.
        return foreign.TENSORFLOW.error(name, "it is a GraphDef, or frozen graph")
    if top.has_varint(1) and (second.child(2).child(1).word(2) or second.child(1).has_bytes(4)):
        return foreign.TENSORFLOW.error(name, "it is the graph of a SavedModel")
    if second.word(4) and not top.has_varint(1):  # NetDef.op has type.
        return foreign.CAFFE2.error(name)
    return None


def _unrecognised(source: Source, top: Outline, name: str) -> NetglassError:
    advice = "check that this is the file that the exporter wrote"
    if re.search(r"[._]data$|\.bin$|\.weights?$", name):
        detail, advice = "it may be a model's external data", "open the .onnx file beside it"
    elif foreign.decode_text(source.read(0, 256)).translate(_WHITESPACE).isprintable():
        detail = "it is text, but neither protobuf text, JSON nor ONNX's textual syntax"
    elif not top.whole:
        start = source.read(0, 8).hex(" ")
        detail = f"read as binary ONNX, it is not protobuf; it starts with {start}"
    elif misfits := top.misfits(MODEL):
        detail = f"read as binary ONNX, field {misfits[0]} has the wrong wire type"
    else:
        detail = "read as binary ONNX, it has no graph"
        advice = 'if it is a fragment of a model, name it .onnx, or pass format="onnx" in Python'
    return NotAModelError(f"{name} is not an ONNX model", file=name, detail=detail, help=advice)
