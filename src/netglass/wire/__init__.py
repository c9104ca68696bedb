"""Protobuf's wire format, for picking messages apart or putting them together by hand.

Decoders take any bytes-like object and a position, and give the next position with the result.
The submodules are internal.
"""

from netglass.wire.errors import (
    FieldNumberError,
    LengthPastEndError,
    TruncatedError,
    TruncatedFixedError,
    TruncatedVarintError,
    VarintTooLongError,
    WireError,
    WireTypeError,
)
from netglass.wire.fields import (
    Field,
    WireType,
    decode_field,
    encode_bytes_field,
    encode_fixed32_field,
    encode_fixed64_field,
    encode_tag,
    encode_varint_field,
    iter_fields,
)
from netglass.wire.varint import decode_varint, encode_varint, to_signed

__all__ = [
    "Field",
    "FieldNumberError",
    "LengthPastEndError",
    "TruncatedError",
    "TruncatedFixedError",
    "TruncatedVarintError",
    "VarintTooLongError",
    "WireError",
    "WireType",
    "WireTypeError",
    "decode_field",
    "decode_varint",
    "encode_bytes_field",
    "encode_fixed32_field",
    "encode_fixed64_field",
    "encode_tag",
    "encode_varint",
    "encode_varint_field",
    "iter_fields",
    "to_signed",
]
