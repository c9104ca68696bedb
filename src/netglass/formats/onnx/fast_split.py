"""Cutting the usual node, tensor, value and entry into its names and the bytes around them.

Each function takes the field at `at`, which must end by `limit`, and last gives where it ends. It
raises LookupError or UnicodeDecodeError for one that is written in another way.

Wheels hold this module compiled by mypyc, which makes C constants of the names marked `Final`.
"""

from __future__ import annotations

from typing import Any, Final

from netglass.formats.onnx.messages import (
    ATTRIBUTE,
    DIMENSION,
    ENTRY,
    IS_EXTERNAL,
    NODE,
    SHAPE,
    TENSOR,
    TENSOR_TYPE,
    TYPE,
    VALUE_INFO,
)
from netglass.model.attribute import AttributeType

LONGEST_SKIPPED_BYTES: Final = 511
"""Looking for subgraphs in every ordinary node would take longer than reading it."""
_LONGEST_TYPE_BYTES: Final = 129  # Each length within it then takes one byte.
_MOST_KEYS: Final = 32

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
_EXTERNAL_DATA: Final = TENSOR["external_data"].tag
_TYPE: Final = VALUE_INFO["type"].tag
_TENSOR_TYPE: Final = TYPE["tensor_type"].tag
_ELEMENT_TYPE: Final = TENSOR_TYPE["elem_type"].tag
_SHAPE: Final = TENSOR_TYPE["shape"].tag
_DIM: Final = SHAPE["dim"].tag
_DIM_VALUE: Final = DIMENSION["dim_value"].tag
_DIM_PARAM: Final = DIMENSION["dim_param"].tag
_VALUE_NAME: Final = VALUE_INFO["name"].tag
_KEY: Final = ENTRY["key"].tag
_VALUE: Final = ENTRY["value"].tag


def skim_nodes(
    data: bytes, tag: int, at: int, limit: int, templates: dict[bytes, Any], out: list[Any]
) -> tuple[bool, int]:
    """Pass the nodes whose tails have templates, and add those to `out`. This one never raises.

    First gives whether any of them has metadata.
    """
    has_metadata = False
    try:
        while data[at] == tag:
            start, stop = find_tail(data, at, limit)
            if (template := templates.get(data[start:stop])) is None:
                # PyTorch gives each node a stack trace of its own.
                end = find_metadata(data, start, stop)
                if (template := templates.get(data[start:end])) is None:
                    break
                has_metadata = True
            out.append(template)
            at = stop
    except LookupError:
        pass
    return has_metadata, at


def find_tail(data: bytes, at: int, limit: int) -> tuple[int, int]:
    """Where a node's tail starts: all from its operator on, after the names."""
    at, stop = _payload(data, at)
    while at < stop and data[at] == _INPUT and data[at + 1] < 0x80:
        at += 2 + data[at + 1]
    while at < stop and data[at] == _OUTPUT and data[at + 1] < 0x80:
        at += 2 + data[at + 1]
    if data[at] == _NODE_NAME and 0 < data[at + 1] < 0x80:
        at += 2 + data[at + 1]
    if data[at] != _OP_TYPE or not at < stop <= limit:
        raise LookupError
    return at, stop


def find_metadata(data: bytes, at: int, stop: int) -> int:
    """Where the metadata starts that ends a node, or `stop` if it has none."""
    while at < stop and data[at] != _METADATA:
        at = _payload(data, at)[1]
    start = at
    keys: list[bytes] = []
    while at < stop:
        tag = data[at]
        key_start, key_stop, _, at = _entry(data, at, stop)
        key = data[key_start:key_stop]
        if tag != _METADATA or key in keys or len(keys) == _MOST_KEYS:
            raise LookupError
        keys.append(key)
    if at != stop:
        raise LookupError
    return start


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


def split_metadata(data: bytes) -> list[dict[str, str]]:
    """That of each of the same nodes. Equal texts are one object. This one never raises."""
    found, at = [], 0
    texts: dict[bytes, str] = {}
    while at < len(data):
        at, stop = _payload(data, at)
        metadata = {}
        while at < stop:
            if data[at] == _METADATA:
                key_start, key_stop, value_start, at = _entry(data, at, stop)
                key = _text(data[key_start:key_stop], texts)
                metadata[key] = _text(data[value_start:at], texts)
            else:
                at = _payload(data, at)[1]
        found.append(metadata)
    return found


