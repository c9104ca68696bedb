"""The headers around a FlatBuffer: EDL files, and the PDL packs that hold several."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import NamedTuple

from netglass.errors import DecodeError, UsageError
from netglass.text import quoted
from netglass.wire.errors import FETCH_AGAIN

PACK_KINDS = ("PDL1", "PDL2", "PDL3")
DEFAULT_PACK_VERSION = "v1.0"

_ALIGNMENT = 16
_ENTRY = struct.Struct("<3I")
_VERSION, _SIZE, _DIGEST = slice(4, 20), slice(20, 24), slice(24, 56)


class Header(NamedTuple):
    kind: str
    """`EDL1` or `EDL2`, by how the file is laid out."""
    encrypted: bool
    start: int
    stop: int


def read_header(data: bytes | memoryview, name: str) -> Header:
    if len(data) < 16:
        raise DecodeError(f"{name} is cut short, inside its header", file=name, help=FETCH_AGAIN)
    magic, mode, length, first_word = struct.unpack_from("<4s3I", data)
    if magic not in (b"EDL1", b"EDL2") or mode > 1:
        detail = f"its header is {bytes(data[:12]).hex(' ')}"
        raise DecodeError(f"{name} is damaged", file=name, detail=detail, help="export it again")
    # Some files say EDL1 and are EDL2 in every other way. No payload starts with a zero offset.
    kind, start = ("EDL1", 12) if magic == b"EDL1" and first_word else ("EDL2", 16)
    if length > len(data) - start:
        detail = f"it needs {length:,} bytes and {len(data) - start:,} remain"
        message = f"{name} is cut short"
        raise DecodeError(message, file=name, offset=start, detail=detail, help=FETCH_AGAIN)
    return Header(kind, bool(mode), start, start + length)


def with_header(payload: bytes, *, encrypted: bool, kind: str = "EDL2") -> bytes:
    header = struct.pack("<4s2I", kind.encode(), encrypted, len(payload))
    return header + (bytes(4) if kind == "EDL2" else b"") + payload


class Pack(NamedTuple):
    kind: str
    version: str
    members: dict[str, memoryview]
    """Whole EDL files, by name and in order."""
    intact: bool = True
    """False if a PDL3's size or digest is wrong."""


def read_pack(data: bytes, name: str) -> Pack:
    kind, view = data[:4].decode(), memoryview(data)
    first = _entries_start(kind)
    count = int.from_bytes(data[first - 4 : first], "little")
    if not 0 < count <= (len(data) - first) // _ENTRY.size:
        detail = f"it lists {count:,} members in {len(data):,} bytes"
        raise _damaged_pack(name, detail)
    members, name_bytes = {}, 0
    for start, name_start, length in _ENTRY.iter_unpack(view[first : first + count * _ENTRY.size]):
        name_bytes += length
        if max(name_start + length, name_bytes, start) > len(data):
            raise _damaged_pack(name, "an entry leads past its end")
        member = data[name_start : name_start + length].decode("utf-8", "surrogateescape")
        if member in members:
            raise _damaged_pack(name, f"two members are named {quoted(member)}")
        members[member] = view[start : start + read_header(view[start:], f"{name}/{member}").stop]
    if kind != "PDL3":
        return Pack(kind, "", members)
    version = data[_VERSION].partition(b"\0")[0].decode("ascii", "replace")
    size = int.from_bytes(data[_SIZE], "little")
    return Pack(kind, version, members, size <= len(data) and _digest(data[:size]) == data[_DIGEST])


def write_pack(members: Mapping[str, bytes], kind: str, version: str) -> bytes:
    if not (version.isascii() and version.isprintable() and len(version) < 16):
        raise UsageError(f"a pack's version is up to 15 ASCII characters, not {quoted(version)}")
    alignment = 1 if kind == "PDL1" else _ALIGNMENT
    names = [name.encode("utf-8", "surrogateescape") for name in members]
    name_start = _entries_start(kind) + _ENTRY.size * len(members)
    pack = bytearray(kind.encode().ljust(name_start, b"\0") + b"".join(names))
    struct.pack_into("<I", pack, _entries_start(kind) - 4, len(members))
    for index, (name, data) in enumerate(zip(names, members.values(), strict=True)):
        pack += bytes(-len(pack) % alignment)
        entry = _entries_start(kind) + index * _ENTRY.size
        _ENTRY.pack_into(pack, entry, len(pack), name_start, len(name))
        pack += data
        name_start += len(name)
    pack += bytes(-len(pack) % alignment)
    if kind == "PDL3":
        pack[_VERSION] = version.encode().ljust(16, b"\0")
        pack[_SIZE] = len(pack).to_bytes(4, "little")
        pack[_DIGEST] = _digest(bytes(pack))
    return bytes(pack)


def _entries_start(kind: str) -> int:
    return 60 if kind == "PDL3" else 8


def _digest(pack: bytes) -> bytes:
    import hashlib

    return hashlib.sha256(pack[: _DIGEST.start] + bytes(32) + pack[_DIGEST.stop :]).digest()


def _damaged_pack(name: str, detail: str) -> DecodeError:
    message = f"the pack {name} is damaged or cut short"
    return DecodeError(message, file=name, detail=detail, help="fetch it or pack it again")
