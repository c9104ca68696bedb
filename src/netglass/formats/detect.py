"""Telling what a file is from its content. A name only breaks ties."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple

from netglass.errors import NetglassError, NotAModelError
from netglass.formats import foreign
from netglass.formats.form import Form
from netglass.formats.forms import BINARY, FORMS
from netglass.formats.onnx.damage import text_mode_damage
from netglass.formats.onnx.form import damaged_root, other_protobuf
from netglass.formats.onnx.messages import MODEL
from netglass.formats.onnx.outline import Outline
from netglass.formats.onnx.schema import Message
from netglass.formats.onnx.text.form import other_text
from netglass.text import decode_text
from netglass.wire.sources import Source
from netglass.wire.windows import SourceCursor

_WHITESPACE = dict.fromkeys(b"\t\r\n")


class Detected(NamedTuple):
    form: Form
    root: Message
    """The outermost message."""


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


def detect(source: Source, name: str) -> Detected:
    """Raises if it is nothing of ours, saying what it is."""
    if source.size == 0:
        raise empty_file(name)
    for form in FORMS:
        if root := form.detect(source, name):
            return Detected(form, root)
    top = Outline(SourceCursor(source))
    other = foreign.recognise(source, name) or other_protobuf(top, name) or other_text(source, name)
    if other:
        raise other
    if root := damaged_root(top, name):
        return Detected(BINARY, root)
    raise text_mode_damage(source, name) or _unrecognised(source, top, name)


def empty_file(name: str) -> NotAModelError:
    return NotAModelError(
        f"{name} is empty (0 bytes)",
        file=name,
        help="the export or download failed before it wrote anything; run it again",
    )


def _unrecognised(source: Source, top: Outline, name: str) -> NetglassError:
    advice = "check that this is the file that the exporter wrote"
    if re.search(r"[._]data$|\.bin$|\.weights?$", name):
        detail, advice = "it may be a model's external data", "open the .onnx file beside it"
    elif decode_text(source.read(0, 256)).translate(_WHITESPACE).isprintable():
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
