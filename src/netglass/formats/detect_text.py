"""Telling the text forms apart, from each other and from other frameworks' text."""

from __future__ import annotations

import re

from netglass.errors import LimitError, NotAModelError
from netglass.formats import foreign, forms
from netglass.formats.onnx.messages import GRAPH, MODEL, TENSOR
from netglass.formats.onnx.schema import Message
from netglass.formats.onnx.text import scanner as tokens
from netglass.formats.onnx.text.protojson import field_name
from netglass.limits import MAX_TEXT_BYTES
from netglass.text import human_bytes
from netglass.wire.sources import Source

_HEAD_BYTES = 1 << 18
_MOST_TOKENS = 5000
_SPACE = r"(?:\s|#[^\n]*+)*+"
_STARTS = (
    (r"(?:\s|(?:#|//)[^\n]*+|/\*.*?\*/)*+\{", forms.JSON),
    (rf"{_SPACE}<{_SPACE}\w+{_SPACE}:", forms.SYNTAX),
    (rf"{_SPACE}\w+{_SPACE}\(.*?=>", forms.SYNTAX),
    (rf'{_SPACE}"(?:[^"\\]++|\\.)*+"{_SPACE}\(.*?=>', forms.SYNTAX),
    (rf"{_SPACE}\w+{_SPACE}[:{{<]", forms.TEXTPROTO),
)


def read_text(source: Source, name: str) -> str:
    if source.size > MAX_TEXT_BYTES:
        raise LimitError(
            f"{name} is {human_bytes(source.size)} of text, "
            f"past the limit of {human_bytes(MAX_TEXT_BYTES)}",
            file=name,
            help="export the model as binary ONNX",
        )
    text = foreign.decode_text(source.read(0, source.size))
    # Strings of the textual syntax can span lines, so CRLF is undone only if it is everywhere.
    is_crlf = "\r\n" in text and text.count("\n") == text.count("\r\n")
    return text.replace("\r\n", "\n") if is_crlf else text


def detect_text(
    source: Source, name: str, named: forms.Form | None = None
) -> tuple[forms.Form, Message] | None:
    """The form and the outermost message, or None if this is not text of that kind."""
    head = foreign.decode_text(source.read(0, _HEAD_BYTES))
    starts = (form for start, form in _STARTS if re.match(start, head, re.DOTALL | re.ASCII))
    form = named or next(starts, None)
    if form is None or form is forms.SYNTAX:
        return form and (form, MODEL)
    top, inner = _keys(head, form)
    if not named and (error := _other_framework(top, inner, name)):
        raise error
    if top & {"ir_version", "opset_import"} or ("graph" in top and inner & GRAPH.by_name.keys()):
        return form, MODEL
    if top & {"data_type", "dims"} and top <= TENSOR.by_name.keys():
        return form, TENSOR
    if top & {"node", "initializer"} and top <= GRAPH.by_name.keys():
        return form, GRAPH
    if named or (top and top <= MODEL.by_name.keys()):
        return form, MODEL
    if form is forms.JSON:
        advice = "a model in JSON has the keys ir_version and graph; open the .onnx file instead"
        raise foreign.Foreign("JSON of another kind", advice).error(name)
    return None


def _keys(head: str, form: forms.Form) -> tuple[set[str], set[str]]:
    """The field names near the start: those of the outermost message, and those one level in."""
    scanner, depth = tokens.Scanner(head), -(form is forms.JSON)
    levels: tuple[set[str], set[str]] = set(), set()
    for _ in range(_MOST_TOKENS):
        kind, token = scanner.kind, scanner.take()
        if kind == tokens.END or token in ("'", '"'):
            break
        depth += (token in ("{", "<")) - (token in ("}", ">"))
        is_key = kind == (tokens.STRING if form is forms.JSON else tokens.WORD)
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