def _text(raw: bytes, texts: dict[bytes, str]) -> str:
    if (text := texts.get(raw)) is None:
        text = texts[raw] = raw.decode("utf-8", "surrogateescape")
    return text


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


def split_tensor(
    data: bytes, at: int, limit: int
) -> tuple[bytes, str, dict[str, str] | None, int, int]:
    """The head with the shape and type, the name, any external data, and where raw data starts."""
    start, stop = _payload(data, at)
    # A dimension can hold this byte too, but then what is before it is no whole message.
    if (name_at := data.find(_TENSOR_NAME, start, stop)) < 0 or stop > limit:
        raise LookupError
    name_start, name_stop = _payload(data, name_at)
    head, name = data[start:name_at], data[name_start:name_stop].decode()
    if not name:
        raise LookupError
    if data[name_stop] == _EXTERNAL_DATA:
        return head, name, _external_data(data, name_stop, stop), stop, stop
    raw_start, raw_stop = _payload(data, name_stop)
    if data[name_stop] != _RAW_DATA or raw_stop != stop:
        raise LookupError
    return head, name, None, raw_start, stop


def _external_data(data: bytes, at: int, stop: int) -> dict[str, str]:
    entries: dict[str, str] = {}
    while at < stop and data[at] == _EXTERNAL_DATA:
        key, value, at = split_entry(data, at, stop)
        if key in entries:
            raise LookupError
        entries[key] = value
    if data[at:stop] != IS_EXTERNAL:
        raise LookupError
    return entries


def split_value(data: bytes, at: int, limit: int) -> tuple[str, bytes, int]:
    """The name, and the tail with the type."""
    start, stop = _payload(data, at)
    name_start, name_stop = _payload(data, start)
    if data[start] != _VALUE_NAME or not name_start < name_stop <= stop <= limit:
        raise LookupError
    return data[name_start:name_stop].decode(), data[name_stop:stop], stop


def split_type(tail: bytes) -> tuple[int, list[int | str | None] | None]:
    """The element type and shape in a value's tail, if the writer would give just these bytes."""
    size = len(tail)
    start = bytes([_TYPE, (size - 2) & 0x7F, _TENSOR_TYPE, (size - 4) & 0x7F, _ELEMENT_TYPE])
    if size > _LONGEST_TYPE_BYTES or tail[:5] != start or not 0 < tail[5] < 0x80:
        raise LookupError
    if size == 6:
        return tail[5], None
    if tail[6] != _SHAPE or tail[7] != size - 8:
        raise LookupError
    dims: list[int | str | None] = []
    at = 8
    while at < size:
        stop = at + 2 + tail[at + 1]
        if tail[at] != _DIM or stop > size:
            raise LookupError
        dims.append(_dim(tail, at + 2, stop))
        at = stop
    return tail[5], dims


def _dim(data: bytes, at: int, stop: int) -> int | str | None:
    if at == stop:
        return None
    if data[at] == _DIM_PARAM and at + 2 + data[at + 1] == stop:
        return data[at + 2 : stop].decode()
    value, digits = data[stop - 1], stop - at - 1
    is_padded = value == 0 and digits > 1
    if data[at] != _DIM_VALUE or not 0 < digits <= 8 or value >= 0x80 or is_padded:
        raise LookupError
    for position in range(stop - 2, at, -1):
        if data[position] < 0x80:
            raise LookupError
        value = value << 7 | data[position] & 0x7F
    return value


def split_entry(data: bytes, at: int, limit: int) -> tuple[str, str, int]:
    """The key and the value."""
    key_start, key_stop, value_start, stop = _entry(data, at, limit)
    return data[key_start:key_stop].decode(), data[value_start:stop].decode(), stop


def _entry(data: bytes, at: int, limit: int) -> tuple[int, int, int, int]:
    """The bounds of the key and of the value."""
    start, stop = _payload(data, at)
    key_start, key_stop = _payload(data, start)
    value_start, value_stop = _payload(data, key_stop)
    if data[start] != _KEY or data[key_stop] != _VALUE or not value_stop == stop <= limit:
        raise LookupError
    return key_start, key_stop, value_start, stop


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
