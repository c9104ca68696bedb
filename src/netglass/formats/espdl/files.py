"""Whole ESP-DL files: opening them, and saving a model as it came unless it has changed."""

from __future__ import annotations

from typing import Literal, NamedTuple

from netglass.errors import DecodeError, NetglassError, UsageError, warn
from netglass.formats.espdl import containers
from netglass.formats.espdl.containers import Pack
from netglass.formats.espdl.keys import crypt, read_key
from netglass.formats.espdl.reader import read_payload
from netglass.formats.form import Decoded, Key
from netglass.formats.members import choose_member
from netglass.model.model import Model, PackEntry


class Container(NamedTuple):
    """What a model came in."""

    data: bytes
    """The model's own file, with whatever follows its payload."""
    key: bytes | None
    """If it was encrypted."""
    pack: bytes = b""
    member: str = ""
    was_chosen: bool = False
    """Whether the member was asked for. If not, the model stands for the whole pack."""

    def __repr__(self) -> str:  # Never the key.
        return f"<Container of {len(self.data):,} bytes>"


def is_pack(data: bytes) -> bool:
    return data[:4].decode("latin-1") in containers.PACK_KINDS


def open_espdl(data: bytes, name: str, key: Key | None, member: str | None) -> Decoded:
    """Of a pack, the member named or numbered, or else the first, as the runtime does."""
    secret = None if key is None else read_key(key)
    if not is_pack(data):
        container = Container(data, _key_used(data, name, secret))
        return Decoded(read_model(data, name, secret), container=container)
    pack = containers.read_pack(data, name)
    if not pack.intact:
        warn(f"the size or SHA-256 digest of {name} is wrong, so the pack is probably damaged")
    chosen, members = _choose(pack, name, member), tuple(pack.members)
    file, name = bytes(pack.members[chosen]), f"{name}/{chosen}"
    container = Container(file, _key_used(file, name, secret), data, chosen, member is not None)
    entry = PackEntry(data, chosen, members)
    try:
        return Decoded(read_model(file, name, secret), container=container, pack=entry)
    except NetglassError as error:
        error.members = members  # Another one may open.
        raise


def _choose(pack: Pack, name: str, member: str | None) -> str:
    names = list(pack.members)
    by_position = {str(position): each for position, each in enumerate(names)}
    aliases = {each.removesuffix(".espdl"): each for each in names} | by_position
    if member is None or member in pack.members:
        return names[0] if member is None else member
    return aliases[member] if member in aliases else choose_member(name, names, member)


def _key_used(data: bytes, name: str, key: bytes | None) -> bytes | None:
    return key if containers.read_header(data, name).encrypted else None


def read_model(data: bytes, name: str, key: bytes | None) -> Model:
    header = containers.read_header(data, name)
    if header.encrypted and key is None:
        advice = "give its key with --key (key= in Python), as hex or a file"
        raise UsageError(f"{name} is encrypted", file=name, help=advice, needs="key")
    try:
        return read_payload(_payload(data, key), name, counts_bytes=header.kind == "EDL1")
    except DecodeError as error:
        if header.encrypted:  # There is no checksum, so nothing else shows a wrong key.
            message = f"the key is wrong for {name}, or the file is damaged"
            advice = "use the key that the export of this very file printed"
            raise DecodeError(message, file=name, help=advice, needs="key") from None
        raise DecodeError(
            f"{name} is damaged",
            file=name,
            where=error.where,
            offset=error.offset and error.offset + header.start,
            detail=f"read as ESP-DL, {error.message}",
            help="fetch the file again, or export the model again",
        ) from None
    except NetglassError as error:
        error.file = name
        raise


def _payload(data: bytes, key: bytes | None) -> bytes:
    header = containers.read_header(data, "")
    payload = data[header.start : header.stop]
    return crypt(payload, key) if header.encrypted and key else payload


def container_of(model: Model) -> Container | None:
    found = model.origin and model.origin.container
    return found if isinstance(found, Container) else None


def encode_espdl(
    model: Model, encrypt: Key | Literal[False] | None = None, *, over_source: bool = False
) -> bytes:
    """The model's file. One that came in a pack goes back into it, unless it was picked out."""
    if model.format != "espdl":
        raise UsageError(
            "turning ONNX into ESP-DL is quantisation, which is the job of Espressif's esp-ppq",
            help="pip install esp-ppq, and call espdl_quantize_onnx with calibration data",
        )
    container = container_of(model)
    old_key = container.key if container else None
    key = old_key if encrypt is None else None if encrypt is False else read_key(encrypt)
    if container is None or read_model(container.data, "", old_key) != model:
        file = _as_edl2(model, key)
    elif key == old_key:
        file = container.data
    else:
        kind = containers.read_header(container.data, "").kind
        file = _sealed(_payload(container.data, old_key), key, kind)
    if container is None or not container.pack or (container.was_chosen and not over_source):
        return file
    return container.pack if file == container.data else _repacked(container, file)


def _as_edl2(model: Model, key: bytes | None) -> bytes:
    from netglass.formats.espdl.writer import write_payload

    return _sealed(write_payload(model), key, "EDL2")


def _sealed(payload: bytes, key: bytes | None, kind: str) -> bytes:
    payload = crypt(payload, key) if key else payload
    return containers.with_header(payload, encrypted=key is not None, kind=kind)


def _repacked(container: Container, file: bytes) -> bytes:
    pack = containers.read_pack(container.pack, "")
    members = {name: bytes(data) for name, data in pack.members.items()} | {container.member: file}
    kind = "PDL2" if pack.kind == "PDL1" and file.startswith(b"EDL2") else pack.kind
    return build_pack(members, kind, pack.version, container.key)


def build_pack(members: dict[str, bytes], kind: str, version: str, key: bytes | None) -> bytes:
    """The runtime takes each member's layout from the pack's kind, so EDL1 may need rewriting."""
    files = {}
    for name, data in members.items():
        header = containers.read_header(data, name)
        if kind == "PDL1" and header.kind != "EDL1":
            raise UsageError(f"a PDL1 pack can't hold {name}, which is EDL2", help="pack as PDL2")
        if kind != "PDL1" and header.kind == "EDL1":
            files[name] = _as_edl2(read_model(data, name, key), _key_used(data, name, key))
        else:
            files[name] = data[: header.stop]
    return containers.write_pack(files, kind, version)
