"""Which names a save may give its data files, by what the files around its target refer to."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from netglass.errors import FileError, NetglassError
from netglass.formats.detect import Wrapper, detect, wrapper_of
from netglass.formats.forms import MODEL_SUFFIXES
from netglass.formats.loading import decode
from netglass.formats.onnx.external import DataFolder, location_of, relative_location
from netglass.model.walk import external_tensors
from netglass.wire.atomic import is_draft
from netglass.wire.reads import identities, identity, reading
from netglass.wire.sources import Source, open_source

_SMALL_FILE_BYTES = 256 << 10
_LARGEST_SEARCHED_BYTES = 64 << 20
# Every external tensor has this key, in every form.
_KEY = ["location".encode(each).rstrip(b"\0") for each in ("utf-8", "utf-16-le", "utf-32-le")]


class DataNames:
    """Hands out names beside `target`, after one look at its folder.

    `inputs` are what the job has read, and `spared` what must stay as it is, whoever uses it.
    """

    def __init__(self, target: Path, inputs: Iterable[Path], spared: Iterable[Path]) -> None:
        self._target = target
        self._replaceable = identities(data_paths(target))
        self._is_sure = True
        used = list(spared)
        for path in self._others(inputs):
            try:
                used += data_paths(path, strict=True)
            except FileError:  # If it looks like a model, it may use any file here.
                if path.name.lower().endswith(MODEL_SUFFIXES) or target.name in path.name:
                    self._is_sure = False
        self._replaceable -= identities(used)
        # A model whose data file is gone must not start to compute with ours.
        home = identity(target.parent)
        self._taken = {path.name.casefold() for path in used if identity(path.parent) == home}

    def claim(self, wanted: str) -> str:
        """That name if it is free or may be replaced, and else the next such name."""
        return self._first(itertools.chain([wanted], self._numbered()), may_replace=True)

    def claim_free(self) -> str:
        return self._first(self._numbered(), may_replace=False)

    def _first(self, names: Iterable[str], *, may_replace: bool) -> str:
        for name in names:
            path = self._target.parent / name
            is_free = not os.path.lexists(path)
            if name.casefold() not in self._taken and (
                is_free or (may_replace and self._may_replace(path))
            ):
                self._taken.add(name.casefold())
                return name
        raise AssertionError("the names never run out")

    def _may_replace(self, path: Path) -> bool:
        is_writable = path.is_symlink() or os.access(path, os.W_OK)
        return self._is_sure and identity(path) in self._replaceable and is_writable

    def _numbered(self) -> Iterator[str]:
        yield f"{self._target.name}.data"
        yield from (f"{self._target.name}.{number}.data" for number in itertools.count(1))

    def _others(self, inputs: Iterable[Path]) -> Iterator[Path]:
        """The files that may be models, and that stay as they are when the target is replaced."""
        target = self._target
        paths = {*inputs, Path(os.path.realpath(target))}
        try:
            paths.update(target.parent.iterdir())
        except OSError:
            self._is_sure = False
        for path in paths:
            if os.path.isfile(path) and not is_draft(path) and not leads_to(path, target):
                yield path


def leads_to(path: Path, entry: Path) -> bool:
    """Whether `path` opens whatever replaces `entry`, as a link to it does and a hard link not."""
    if not os.path.islink(entry):
        path = Path(os.path.realpath(path))
    try:
        status = os.lstat(entry)
        if not os.path.samestat(os.lstat(path), status):
            return False
    except (OSError, ValueError):
        return False
    is_same_name = path.name == entry.name and identity(path.parent) == identity(entry.parent)
    return is_same_name or status.st_nlink == 1


def data_paths(path: Path, *, strict: bool = False) -> list[Path]:
    """Where the file looks for its data, if it is a model or a tensor in any form.

    With `strict`, a file that can't be opened raises a FileError.
    """
    if not os.path.isfile(path):
        return []
    try:
        with reading(apart=True):
            if not _may_have_external_data(path):
                return []
            found = decode(path)
    except NetglassError as error:
        if strict and isinstance(error, FileError):
            raise
        return []
    locations = set(map(location_of, external_tensors(found)))
    folders = DataFolder(path).searched
    return [folder / at for at in map(relative_location, locations) if at for folder in folders]


def _may_have_external_data(path: Path) -> bool:
    """Rules out most files without parsing them. Raises for one that is no model."""
    with contextlib.closing(open_source(path)) as source:
        wrapper = wrapper_of(source)
        if wrapper is Wrapper.COMPRESSED:
            from netglass.formats.archives import Unpacker

            head = Unpacker(source.name).peek(source)
            return wrapper_of(head) is None and detect(head, head.name).form.has_external_data
        if wrapper is not None:  # A model in an archive has its data there.
            return False
        if source.size <= _SMALL_FILE_BYTES and not _has_key(source):
            return False
        form = detect(source, source.name).form
        is_quicker_to_parse = not form.is_text and source.size > _LARGEST_SEARCHED_BYTES
        return form.has_external_data and (is_quicker_to_parse or _has_key(source))


def _has_key(source: Source) -> bool:
    step, overlap = 4 << 20, max(map(len, _KEY))
    blocks = (source.read(start, step + overlap) for start in range(0, source.size, step))
    return any(key in block for block in blocks for key in _KEY)
