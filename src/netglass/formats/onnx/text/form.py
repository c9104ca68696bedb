"""ONNX's three text forms, and telling them from each other and from other frameworks' text."""

from __future__ import annotations

import re
from importlib import import_module
from typing import Any, ClassVar

from netglass.errors import DecodeError, LimitError, NotAModelError
from netglass.formats import foreign
from netglass.formats.form import Decoded, Encoded, Form, ReadRequest, WriteRequest
from netglass.formats.onnx.form import BinaryForm
from netglass.formats.onnx.messages import GRAPH, MODEL, TENSOR
from netglass.formats.onnx.schema import Message
from netglass.formats.onnx.text.output import too_large_for_text
from netglass.limits import MAX_TEXT_BYTES
from netglass.text import decode_text, human_bytes
from netglass.wire.sources import Source

_HEAD_BYTES = 1 << 18
_MOST_TOKENS = 5000
_SPACE = r"(?:\s|#[^\n]*+)*+"


class TextForm(Form):
    is_text = True
    start: ClassVar[str]
    """A pattern for how such a text begins."""
    reader: ClassVar[str]
    writer: ClassVar[str]
    """Modules of this package, with `read(text, root)` and `write(model, substitutes)`."""

    def detect(self, source: Source, name: str) -> Message | None:
        if (head := self.head(source)) is None:
            return None
        top, inner = _keys(head, self)
        return None if _other_framework(top, inner, name) else _root(top, inner)

    def head(self, source: Source) -> str | None:
        """The start of the text, if it begins as this form does."""
        head = decode_text(source.read(0, _HEAD_BYTES))
        return head if re.match(self.start, head, re.DOTALL | re.ASCII) else None

    def read(self, request: ReadRequest) -> Decoded:
        text = _whole_text(request.source, request.name)
        try:
            return Decoded(_module(self.reader).read(text, request.root))
        except DecodeError as error:
            error.help = error.help or f"correct it there; the file was read as {self.title}"
            raise

    def write(self, request: WriteRequest) -> Encoded:
        # The binary writer goes first: it finds wrong values and says where.
        binary = BinaryForm().write(request)
        if sum(map(len, binary.blobs)) > MAX_TEXT_BYTES * 3 // 4:  # Even base64 is a third longer.
            raise too_large_for_text()
        text = _module(self.writer).write(request.model, request.substitutes)
        return Encoded(text.finish(), [*sorted(text.losses), *binary.losses])


class TextprotoForm(TextForm):
    name = "textproto"
    title = "protobuf text"
    suffixes = (".pbtxt", ".prototxt", ".textproto", ".txtpb")
    start = rf"{_SPACE}\w+{_SPACE}[:{{<]"
    reader = writer = "prototext"


class JsonForm(TextForm):
    name = "json"
    title = "protobuf JSON"
    suffixes = (".json", ".onnxjson")
    start = r"(?:\s|(?:#|//)[^\n]*+|/\*.*?\*/)*+\{"
    reader = writer = "protojson"


class SyntaxForm(TextForm):
    name = "onnxtxt"
    title = "ONNX's textual syntax"
    suffixes = (".onnxtxt", ".onnxtext")
    start = rf'{_SPACE}(?:<{_SPACE}\w+{_SPACE}:|(?:\w+|"(?:[^"\\]++|\\.)*+"){_SPACE}\(.*?=>)'
    reader, writer = "syntax_reader", "syntax_writer"

    def detect(self, source: Source, name: str) -> Message | None:
        return MODEL if self.head(source) else None


def other_text(source: Source, name: str) -> NotAModelError | None:
    """The error for text that is spelled as one of the forms, and holds something else."""
    for form in (TextprotoForm(), JsonForm()):
        if head := form.head(source):
            if error := _other_framework(*_keys(head, form), name):
                return error
            if isinstance(form, JsonForm):
                advice = "a model in JSON has the keys ir_version and graph; open the .onnx file"
                return foreign.Foreign("JSON of another kind", advice).error(name)
    return None


def _module(name: str) -> Any:
    return import_module(f"{__package__}.{name}")


def _whole_text(source: Source, name: str) -> str:
    if source.size > MAX_TEXT_BYTES:
        raise LimitError(
            f"{name} is {human_bytes(source.size)} of text, "
            f"past the limit of {human_bytes(MAX_TEXT_BYTES)}",
            file=name,
            help="export the model as binary ONNX",
        )
    text = decode_text(source.read(0, source.size))
    # Strings of the textual syntax can span lines, so CRLF is undone only if it is everywhere.
    is_crlf = "\r\n" in text and text.count("\n") == text.count("\r\n")
    return text.replace("\r\n", "\n") if is_crlf else text


def _root(top: set[str], inner: set[str]) -> Message | None:
    if top & {"ir_version", "opset_import"} or ("graph" in top and inner & GRAPH.by_name.keys()):
        return MODEL
    if top & {"data_type", "dims"} and top <= TENSOR.by_name.keys():
        return TENSOR
    if top & {"node", "initializer"} and top <= GRAPH.by_name.keys():
        return GRAPH
    return MODEL if top and top <= MODEL.by_name.keys() else None


def _keys(head: str, form: TextForm) -> tuple[set[str], set[str]]:
    """The field names near the start: those of the outermost message, and those one level in."""
    from netglass.formats.onnx.text import scanner as tokens
    from netglass.formats.onnx.text.protojson import field_name

    is_json = isinstance(form, JsonForm)
    scanner, depth = tokens.Scanner(head), -1 if is_json else 0
    levels: tuple[set[str], set[str]] = set(), set()
    for _ in range(_MOST_TOKENS):
        kind, token = scanner.kind, scanner.take()
        if kind == tokens.END or token in ("'", '"'):
            break
        depth += (token in ("{", "<")) - (token in ("}", ">"))
        is_key = kind == (tokens.STRING if is_json else tokens.WORD)
        if is_key and depth in (0, 1) and scanner.token in (":", "{", "<"):
            levels[depth].add(field_name(token.strip('"')))
    return levels


def _other_framework(top: set[str], inner: set[str], name: str) -> NotAModelError | None:
    if "op" in top or "external_input" in top:
        return foreign.CAFFE2.error(name)
    if top & {"layer", "layers", "input_dim"} and inner & {"bottom", "top"}:
        return foreign.Foreign("a Caffe network", foreign.CAFFE2.help).error(name)
    if top & {"meta_graphs", "saved_model_schema_version"} or ("node" in top and "op" in inner):
        return foreign.TENSORFLOW.error(name)
    return None
