"""Cutting the usual node, tensor, value and entry into its names and the bytes around them.

Each function takes the field at `at`, which must end by `limit`, and last gives where it ends. It
raises LookupError or UnicodeDecodeError for one that is written in another way.

Wheels hold this module compiled by mypyc, which makes C constants of the names marked `Final`.
"""

from __future__ import annotations

from typing import Any, Final

from netglass.formats.onnx.messages import ATTRIBUTE, ENTRY, NODE, TENSOR, VALUE_INFO
from netglass.model.attribute import AttributeType

LONGEST_SKIPPED_BYTES: Final = 511
"""Looking for subgraphs in every ordinary node would take longer than reading it."""

_INPUT: Final = NODE["input"].tag
_OUTPUT: Final = NODE["output"].tag
_NODE_NAME: Final = NODE["name"].tag
_OP_TYPE: Final = NODE["op_type"].tag
_ATTRIBUTE: Final = NODE["attribute"].tag
_ATTRIBUTE_NAME: Final = ATTRIBUTE["name"].tag
_FLOAT_VALUE: Final = ATTRIBUTE["f"].tag_bytes
_FLOAT_TYPE: Final = ATTRIBUTE["type"].tag_bytes + bytes([AttributeType.FLOAT])
_METADATA: Final = NODE["metadata_props"].tag
_TENSOR_NAME: Final = TENSOR["name"].tag
_RAW_DATA: Final = TENSOR["raw_data"].tag
_VALUE_NAME: Final = VALUE_INFO["name"].tag
_KEY: Final = ENTRY["key"].tag
_VALUE: Final = ENTRY["value"].tag


def skim_nodes(
    data: bytes, tag: int, at: int, limit: int, templates: dict[bytes, Any], out: list[Any]
) -> int:
    """Pass the nodes whose tails have templates, and add those to `out`. This one never raises."""
    try:
        while data[at] == tag:
            start, stop = find_tail(data, at, limit)
            if (template := templates.get(data[start:stop])) is None:
                break
            out.append(template)
            at = stop
    except LookupError:
        pass
    return at


def find_tail(data: bytes, at: int, limit: int) -> tuple[int, int]:
    """Where a node's tail starts: all from its operator on, after the names."""
    at, stop = _payload(data, at)
    while data[at] == _INPUT and data[at + 1] < 0x80:
        at += 2 + data[at + 1]
    while data[at] == _OUTPUT and data[at + 1] < 0x80:
        at += 2 + data[at + 1]
    if data[at] == _NODE_NAME and 0 < data[at + 1] < 0x80:
        at += 2 + data[at + 1]
    if data[at] != _OP_TYPE or not at < stop <= limit:
        raise LookupError
    return at, stop


def split_names(data: bytes) -> tuple[list[list[str]], list[list[str]], list[str]]:
    """The inputs, outputs and names of some nodes that all have a tail. This one never raises.

    An input takes its string from the output that it reads, which saves memory and later hashing.
    """
    all_inputs, all_outputs, names, stop = [], [], [], 0
    made: dict[str, str] = {}
    while stop < len(data):
        start, stop = _payload(data, stop)
        # Positions in a copy are small, and the interpreter keeps small integers ready.
        node, at = data[start:stop], 0
        inputs, outputs = [], []
        while node[at] == _INPUT:
            name = node[at + 2 : (at := at + 2 + node[at + 1])].decode("utf-8", "surrogateescape")
            inputs.append(made.get(name, name))
        while node[at] == _OUTPUT:
            name = node[at + 2 : (at := at + 2 + node[at + 1])].decode("utf-8", "surrogateescape")
            made[name] = name
            outputs.append(name)
        size = node[at + 1] if node[at] == _NODE_NAME else 0
        names.append(node[at + 2 : at + 2 + size].decode("utf-8", "surrogateescape"))
        all_inputs.append(inputs.copy())  # A copy has no spare room.
        all_outputs.append(outputs.copy())
    return all_inputs, all_outputs, names


