"""Putting the usual node, tensor and value together from its names and the bytes around them.

Wheels hold this module compiled by mypyc. An argument of an unexpected type then raises TypeError,
where the source raises that or AttributeError a little later.
"""

from __future__ import annotations

from typing import Final

from netglass.formats.onnx.messages import ENTRY, IS_EXTERNAL, NODE, TENSOR, VALUE_INFO
from netglass.formats.onnx.schema import FieldDef
from netglass.wire.varint import encode_varint

_LONGEST_CACHED: Final = 4096


class Framer:
    """Puts a field's tag and length before its payloads."""

    def __init__(self, field: FieldDef) -> None:
        self._tag = field.tag_bytes
        self._headers: dict[int, bytes] = {}
        self.as_text = [chr(field.tag) + chr(size) for size in range(0x80)]
        """The headers of short payloads, which are ASCII if the tag is."""

    def header(self, size: int) -> bytes:
        if (header := self._headers.get(size)) is None:
            header = self._tag + encode_varint(size)
            if size <= _LONGEST_CACHED:
                self._headers[size] = header
        return header

    def frame(self, payload: bytes) -> bytes:
        return self.header(len(payload)) + payload

    def frame_text(self, text: str) -> bytes:
        """Nothing for the empty string, which is the default."""
        return self.frame(text.encode()) if text != "" else b""

    def frame_all(self, payloads: list[bytes]) -> bytes:
        pieces = []
        for payload in payloads:
            pieces.append(self.header(len(payload)))
            pieces.append(payload)
        return b"".join(pieces)


_INPUT: Final = Framer(NODE["input"])
_OUTPUT: Final = Framer(NODE["output"])
_NODE_NAME: Final = Framer(NODE["name"])
_OP_TYPE: Final = Framer(NODE["op_type"])
_METADATA: Final = Framer(NODE["metadata_props"])
_KEY: Final = Framer(ENTRY["key"])
_VALUE: Final = Framer(ENTRY["value"])
_TENSOR_NAME: Final = Framer(TENSOR["name"])
_RAW_DATA: Final = Framer(TENSOR["raw_data"])
_EXTERNAL_DATA: Final = Framer(TENSOR["external_data"])
_VALUE_NAME: Final = Framer(VALUE_INFO["name"])
_VALUE_TYPE: Final = Framer(VALUE_INFO["type"])


def join_node(inputs: list[str], outputs: list[str], name: str, op_type: str) -> bytes:
    """A node's fields as far as its operator."""
    # With short ASCII names the fields are ASCII too, and text is far quicker to join than bytes.
    pieces = []
    try:
        for each in inputs:
            pieces.append(_INPUT.as_text[len(each)])
            pieces.append(each)
        for each in outputs:
            pieces.append(_OUTPUT.as_text[len(each)])
            pieces.append(each)
        if name != "":
            pieces.append(_NODE_NAME.as_text[len(name)])
            pieces.append(name)
        if op_type != "":
            pieces.append(_OP_TYPE.as_text[len(op_type)])
            pieces.append(op_type)
        return "".join(pieces).encode("ascii")
    except (IndexError, UnicodeEncodeError):
        return (
            _INPUT.frame_all([each.encode() for each in inputs])
            + _OUTPUT.frame_all([each.encode() for each in outputs])
            + _NODE_NAME.frame_text(name)
            + _OP_TYPE.frame_text(op_type)
        )


def join_metadata(metadata: dict[str, str]) -> bytes:
    return _METADATA.frame_all(_entries(metadata))


def _entries(mapping: dict[str, str]) -> list[bytes]:
    return [_KEY.frame(k.encode()) + _VALUE.frame(v.encode()) for k, v in mapping.items()]


def join_tensor(head: bytes, name: str, raw: bytes) -> bytes:
    return b"".join([head, _TENSOR_NAME.frame_text(name), _RAW_DATA.header(len(raw)), raw])


def join_external(head: bytes, name: str, external_data: dict[str, str]) -> bytes:
    entries = _EXTERNAL_DATA.frame_all(_entries(external_data))
    return b"".join([head, _TENSOR_NAME.frame_text(name), entries, IS_EXTERNAL])


def join_value(name: str, encoded_type: bytes) -> bytes:
    return _VALUE_NAME.frame_text(name) + _VALUE_TYPE.frame(encoded_type)
