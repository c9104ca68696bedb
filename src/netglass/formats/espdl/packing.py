"""Packing several ESP-DL files into one for a flash partition, and taking a pack apart."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from netglass.errors import UsageError, file_errors
from netglass.formats.espdl import containers
from netglass.formats.espdl.files import build_pack, is_pack, read_model
from netglass.formats.espdl.keys import read_key
from netglass.formats.file_names import local_name, stored_name
from netglass.formats.form import Key
from netglass.formats.inputs import open_input
from netglass.formats.paths import as_path
from netglass.formats.remote.urls import Url, is_url
from netglass.text import listing, quoted
from netglass.wire.atomic import Transaction, replacing
from netglass.wire.reads import reading


@reading()
def pack(
    models: Iterable[str | os.PathLike[str]],
    path: str | os.PathLike[str],
    *,
    kind: str = "PDL2",
    version: str = containers.DEFAULT_PACK_VERSION,
    key: Key | None = None,
) -> list[str]:
    """Pack .espdl files under their file names, sorted, and give those names.

    Only PDL3 stores `version`. `key` is needed only to rewrite an encrypted EDL1 file as EDL2.
    """
    if kind not in containers.PACK_KINDS:
        raise UsageError(f"a pack is {listing(containers.PACK_KINDS, last='or')}, not {kind!r}")
    members: dict[str, bytes] = {}
    target = as_path(path, "name the pack to write")
    given = models if isinstance(models, Iterable) and not isinstance(models, str) else [models]
    advice = "a member is named after its file, so ng.save the model and give that path"
    for model in sorted((_source(each, advice) for each in given), key=os.path.basename):
        data = _read(model)
        if not data.startswith(b"EDL"):
            what = "a pack itself: unpack it first" if is_pack(data) else "not an ESP-DL model"
            raise UsageError(f"{model} is {what}", file=str(model))
        if (name := stored_name(os.path.basename(model))) in members:
            raise UsageError(f"two models are named {quoted(name)}", help="rename one")
        if not containers.read_header(data, str(model)).encrypted:
            read_model(data, str(model), None)  # Damage is better found here than on the chip.
        members[name] = data
    if not members:
        raise UsageError("a pack needs at least one model")
    packed = build_pack(members, kind, version, None if key is None else read_key(key))
    with replacing(target) as file:
        file.write(packed)
    return list(members)


@reading()
def unpack(path: str | os.PathLike[str], folder: str | os.PathLike[str]) -> list[Path]:
    """Write each member of a pack to `folder`, as it is, and give the paths.

    The pack has its say only in the stem of an .espdl file, and no file is replaced.
    """
    path, home = _source(path, "name the pack"), as_path(folder, "name the folder")
    data = _read(path)
    if not is_pack(data):
        raise UsageError(f"{path} is not an ESP-DL pack", file=os.fspath(path))
    members = containers.read_pack(data, os.fspath(path)).members
    names = [_file_name(member, position) for position, member in enumerate(members)]
    if len(set(map(str.casefold, names))) < len(names):
        advice = "take them out one by one: netglass convert PACK OUT.espdl --member 0"
        raise UsageError(f"the members of {path} have names unfit for files", help=advice)
    files = {home / name: bytes(file) for name, file in zip(names, members.values(), strict=True)}
    new = {target: file for target, file in files.items() if not _holds(target, file)}
    if taken := [str(target) for target in new if os.path.lexists(target)]:
        message = f"{path} would replace {listing(taken)}"
        raise UsageError(message, file=taken[0], help="unpack it to an empty folder")
    with file_errors("create", folder):
        home.mkdir(parents=True, exist_ok=True)
    with Transaction() as transaction:
        transaction.commit([(transaction.write(to, [file]), to) for to, file in new.items()])
    return list(files)


def _file_name(member: str, position: int) -> str:
    name = PureWindowsPath(member).name.replace(":", "_").lstrip(".-")
    name = local_name(name) if name and name.isprintable() else str(position)
    return name if name.lower().endswith(".espdl") else f"{name}.espdl"


def _holds(path: Path, data: bytes) -> bool:
    with file_errors("read", path):
        return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


def _source(given: object, advice: str) -> Url | Path:
    return Url(given) if isinstance(given, str) and is_url(given) else as_path(given, advice)


def _read(path: Url | Path) -> bytes:
    source = open_input(path, mapped=False).source
    return source.read(0, source.size)