def split_metadata(tail: bytes) -> tuple[bytes, dict[str, str]]:
    """A node's tail without the metadata that ends it, and that metadata."""
    at, stop = 0, len(tail)
    while at < stop and tail[at] != _METADATA:
        at = _payload(tail, at)[1]
    rest = tail[:at]
    metadata: dict[str, str] = {}
    while at < stop:
        tag = tail[at]
        key, value, at = split_entry(tail, at, stop)
        if tag != _METADATA or key in metadata:
            raise LookupError
        metadata[key] = value
    return rest, metadata


def split_float(tail: bytes) -> tuple[bytes, bytes]:
    """A node's tail with a zero for the value of a last attribute that is a float, and that."""
    at = start = tag = 0
    while at < len(tail):
        tag = tail[at]
        start, at = _payload(tail, at)
        if tag not in (_OP_TYPE, _ATTRIBUTE):
            return tail, b""
    if tag != _ATTRIBUTE or tail[start] != _ATTRIBUTE_NAME:
        return tail, b""
    at = _payload(tail, start)[1]
    if tail[at : at + 1] != _FLOAT_VALUE or tail[at + 5 :] != _FLOAT_TYPE:
        return tail, b""
    return tail[: at + 1] + bytes(4) + _FLOAT_TYPE, tail[at + 1 : at + 5]


def split_tensor(data: bytes, at: int, limit: int) -> tuple[bytes, str, int, int]:
    """The head with the shape and type, the name, and where the raw data starts."""
    start, stop = _payload(data, at)
    # A dimension can hold this byte too, but then what is before it is no whole message.
    if (name_at := data.find(_TENSOR_NAME, start, stop)) < 0:
        raise LookupError
    name_start, raw_at = _payload(data, name_at)
    raw_start, raw_stop = _payload(data, raw_at)
    if name_start == raw_at or data[raw_at] != _RAW_DATA or not raw_stop == stop <= limit:
        raise LookupError
    return data[start:name_at], data[name_start:raw_at].decode(), raw_start, stop


def split_value(data: bytes, at: int, limit: int) -> tuple[str, bytes, int]:
    """The name, and the tail with the type."""
    start, stop = _payload(data, at)
    name_start, name_stop = _payload(data, start)
    if data[start] != _VALUE_NAME or not name_start < name_stop <= stop <= limit:
        raise LookupError
    return data[name_start:name_stop].decode(), data[name_stop:stop], stop


def split_entry(data: bytes, at: int, limit: int) -> tuple[str, str, int]:
    """The key and the value."""
    start, stop = _payload(data, at)
    key_start, key_stop = _payload(data, start)
    value_start, value_stop = _payload(data, key_stop)
    if data[start] != _KEY or data[key_stop] != _VALUE or not value_stop == stop <= limit:
        raise LookupError
    return data[key_start:key_stop].decode(), data[value_start:stop].decode(), stop


def split_strings(data: bytes, tag: int, at: int, limit: int, out: list[bytes]) -> int:
    """Take as many short byte strings as follow one another. This one never raises."""
    while at + 1 < limit and data[at] == tag:
        size = data[at + 1]
        stop = at + 2 + size
        if size >= 0x80 or stop > limit:
            break
        out.append(data[at + 2 : stop])
        at = stop
    return at


def skip_fields(data: bytes, tag: int, at: int, limit: int) -> tuple[int, int]:
    """Count and pass as many short fields as follow one another. This one never raises."""
    count = 0
    while 0 <= at < limit - 2 and data[at] == tag:
        if (size := data[at + 1]) < 0x80:
            at += 2 + size
        elif (size := size - 0x80 + (data[at + 2] << 7)) <= LONGEST_SKIPPED_BYTES:
            at += 3 + size
        else:
            break
        count += 1
    return count, at


def _payload(data: bytes, at: int) -> tuple[int, int]:
    """The bounds of the payload of a field with a one-byte tag, if it is under 16 KiB."""
    size = data[at + 1]
    if size < 0x80:
        return at + 2, at + 2 + size
    high = data[at + 2]
    if high >= 0x80:
        raise LookupError
    return at + 3, at + 3 + size - 0x80 + (high << 7)
