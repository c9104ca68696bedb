"""What a form of file is: a detector, a reader and a writer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import ClassVar, Literal, NamedTuple, TypeAlias

from netglass.errors import UsageError
from netglass.formats.onnx.schema import Message
from netglass.model.graph import Graph
from netglass.model.model import Model, PackEntry
from netglass.model.tensor import Tensor
from netglass.wire.sources import Blob, Source

Key: TypeAlias = bytes | str | PathLike[str]
"""16 bytes, their hex digits, or the path of a file that holds either."""


class ReadRequest(NamedTuple):
    source: Source
    name: str
    """What messages call the source."""
    root: Message
    """Whether it holds a model, a lone graph or a lone tensor, as `detect` said."""
    key: Key | None = None
    member: str | None = None


class Decoded(NamedTuple):
    content: Model | Graph | Tensor
    external: Sequence[Tensor] | None = None
    """The tensors whose data is external, if the reader has them at hand. That saves a walk."""
    container: object = None
    """What the writer needs to give the same bytes for an unchanged model."""
    pack: PackEntry | None = None
    """If the form is itself a pack of models."""


class WriteRequest(NamedTuple):
    model: Model
    substitutes: Mapping[int, Tensor]
    """By `id`, the tensors to write in place of the model's own."""
    encrypt: Key | Literal[False] | None = None
    onto_itself: bool = False


class Encoded(NamedTuple):
    blobs: list[Blob]
    """The pieces of the file. Weights stay unread in them."""
    losses: Sequence[str] = ()
    """What the model has and the form can't hold."""


class Form(ABC):
    """Every command imports every form, so a large reader or writer is imported when it is used."""

    name: ClassVar[str]
    """As `format=` takes it."""
    title: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]
    dialect: ClassVar[str] = "onnx"
    """The `Model.format` that it holds."""
    is_text: ClassVar[bool] = False
    has_external_data: ClassVar[bool] = True

    @abstractmethod
    def detect(self, source: Source, name: str) -> Message | None:
        """The outermost message if the source surely has this form, and else None."""

    @abstractmethod
    def read(self, request: ReadRequest) -> Decoded:
        """Leave weights as Spans, and raise a DecodeError with the place for any damage."""

    def write(self, request: WriteRequest) -> Encoded:
        message = f"netglass reads {self.title}, but does not write it"
        raise UsageError(message, help="save it under a name that ends in .onnx")

    @property
    def is_writable(self) -> bool:
        return type(self).write is not Form.write
