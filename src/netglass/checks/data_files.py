"""The data files that a model names, and where its tensors lie in them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from netglass.checks.stored import Stored
from netglass.errors import TensorDataError
from netglass.formats.onnx.external import location_of, relative_location
from netglass.model.tensor import DataFile, Tensor


class TensorExtent(NamedTuple):
    start: int
    stop: int
    stored: Stored


class NamedFile:
    """A location, and the tensors that name it."""

    def __init__(self, location: str, users: list[tuple[Stored, Tensor]]) -> None:
        self.location = location
        self.users = users
        never = DataFile(None, "it was never opened", "save the model and load it again")
        self.opened = users[0][1].data_file or never
        self.extents: list[TensorExtent] = []
        """In order."""
        self.unplaced: list[Stored] = []
        """The tensors whose offset or length is no number."""
        for stored, part in users:
            try:
                offset, length = part.external_range()
                self.extents.append(TensorExtent(offset, offset + (part.nbytes or length), stored))
            except TensorDataError:
                self.unplaced.append(stored)
        self.extents.sort(key=itemgetter(0, 1))


def named_files(external: Iterable[tuple[Stored, Tensor]]) -> list[NamedFile]:
    @cache
    def plain(location: str) -> str:
        """Two spellings of one path are one file, unless one of them is at fault."""
        return location if "\\" in location else relative_location(location) or location

    users: dict[str, list[tuple[Stored, Tensor]]] = {}
    for stored, part in external:
        users.setdefault(plain(location_of(part)), []).append((stored, part))
    return [NamedFile(*each) for each in users.items()]
