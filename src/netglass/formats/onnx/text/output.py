"""What the text writers share: collecting text within the limit, and what had to be left out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from netglass.errors import LimitError
from netglass.formats.onnx.messages import TENSOR
from netglass.formats.onnx.schema import Message, Record
from netglass.limits import MAX_TEXT_BYTES
from netglass.model.tensor import Tensor
from netglass.text import human_bytes
from netglass.wire.sources import Blob

_PIECES_PER_BLOB = 10_000


def too_large_for_text() -> LimitError:
    return LimitError(
        f"as text the model would pass the limit of {human_bytes(MAX_TEXT_BYTES)}",
        help="keep the weights out of the text with --external-data",
    )


class TextOutput:
    def __init__(self, substitutes: Mapping[int, Tensor]) -> None:
        self.losses: set[str] = set()
        self._substitutes = substitutes
        self._pieces: list[str] = []
        self._blobs: list[Blob] = []
        self._size = 0

    def write(self, text: str) -> None:
        self._size += len(text)
        if self._size > MAX_TEXT_BYTES:
            raise too_large_for_text()
        self._pieces.append(text)
        if len(self._pieces) >= _PIECES_PER_BLOB or len(text) >= 1 << 20:
            self.finish()

    def finish(self) -> list[Blob]:
        self._blobs.append("".join(self._pieces).encode("utf-8", "surrogateescape"))
        self._pieces.clear()
        return self._blobs

    def fields_of(self, message: Message, item: Any) -> Record:
        """The fields that are present, in order of number."""
        record = message.split(self._substitutes.get(id(item), item) if message is TENSOR else item)
        if any(isinstance(entry, bytes) for entry in record.order):
            self.losses.add("unknown fields")
        return Record(sorted(record.items(), key=lambda entry: message[entry[0]].number))
