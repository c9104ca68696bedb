import pickle
import struct

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import netglass as ng
from netglass import wire
from netglass.wire.floats import decode_floats, encode_floats
from netglass.wire.varint_arrays import decode_varint_blocks

int64s = st.integers(-(2**63), 2**63 - 1)


def test_300_is_ac_02_and_decoding_gives_the_next_position():
    assert wire.encode_varint(300) == b"\xac\x02"
    assert wire.decode_varint(b"\xff\xac\x02\x01", 1) == (300, 3)


@given(int64s)
def test_varint_fields_are_protobufs(number):
    expected = onnx.ModelProto(ir_version=number).SerializeToString()

    assert wire.encode_varint_field(1, number) == expected
    field, position = wire.decode_field(expected)
    assert (field.number, wire.to_signed(field.value), position) == (1, number, len(expected))


def test_each_wire_type_encodes_and_decodes():
    data = b"".join(
        [
            wire.encode_varint_field(1, 7),
            wire.encode_fixed32_field(2, 1.5),
            wire.encode_fixed64_field(3, -2),
            wire.encode_bytes_field(20, "é"),
            wire.encode_tag(4, wire.WireType.START_GROUP) + b"\x08\x01" + wire.encode_tag(4, 4),
        ]
    )

    assert data.hex(" ") == (
        "08 07 15 00 00 c0 3f 19 fe ff ff ff ff ff ff ff a2 01 02 c3 a9 23 08 01 24"
    )
    assert list(wire.iter_fields(memoryview(data))) == [
        (1, 0, 7),
        (2, 5, 0x3FC00000),
        (3, 1, 2**64 - 2),
        (20, 2, b"\xc3\xa9"),
        (4, 3, b"\x08\x01"),
    ]


@pytest.mark.parametrize(
    ("data", "kind", "offset"),
    [
        (b"\x08\x80", wire.TruncatedVarintError, 1),
        (b"\x08", wire.TruncatedVarintError, 1),
        (b"\x0d\x00\x00", wire.TruncatedFixedError, 1),
        (b"\x09" + bytes(7), wire.TruncatedFixedError, 1),
        (b"\x08" + b"\x80" * 10 + b"\x01", wire.VarintTooLongError, 1),
        (b"\x0a\x05ab", wire.LengthPastEndError, 2),
        (b"\x08\x01\x0e", wire.WireTypeError, 2),
        (b"\x0f", wire.WireTypeError, 0),
        (b"\x0c", wire.WireTypeError, 0),
        (b"\x0b\x14", wire.WireTypeError, 1),
        (b"\x00\x00", wire.FieldNumberError, 0),
    ],
)
def test_each_fault_has_its_own_error(data, kind, offset):
    with pytest.raises(ng.NetglassError) as raised:
        list(wire.iter_fields(data))

    assert (type(raised.value), raised.value.offset) == (kind, offset)


def test_a_length_past_the_end_says_what_is_needed_and_what_remains():
    with pytest.raises(wire.LengthPastEndError, match="needs 5 bytes and 2 remain") as raised:
        wire.decode_field(b"\x0a\x05ab")

    copy = pickle.loads(pickle.dumps(raised.value))
    assert (copy.needed, copy.remaining, copy.offset) == (5, 2, 2)


@pytest.mark.parametrize(
    "encode",
    [
        lambda: wire.encode_varint(2**64),
        lambda: wire.encode_varint(-(2**63) - 1),
        lambda: wire.encode_tag(0, 0),
        lambda: wire.encode_tag(1, 6),
        lambda: wire.encode_fixed32_field(1, 2**32),
    ],
)
def test_what_cannot_be_encoded_is_refused(encode):
    with pytest.raises(ng.UsageError):
        encode()


def test_groups_nest_only_to_the_limit():
    with pytest.raises(ng.LimitError, match="64"):
        wire.decode_field(b"\x0b" * 100_000)


@given(st.lists(st.integers(0, 2**32 - 1) | st.sampled_from([0x7F800001, 0xFFA00000])))
def test_every_float32_keeps_its_bits(patterns):
    data = struct.pack(f"<{len(patterns)}I", *patterns)

    assert encode_floats(decode_floats(data, 4), 4) == data


def test_floats_too_large_for_float32_become_infinite():
    assert decode_floats(encode_floats([1e39, -1e39, 1.0], 4), 4) == (np.inf, -np.inf, 1.0)


@given(st.lists(int64s, min_size=1), st.integers(1, 25))
def test_varints_decode_across_blocks_of_any_size(numbers, size):
    data = b"".join(map(wire.encode_varint, numbers))
    blocks = [data[start : start + size] for start in range(0, len(data), size)]

    assert np.concatenate(list(decode_varint_blocks(blocks))).view(np.int64).tolist() == numbers
