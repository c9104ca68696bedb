"""Protobuf's text format, read and written by the table of fields."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from netglass.formats.onnx.messages import MODEL
from netglass.formats.onnx.schema import FieldDef, Message, Nesting, Record
from netglass.formats.onnx.text import scanner as tokens
from netglass.formats.onnx.text.numbers import number_texts, rounded
from netglass.formats.onnx.text.output import TextOutput
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.text import quoted, suggestion
from netglass.wire.fields import LENGTH_DELIMITED, VARINT
from netglass.wire.scalars import STRING
from netglass.wire.sources import blob_blocks

_CLOSING = {"{": "}", "<": ">"}
_NAMED_ESCAPES = {
    **{bytes([char]): bytes([char]) for char in b"\\'\"?"},
    **{
        bytes([name]): bytes([char])
        for name, char in zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True)
    },
}
_ESCAPE = re.compile(
    rb"\\(?:([0-3]?[0-7]{1,2})|[xX]([0-9a-fA-F]{1,2})|(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(.))", re.S
)
_AS_IN_PYTHON = re.compile(rb"""(?:[^\\]++|\\(?:[0-3][0-7]{2}|[\\'"nrt]))*+""")
_BYTE_ESCAPES = [chr(byte) if 0x20 <= byte < 0x7F else f"\\{byte:03o}" for byte in range(256)]
for _name in "nrt\"'\\":
    _BYTE_ESCAPES[_NAMED_ESCAPES[_name.encode()][0]] = "\\" + _name


def read(text: str, root: Message) -> Any:
    return _PrototextReader(text).message(root, closing="")


def write(model: Model, substitutes: Mapping[int, Tensor]) -> TextOutput:
    output = TextOutput(substitutes)
    _write_message(output, MODEL, model, "")
    return output


class _PrototextReader(tokens.Scanner):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._nesting = Nesting()

    def message(self, message: Message, closing: str) -> Any:
        if message.nests:
            self._nesting.enter(message)
        record = Record()
        while not self.accept(closing):
            field = self._field_name(message, record, closing)
            if not self.accept(":") and field.message is None:
                raise self.expected("':'")
            if not field.repeated:
                record[field.name] = self._value(field)
            elif self.accept("["):
                for _ in self.until("]"):
                    record.setdefault(field.name, []).append(self._value(field))
            else:
                record.setdefault(field.name, []).append(self._value(field))
            if self.token in (",", ";"):
                self.take()
        if message.nests:
            self._nesting.leave(message)
        return message.build(record)

    def _field_name(self, message: Message, record: Record, closing: str) -> FieldDef:
        if self.kind != tokens.WORD:
            raise self.expected(f"a field name or {quoted(closing)}" if closing else "a field name")
        field = message.by_name.get(self.token)
        if field is None:
            advice = suggestion(self.token, message.by_name)
            raise self.error(f"{message.name} has no field {quoted(self.token)}", advice)
        if rival := message.rival(field, record):
            raise self.error(f"{message.name} already has {quoted(rival)}", "give only one")
        self.take()
        return field

    def _value(self, field: FieldDef) -> Any:
        if field.message is not None:
            closing = self.convert("'{'", _CLOSING.__getitem__)
            return self.message(field.message, closing)
        scalar = field.scalar
        if field.wire_type == LENGTH_DELIMITED:
            data = self._string()
            return data.decode("utf-8", "surrogateescape") if scalar is STRING else data
        if field.enum is not None:
            return self.convert(f"one of {', '.join(field.enum.values())}", field.enum_number)
        if field.wire_type == VARINT:
            return self.convert("an integer", lambda token: scalar.check(_integer(token)))
        value = self.convert("a number", _float)
        return value if field.repeated else rounded(value, scalar)

    def _string(self) -> bytes:
        if self.kind != tokens.STRING:
            raise self.expected("a quoted string")
        parts = []
        while self.kind == tokens.STRING:  # Adjacent strings are one.
            if "\n" in self.token:
                raise self.error("this string is not closed on its line", "close it, or write \\n")
            parts.append(self.convert("a string with valid escapes", _unescaped))
        return b"".join(parts)


def _integer(token: str) -> int:
    digits = token.removeprefix("-")
    return int(token, 8) if digits.isdigit() and digits.startswith("0") else int(token, 0)


def _float(token: str) -> float:
    try:
        return float(token)
    except ValueError:
        return float(token[:-1]) if token[-1:] in ("f", "F") else float(int(token, 16))


def _unescaped(token: str) -> bytes:
    data = token[1:-1].encode("utf-8", "surrogateescape")
    if b"\\" not in data:
        return data
    if _AS_IN_PYTHON.fullmatch(data):  # Weights come this way, and the codec is far faster.
        return data.decode("unicode_escape").encode("latin-1")
    return _ESCAPE.sub(_escaped_bytes, data)


def _escaped_bytes(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, code_point, name = match.groups()
    if code_point:
        return chr(min(int(code_point[1:], 16), 0x110000)).encode()
    return _NAMED_ESCAPES[name] if name else bytes([int(octal or hexadecimal, 8 if octal else 16)])


def _write_message(output: TextOutput, message: Message, item: Any, indent: str) -> None:
    for name, value in output.fields_of(message, item).items():
        field = message[name]
        values = value if field.repeated else [value]
        if field.message is not None:
            for each in values:
                output.write(f"{indent}{name} {{\n")
                _write_message(output, field.message, each, indent + "  ")
                output.write(f"{indent}}}\n")
        elif field.wire_type == LENGTH_DELIMITED:
            for each in values:
                output.write(f'{indent}{name}: "')
                _write_string(output, each)
                output.write('"\n')
        elif field.enum is not None:
            output.write(f"{indent}{name}: {field.enum[value]}\n")
        else:
            for text in number_texts(field.scalar, values, output.losses):
                output.write(f"{indent}{name}: {text}\n")


def _write_string(output: TextOutput, value: Any) -> None:
    if isinstance(value, str) and value.isprintable():
        output.write(value.translate(_BYTE_ESCAPES[:0x80]))
        return
    data = value.encode("utf-8", "surrogateescape") if isinstance(value, str) else value
    for block in blob_blocks(data):
        output.write(block.decode("latin-1").translate(_BYTE_ESCAPES))
