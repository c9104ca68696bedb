"""Opening a model or a lone tensor, whatever its form."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from netglass.errors import FileError, NetglassError, NotAModelError, UsageError
from netglass.formats import forms
from netglass.formats.detect import Detected, Wrapper, detect, empty_file, wrapper_of
from netglass.formats.form import Decoded, Form, Key, ReadRequest
from netglass.formats.inputs import Input, Opened, open_input
from netglass.formats.onnx.external import DataFolder, attach_data_files, location_of
from netglass.formats.onnx.messages import MODEL
from netglass.model.graph import Graph
from netglass.model.model import Model, Origin
from netglass.model.tensor import DataFile, Tensor
from netglass.model.walk import external_tensors
from netglass.wire.reads import reading
from netglass.wire.sources import FileSource, Source

if TYPE_CHECKING:
    from netglass.formats.archives import Archive

Folders: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_MOST_TRIES = 20


def load(
    source: Input,
    *,
    format: str | None = None,
    key: Key | None = None,
    member: str | None = None,
    data_dir: Folders | None = None,
    allow_hidden_data: bool = False,
    mmap: bool = True,
) -> Model:
    """Open a model from a path, a URL, bytes, a binary file or a `ModelProto`. Reads no weights.

    `format` names the form, which is otherwise told from the content. `key` decrypts ESP-DL.
    `member` chooses one model of an archive, pack or repository. `data_dir` is where external data
    lies, if not beside the model; `allow_hidden_data` lets it lie in a hidden file or folder. With
    `mmap=False` all files are read whole and closed.
    """
    found, name = load_any(
        source,
        format=format,
        key=key,
        member=member,
        data_dir=data_dir,
        allow_hidden_data=allow_hidden_data,
        mmap=mmap,
    )
    if isinstance(found, Tensor):
        raise NotAModelError(
            f"{name} is a single tensor ({found.type}), not a model",
            file=name,
            help="see it with `netglass tensor`, or with ng.load_tensor in Python",
        )
    return found


def load_tensor(
    source: Input,
    *,
    member: str | None = None,
    data_dir: Folders | None = None,
    allow_hidden_data: bool = False,
) -> Tensor:
    """Open a file that holds one tensor, such as a test's `input_0.pb`."""
    found, name = load_any(
        source, member=member, data_dir=data_dir, allow_hidden_data=allow_hidden_data
    )
    if isinstance(found, Model):
        raise UsageError(f"{name} is a model, not a single tensor", file=name, help="use ng.load")
    return found


class _LoadOptions(NamedTuple):
    format: str | None = None
    key: Key | None = None
    member: str | None = None
    data_dir: Folders | None = None
    allow_hidden_data: bool = False
    mmap: bool = True

    @property
    def data_dirs(self) -> list[Path]:
        if isinstance(self.data_dir, str | os.PathLike):
            return [Path(self.data_dir)]
        return list(map(Path, self.data_dir or ()))


def load_any(given: Input, **settings: Any) -> tuple[Model | Tensor, str]:
    """What the input holds, and what messages call it. Takes the options of `load`."""
    options = _LoadOptions(**settings)
    for _ in range(_MOST_TRIES):
        with reading() as files:
            opened = open_input(given, mapped=options.mmap, member=options.member)
            found, origin = _load(opened, options)
        # A save replaces the model before its data. So if the model is still there, they match.
        if not origin.has_external_data or not _was_replaced(opened):
            if isinstance(found, Model):
                found.origin = origin._replace(files=frozenset(files))
            return found, origin.name or opened.name
        given = opened.name
    message = f"{opened.name} keeps changing while it is read"
    raise FileError(message, file=opened.name, help="wait for the program that writes it")


def decode(path: Path) -> Model | Tensor:
    """The structure in a file that is no archive. No data file is opened, and none stays open."""
    with closing(open_input(path, mapped=True).source) as file:
        source, _ = _unwrap(file, file.name)
        form, root = detect(source, file.name)
        return _as_model(form.read(ReadRequest(source, file.name, root)).content)


def _was_replaced(opened: Opened) -> bool:
    return isinstance(opened.source, FileSource) and not opened.source.is_file(opened.name)


def _load(opened: Opened, options: _LoadOptions) -> tuple[Model | Tensor, Origin]:
    outer, name, path, root, member = opened
    if path is not None and outer.size == 0:
        raise empty_file(name)
    unpacked, archive = _unwrap(outer, name)
    source, chosen = unpacked, ""
    if archive is not None:
        chosen, member = archive.choose(member), None
        source, name = archive.open(chosen), f"{name}/{chosen}"

    form, root = (forms.BINARY, root) if root else _identify(source, name, options.format)
    decoded = _read(form, ReadRequest(source, name, root, options.key, member))
    if member is not None and decoded.pack is None:
        raise UsageError(f"{name} holds one model, so it has no members", file=name)
    found, external, pack = _as_model(decoded.content), decoded.external, decoded.pack
    if external is None:
        external = external_tensors(found)

    open_location: Callable[[str], DataFile]
    allow_hidden = options.allow_hidden_data
    if options.data_dirs or not (archive or outer.is_remote):
        open_location = DataFolder(path, options.data_dirs, allow_hidden=allow_hidden).open
    elif archive is not None:
        open_location = partial(archive.data_file, chosen, allow_hidden=allow_hidden)
    else:
        from netglass.formats.remote.opening import data_files_beside

        locations = dict.fromkeys(map(location_of, external))
        open_location = data_files_beside(outer, locations, allow_hidden=allow_hidden).__getitem__
    data_files = attach_data_files(external, open_location)
    sources = tuple(dict.fromkeys([outer, unpacked, source, *data_files]))
    if not options.mmap:
        for each in sources:
            each.detach()
    return found, Origin(
        source.name,
        path and Path(os.path.realpath(path)),
        source.size,
        form.name,
        sources,
        decoded.container,
        has_external_data=bool(external),
        data_files=tuple(each.name for each in data_files),
        in_archive=archive is not None,
        member=chosen or (pack.member if pack else ""),
        members=tuple(archive.models) if archive else pack.members if pack else (),
        pack=pack,
    )


def _unwrap(source: Source, name: str) -> tuple[Source, Archive | None]:
    """What lies inside any compression, and the archive that this is, if it is one."""
    if wrapper_of(source) is None:
        return source, None
    from netglass.formats.archives import Archive, Unpacker

    unpacker = Unpacker(name)
    if wrapper_of(source) is Wrapper.COMPRESSED:
        source = unpacker.decompress(source)
    wrapper = wrapper_of(source)
    if wrapper is None or wrapper is Wrapper.COMPRESSED:
        return source, None
    return source, Archive(source, wrapper, unpacker)


def _identify(source: Source, name: str, format: str | None) -> Detected:
    if format is None:
        return detect(source, name)
    form = forms.form_named(format)
    # A fragment of a binary model may look like a tensor or a graph. Text names its fields.
    return Detected(form, (form.is_text and form.detect(source, name)) or MODEL)


def _read(form: Form, request: ReadRequest) -> Decoded:
    try:
        return form.read(request)
    except NetglassError as error:
        error.file = error.file or request.name
        raise


def _as_model(found: Model | Graph | Tensor) -> Model | Tensor:
    return Model(found) if isinstance(found, Graph) else found
