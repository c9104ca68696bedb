"""Protobuf's JSON mapping, read and written by the table of fields."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Mapping
from typing import Any

from netglass.errors import DecodeError, LimitError, NetglassError
from netglass.formats.onnx.messages import MODEL
from netglass.formats.onnx.schema import FieldDef, Message, Nesting, Record
from netglass.formats.onnx.text.numbers import NAN_PAYLOADS, number_texts, rounded
from netglass.formats.onnx.text.output import TextOutput
from netglass.formats.onnx.text.scanner import syntax_error
from netglass.limits import MAX_NESTING
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.text import quoted, suggestion, unicode_safe
from netglass.wire.fields import VARINT
from netglass.wire.scalars import BYTES, STRING
from netglass.wire.sources import blob_blocks

_STRING_OR_COMMENT = r'("(?:[^"\\]++|\\.)*+"?)|//[^\n]*|#[^\n]*|/\*.*?(?:\*/|\Z)'
_NON_FINITE = {"inf": '"Infinity"', "-inf": '"-Infinity"', "nan": '"NaN"', "-nan": '"NaN"'}


def field_name(key: str) -> str:
    """`opType` or `op_type` as the latter."""
    return key if key.islower() else re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", key)


def read(text: str, root: Message) -> Any:
    return _read_message(root, _parse(text), Nesting())


def write(model: Model, substitutes: Mapping[int, Tensor]) -> TextOutput:
    output = TextOutput(substitutes)
    _write_message(output, MODEL, model, "")
    output.write("\n")
    return output


def _parse(text: str, *, comments: bool = True) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if comments and text.startswith(("//", "/*", "#"), error.pos):
            return _parse(re.sub(_STRING_OR_COMMENT, _blanked, text, flags=re.S), comments=False)
        message = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
        raise syntax_error(text, error.pos, message) from None
    except RecursionError:
        raise LimitError(f"the JSON nests far past the limit of {MAX_NESTING} levels") from None
    except ValueError:
        raise DecodeError("a number has thousands of digits") from None


def _blanked(match: re.Match[str]) -> str:
    """A string as it is, and a comment as spaces, so that lines and columns stay."""
    return match[1] or re.sub(r"[^\n]", " ", match[0])


def _read_message(message: Message, data: Any, nesting: Nesting) -> Any:
    if not isinstance(data, dict):
        raise _wrong("an object", data)
    if message.nests:
        nesting.enter(message)
    record = Record()
    for key, value in data.items():
        field = message.by_name.get(field_name(key))
        if field is None:
            advice = suggestion(field_name(key), message.by_name)
            raise DecodeError(f"{message.name} has no field {quoted(key)}", help=advice)
        if value is None or (field.repeated and value == []):
            continue
        if rival := message.rival(field, record):
            raise DecodeError(f"{message.name} has both {quoted(rival)} and {quoted(key)}")
        record[field.name] = _read_field(field, value, nesting)
    if message.nests:
        nesting.leave(message)
    return message.build(record)


def _read_field(field: FieldDef, value: Any, nesting: Nesting) -> Any:
    items: list[Any] = []
    try:
        if field.repeated and not isinstance(value, list):
            raise _wrong("a list", value)
        for item in value if field.repeated else [value]:
            if field.message is None:
                items.append(_read_scalar(field, item))
            else:
                items.append(_read_message(field.message, item, nesting))
    except NetglassError as error:
        error.within(f"{field.name}[{len(items)}]" if field.repeated else field.name)
        raise
    return items if field.repeated else items[0]


def _read_scalar(field: FieldDef, value: Any) -> Any:
    scalar = field.scalar
    try:
        if isinstance(value, bool):
            raise TypeError
        if scalar is STRING:
            return str.encode(value, "utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
        if scalar is BYTES:
            return base64.b64decode(value + "=" * (-len(value) % 4), b"-_", validate=True)
        if field.enum is not None:
            return field.enum_number(str(value))
        if scalar.wire_type != VARINT:
            return float(value) if field.repeated else rounded(float(value), scalar)
        if isinstance(value, float) and not value.is_integer():
            raise ValueError
        return scalar.check(int(value))
    except (TypeError, ValueError, KeyError, OverflowError):
        wanted = f"one of {', '.join(field.enum.values())}" if field.enum else scalar.name
        raise _wrong("base64" if scalar is BYTES else wanted, value) from None


def _wrong(wanted: str, value: Any) -> DecodeError:
    kinds: dict[type, str] = {dict: "an object", list: "a list"}
    found = kinds.get(type(value)) or json.dumps(value)[:40]
    return DecodeError(f"expected {wanted}, found {found}")


def _write_message(output: TextOutput, message: Message, item: Any, indent: str) -> None:
    record, inner = output.fields_of(message, item), indent + "  "
    output.write("{")
    for position, (name, value) in enumerate(record.items()):
        field = message[name]
        output.write(f'{"," if position else ""}\n{inner}"{name}": {"[" if field.repeated else ""}')
        if field.message is None:
            _write_scalars(output, field, value if field.repeated else [value])
        elif not field.repeated:
            _write_message(output, field.message, value, inner)
        else:
            for index, each in enumerate(value):
                output.write(f"{',' if index else ''}\n{inner}  ")
                _write_message(output, field.message, each, inner + "  ")
            output.write(f"\n{inner}")
        output.write("]" if field.repeated else "")
    output.write(f"\n{indent}}}" if record else "}")


def _write_scalars(output: TextOutput, field: FieldDef, values: Any) -> None:
    scalar = field.scalar
    if scalar is BYTES:
        for index, value in enumerate(values):
            output.write(', "' if index else '"')
            for block in blob_blocks(value, 3 << 18):  # Whole groups of three need no padding.
                output.write(base64.b64encode(block).decode())
            output.write('"')
        return
    if scalar is STRING:
        safe = list(map(unicode_safe, values))
        if safe != list(values):
            output.losses.add(r"bytes that are not UTF-8 in names (now spelt \xNN)")
        texts = [json.dumps(text, ensure_ascii=False) for text in safe]
    elif field.enum is not None:
        texts = [f'"{field.enum[value]}"' for value in values]
    else:
        texts = number_texts(scalar, values, output.losses)
        if scalar.wire_type != VARINT:
            output.losses.update([NAN_PAYLOADS] if "-nan" in texts else [])
            texts = [_NON_FINITE.get(text, text) for text in texts]
        elif scalar.bits == 64:  # JavaScript would round them as numbers.
            texts = [f'"{text}"' for text in texts]
    output.write(", ".join(texts))
