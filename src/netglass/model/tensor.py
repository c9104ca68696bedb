"""Tensors: a name, a type and a shape at hand, and values that are read on demand."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from netglass.errors import TensorDataError
from netglass.model.dtypes import DType
from netglass.model.part import Part, part
from netglass.model.spelling import Spelling
from netglass.model.types import TensorType
from netglass.text import quoted
from netglass.wire.derived import ComputedSource
from netglass.wire.scalars import Run
from netglass.wire.sources import Blob, Source, Span

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


class DataFile(NamedTuple):
    """A file of external data: its bytes, or why they can't be had."""

    source: Source | None
    problem: str = ""
    help: str = ""
    is_hidden: bool = False
    """Whether it was refused for lying in a hidden file or folder."""


@part
class Segment(Part):
    """The range of a larger tensor that a tensor holds."""

    begin: int = 0
    end: int = 0
    spelling: Spelling | None = field(default=None, compare=False)


@part
class Tensor(Part):
    """A constant array. Only `numpy`, `blocks` and `tobytes` read its values."""

    name: str = ""
    dtype: DType = DType.UNDEFINED
    shape: tuple[int, ...] = ()
    raw_data: Blob | None = None
    typed_data: Mapping[str, Run | tuple[bytes, ...]] = field(default_factory=dict)
    """Values by ONNX's field, such as `float_data`. Raw data wins over them."""
    external_data: Mapping[str, str] = field(default_factory=dict)
    """Tensors may share this mapping and the one above: replace them, never change them."""
    metadata: dict[str, str] = field(default_factory=dict)
    doc_string: str = ""
    is_external: bool = False
    segment: Segment | None = None
    exponents: tuple[int, ...] = ()
    """In ESP-DL, a stored integer q means q * 2**e: one e for all, or one per output channel."""
    data_file: DataFile | None = field(default=None, compare=False)
    """What `external_data` led to when the model was loaded."""
    spelling: Spelling | None = field(default=None, compare=False)

    @classmethod
    def from_numpy(cls, values: ArrayLike, name: str = "", *, dtype: Any = None) -> Tensor:
        """A tensor that holds a copy of `values`."""
        tensor = cls(name)
        tensor.set_values(values, dtype=dtype)
        return tensor

    @classmethod
    def computed(
        cls,
        name: str,
        dtype: DType,
        shape: tuple[int, ...],
        blocks: Callable[[], Iterable[NDArray[Any]]],
    ) -> Tensor:
        """A tensor that holds no values: `blocks` gives them, in row-major order, at each read."""
        from netglass.model.arrays import computed_blocks

        tensor = cls(name, dtype, shape)
        header = cls(name, dtype, shape)  # The tensor's own fields may be changed later.
        source = ComputedSource(tensor.nbytes, lambda: computed_blocks(header, blocks()))
        tensor.raw_data = Span(source, 0, source.size)
        return tensor

    def set_values(self, values: ArrayLike, *, dtype: Any = None) -> None:
        """Replace the values, type and shape with a copy of `values`, held inline."""
        from netglass.model.arrays import store_array

        store_array(self, values, None if dtype is None else DType.of(dtype))
        self.is_external, self.external_data, self.data_file = False, {}, None

    @property
    def type(self) -> TensorType:
        return TensorType(self.dtype, self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return _element_count(self.shape)

    @property
    def nbytes(self) -> int:
        """The bytes that the values take as raw data, or the total length of the strings."""
        if self.dtype is DType.STRING:
            return sum(map(len, self.strings))
        return (_element_count(self.shape) * self.dtype.bits + 7) // 8

    @property
    def layout(self) -> str:
        """In ESP-DL, the order of its bytes in the file, such as `(N/16)HWC16`. Else empty."""
        marker, _, tag = self.doc_string.partition("==>")
        return tag.strip() if marker.strip() == "layout" else ""

    @property
    def parts(self) -> list[Tensor]:
        """The dense tensors that hold it, as for a sparse one."""
        return [self]

    @property
    def strings(self) -> tuple[bytes, ...]:
        """The elements of a string tensor, flat."""
        strings = self.typed_data.get("string_data", ())
        return strings if isinstance(strings, tuple) else ()

    def numpy(self, *, copy: bool = True) -> NDArray[Any]:
        """The values, read-only, in memory.

        `copy=False` gives a view of the mapped file where the layout allows. If another program
        then rewrites the file, the view changes, or touching it kills the process.
        """
        from netglass.model.arrays import read_array

        return read_array(self, copy=copy)

    def blocks(self) -> Iterator[NDArray[Any]]:
        """The values as flat arrays of about a megabyte, for work in bounded memory."""
        from netglass.model.arrays import read_blocks

        return read_blocks(self)

    def tobytes(self) -> bytes:
        """The values as ONNX's raw data: little-endian, row-major, narrow types packed."""
        from netglass.model.arrays import raw_blocks

        return b"".join(raw_blocks(self))

    def external_span(self) -> Span:
        """Where the external data lies. Raises if it can't be read, and reads nothing."""
        if self.data_file is None:
            location = quoted(self.external_data.get("location", ""))
            raise self.unreadable(f"its data file {location} was never opened")
        source = self.data_file.source
        if source is None:
            error = self.unreadable(self.data_file.problem, self.data_file.help)
            error.needs = "" if self.data_file.is_hidden else "data"
            raise error
        offset, stated = self.external_range()
        # Some exporters give 0 for the length. onnxruntime then goes by the shape.
        length = stated or self.nbytes
        if offset + length > source.size:
            raise self.unreadable(
                f"the data file {source.name} is too short: it has {source.size:,} bytes, "
                f"and {offset + length:,} are needed",
                "the download or copy probably stopped early; fetch the data file again",
            )
        return Span(source, offset, length)

    def external_range(self) -> tuple[int, int]:
        """The offset and length as stated, each 0 if absent. Raises if either is no number."""
        return self._external_number("offset"), self._external_number("length")

    def stated_length(self) -> int | None:
        """The external length, unless it is absent or no number."""
        try:
            has_length = bool(self.external_data.get("length", "").strip())
            return self._external_number("length") if has_length else None
        except TensorDataError:
            return None

    def _external_number(self, key: str) -> int:
        text = self.external_data.get(key, "").strip() or "0"
        if not (text.isascii() and text.isdigit() and len(text) <= 20):
            raise self.unreadable(f"its external {key} {quoted(text)} is not a number of bytes")
        return int(text)

    def unreadable(self, reason: str, help: str = "") -> TensorDataError:
        """The error to raise when the values can't be produced."""
        what = f"tensor {quoted(self.name)}" if self.name else "a nameless tensor"
        help = help or "the model is faulty; export it again"
        return TensorDataError(f"can't read {what}", detail=reason, help=help)

    def __repr__(self) -> str:
        return f"<Tensor {self.name!r} {self.type}{', external' if self.is_external else ''}>"


@part
class SparseTensor(Part):
    """A tensor that is zero but at `indices`: `[n]` flat positions, or `[n, rank]` coordinates."""

    values: Tensor | None = None
    indices: Tensor | None = None
    shape: tuple[int, ...] = ()
    spelling: Spelling | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return self.values.name if self.values else ""

    @property
    def dtype(self) -> DType:
        return self.values.dtype if self.values else DType.UNDEFINED

    @property
    def type(self) -> TensorType:
        """The type of the dense form."""
        return TensorType(self.dtype, self.shape)

    @property
    def size(self) -> int:
        """The number of elements in the dense form."""
        return _element_count(self.shape)

    @property
    def nbytes(self) -> int:
        """The bytes of the values and indices that are stored."""
        return sum(held.nbytes for held in self.parts)

    @property
    def parts(self) -> list[Tensor]:
        return [held for held in (self.values, self.indices) if held is not None]

    def numpy(self, *, copy: bool = True) -> NDArray[Any]:
        """The dense form, read-only. It is in no file, so it is a copy either way."""
        from netglass.model.sparse import dense_array

        return dense_array(self)

    def blocks(self) -> Iterator[NDArray[Any]]:
        """The dense form as flat arrays, for work in bounded memory."""
        from netglass.model.sparse import dense_blocks

        return dense_blocks(self)

    def unreadable(self, reason: str, help: str = "") -> TensorDataError:
        return (self.values or Tensor()).unreadable(reason, help)

    def __repr__(self) -> str:
        return f"<SparseTensor {self.name!r} {self.type}>"


AnyTensor: TypeAlias = Tensor | SparseTensor

_new = object.__new__


def copied_tensor(tensor: Tensor, name: str | None = None) -> Tensor:
    """It shares the values. Filling a blank object's slots takes half the time of `__init__`."""
    copy = _new(Tensor)
    copy.name = tensor.name if name is None else name
    copy.dtype, copy.shape, copy.exponents = tensor.dtype, tensor.shape, tensor.exponents
    copy.raw_data, copy.typed_data = tensor.raw_data, tensor.typed_data
    copy.is_external, copy.external_data = tensor.is_external, tensor.external_data
    copy.data_file, copy.segment = tensor.data_file, tensor.segment and replace(tensor.segment)
    copy.metadata, copy.doc_string = {**tensor.metadata}, tensor.doc_string
    copy.spelling = tensor.spelling
    return copy


def _element_count(shape: tuple[int, ...]) -> int:
    return math.prod(shape) if not shape or min(shape) >= 0 else 0
