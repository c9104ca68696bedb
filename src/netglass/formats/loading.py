"""Opening a model or a lone tensor, whatever its form."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from netglass.errors import DecodeError, NetglassError, NotAModelError, UsageError
from netglass.formats import forms
from netglass.formats.detect import Wrapper, detect, empty_file, wrapper_of
from netglass.formats.inputs import Input, open_input
from netglass.formats.onnx.damage import explain
from netglass.formats.onnx.external import DataFolder, attach_data_files
from netglass.formats.onnx.messages import MODEL
from netglass.formats.onnx.reader import Reader
from netglass.formats.onnx.schema import Message
from netglass.model.graph import Graph
from netglass.model.model import Model, Origin
from netglass.model.tensor import DataFile, Tensor
from netglass.model.walk import all_tensors
from netglass.wire.sources import Source

if TYPE_CHECKING:
    from netglass.formats.espdl.keys import Key


def load(
    source: Input,
    *,
    format: str | None = None,
    key: Key | None = None,
    member: str | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    mmap: bool = True,
) -> Model:
    """Open a model from a path, bytes, a binary file or an `onnx.ModelProto`. Reads no weights.

    `format` names the form, which is otherwise told from the content. `key` decrypts ESP-DL.
    `member` chooses one model of an archive or pack. `data_dir` is where external data lies, if
    not beside the model. With `mmap=False` all files are read whole and closed.
    """
    found, name = load_any(
        source, format=format, key=key, member=member, data_dir=data_dir, mmap=mmap
    )
    if isinstance(found, Tensor):
        raise NotAModelError(
            f"{name} is a single tensor ({found.type}), not a model",
            file=name,
            help="see it with `netglass tensor`, or with ng.load_tensor in Python",
        )
    return found


def load_tensor(
    source: Input, *, member: str | None = None, data_dir: str | os.PathLike[str] | None = None
) -> Tensor:
    """Open a file that holds one tensor, such as a test's `input_0.pb`."""
    found, name = load_any(source, member=member, data_dir=data_dir)
    if isinstance(found, Model):
        raise UsageError(f"{name} is a model, not a single tensor", file=name, help="use ng.load")
    return found


def load_any(
    given: Input,
    *,
    format: str | None = None,
    key: Key | None = None,
    member: str | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    mmap: bool = True,
) -> tuple[Model | Tensor, str]:
    """What the input holds, and what messages call it."""
    named = None if format is None else forms.form_named(format)
    outer, name, path, root = open_input(given, mapped=mmap)
    if path is not None and outer.size == 0:
        raise empty_file(name)
    source, name, in_archive = _unwrap(outer, name, member)
    form, root = (forms.BINARY, root) if root else _identify(source, name, named)
    member = None if in_archive else member
    if member is not None and source.read(0, 3) != b"PDL":
        raise UsageError(f"{name} holds one model, so it has no members", file=name)
    found: Model | Tensor
    container = None
    if form is forms.ESPDL:
        from netglass.formats.espdl.files import open_espdl

        found, container = open_espdl(source.read(0, source.size), name, key, member)
        external = [tensor for tensor in all_tensors(found) if tensor.is_external]
    else:
        found, external = _read(source, name, form, root)

    folder = DataFolder(path, None if data_dir is None else Path(data_dir))
    data_files = attach_data_files(external, (data_dir is None and in_archive) or folder.open)
    sources = (*dict.fromkeys([outer, source]), *data_files)
    for each in () if mmap else sources:
        each.detach()
    if isinstance(found, Model):
        real_path = path and Path(os.path.realpath(path))
        found.origin = Origin(source.name, real_path, source.size, form.name, sources, container)
    return found, name


def _unwrap(
    source: Source, name: str, member: str | None
) -> tuple[Source, str, Callable[[str], DataFile] | None]:
    """What lies inside any compression and archive, its name, and where its data files are."""
    if wrapper_of(source) is None:
        return source, name, None
    from netglass.formats.archives import Archive, Unpacker

    unpacker = Unpacker(name)
    if wrapper_of(source) is Wrapper.COMPRESSED:
        source = unpacker.decompress(source)
    wrapper = wrapper_of(source)
    if wrapper is None or wrapper is Wrapper.COMPRESSED:
        return source, name, None
    archive = Archive(source, wrapper, unpacker)
    chosen = archive.choose(member)
    return archive.open(chosen), f"{name}/{chosen}", partial(archive.data_file, chosen)


def _identify(source: Source, name: str, named: forms.Form | None) -> tuple[forms.Form, Message]:
    if named is None:
        return detect(source, name)
    if not named.is_text:
        return named, MODEL
    from netglass.formats.detect_text import detect_text

    return detect_text(source, name, named) or (named, MODEL)


def _read(
    source: Source, name: str, form: forms.Form, root: Message
) -> tuple[Model | Tensor, list[Tensor]]:
    """The model or tensor, and the tensors in it whose data is external."""
    try:
        if form.is_text:
            found = _as_model(_read_text(source, name, form, root))
            tensors = [found] if isinstance(found, Tensor) else all_tensors(found)
            return found, [tensor for tensor in tensors if tensor.is_external]
        reader = Reader(source)
        return _as_model(reader.read_all(root)), reader.external_tensors
    except NetglassError as error:
        if isinstance(error, DecodeError) and not form.is_text:
            raise explain(error, source, name, root) from error
        error.file = error.file or name
        if isinstance(error, DecodeError):
            error.help = error.help or f"correct it there; the file was read as {form.title}"
        raise


def _read_text(source: Source, name: str, form: forms.Form, root: Message) -> Any:
    from netglass.formats.detect_text import read_text
    from netglass.formats.onnx.text import protojson, prototext, syntax_reader

    readers = {forms.TEXTPROTO: prototext, forms.JSON: protojson, forms.SYNTAX: syntax_reader}
    return readers[form].read(read_text(source, name), root)


def _as_model(found: Model | Graph | Tensor) -> Model | Tensor:
    return Model(found) if isinstance(found, Graph) else found
