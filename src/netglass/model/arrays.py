"""Stored tensor values to numpy arrays and back."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from netglass.errors import UsageError
from netglass.model.bitpacking import pack_bits, unpack_bits
from netglass.model.dtypes import DType
from netglass.text import plural
from netglass.wire.errors import WireError
from netglass.wire.scalars import Run
from netglass.wire.sources import Blob, blob_blocks, read_blob, view_blob
from netglass.wire.varint_arrays import decode_varint_blocks

if TYPE_CHECKING:
    from netglass.model.tensor import Tensor

# A multiple of 3 and of 16, so that a block never splits an element of any type.
_BLOCK_BYTES = 3 << 18


def read_array(tensor: Tensor, *, copy: bool = True) -> NDArray[Any]:
    _check_header(tensor)
    if tensor.dtype is DType.STRING:
        flat = _strings(tensor)
    elif isinstance(stored := _stored(tensor), Run):
        flat = np.concatenate(list(_typed_blocks(tensor, stored)))
    else:
        flat = from_raw(read_blob(stored) if copy else view_blob(stored), tensor.dtype, tensor.size)
    flat.flags.writeable = False
    try:
        return flat.reshape(tensor.shape)
    except ValueError:  # No elements, but other dims that multiply past 64 bits.
        raise tensor.unreadable(f"numpy can't hold the shape {list(tensor.shape)}") from None


def read_blocks(tensor: Tensor) -> Iterator[NDArray[Any]]:
    _check_header(tensor)
    if tensor.dtype is DType.STRING:
        yield _strings(tensor)
    elif isinstance(stored := _stored(tensor), Run):
        yield from _typed_blocks(tensor, stored)
    else:
        yield from _decode_raw_blocks(tensor, blob_blocks(stored, _BLOCK_BYTES))


def raw_blocks(tensor: Tensor) -> Iterator[bytes]:
    _check_header(tensor)
    if tensor.dtype is DType.STRING:
        raise tensor.unreadable("strings have no raw form", "use numpy() or strings")
    if isinstance(stored := _stored(tensor), Run):
        yield to_raw(read_array(tensor), tensor.dtype)
    else:
        yield from blob_blocks(stored)


def computed_blocks(tensor: Tensor, blocks: Iterable[NDArray[Any]]) -> Iterator[bytes]:
    """The raw data of values that come in blocks of any size."""
    dtype, count = tensor.dtype, 0
    rest = np.empty(0, dtype.numpy())
    for block in blocks:
        values = np.asarray(block, dtype.numpy()).ravel()
        count += values.size
        if count > tensor.size:
            break
        if dtype.bits < 8 and count < tensor.size:  # Any eight values fill whole bytes.
            values = np.concatenate([rest, values])
            values, rest = np.split(values, [values.size - values.size % 8])
        elif rest.size:
            values, rest = np.concatenate([rest, values]), rest[:0]
        for start in range(0, values.size, _BLOCK_BYTES):
            yield to_raw(values[start : start + _BLOCK_BYTES], dtype)
    if count != tensor.size:
        reason = f"{tensor.type} needs {plural(tensor.size, 'value')}, and {count:,} were computed"
        raise tensor.unreadable(reason, "this is a fault in netglass; please report it")


def store_array(tensor: Tensor, values: ArrayLike, dtype: DType | None) -> None:
    try:
        array = np.asarray(values, None if dtype is None else dtype.numpy())
    except (TypeError, ValueError, OverflowError) as error:
        raise UsageError(f"these values don't make an array: {error}") from None
    dtype = dtype or DType.of(array.dtype)
    if dtype is DType.STRING:
        strings = tuple(map(_encode_string, array.ravel().tolist()))
        tensor.raw_data, tensor.typed_data = None, {"string_data": strings} if strings else {}
    else:
        tensor.raw_data, tensor.typed_data = to_raw(array, dtype), {}
    tensor.dtype, tensor.shape = dtype, array.shape


def to_raw(array: NDArray[Any], dtype: DType) -> bytes:
    array = np.ascontiguousarray(array, dtype.numpy()).ravel()
    if dtype.bits < 8:
        return pack_bits(array.view(np.uint8), dtype.bits)
    return array.tobytes()


def from_raw(data: bytes | memoryview, dtype: DType, most: int) -> NDArray[Any]:
    """The elements in `data`, without those past `most` that only pad the last byte."""
    if dtype.bits < 8:
        return unpack_bits(data, dtype.bits)[:most].view(dtype.numpy())
    if dtype is DType.BOOL and (octets := np.frombuffer(data, np.uint8)).max(initial=0) > 1:
        return np.not_equal(octets, 0)  # numpy misbehaves on booleans that are neither 0 nor 1.
    return np.frombuffer(data, dtype.numpy())


def converted(values: ArrayLike, dtype: DType) -> NDArray[Any] | None:
    """The values in that element type. Floats may be rounded; any other change gives None."""
    try:
        given = np.asarray(values)
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            cast = given.astype(dtype.numpy(), copy=False)
    except (TypeError, ValueError, OverflowError):
        return None
    is_record_or_time = given.dtype.names is not None or given.dtype.kind in "Mm"
    if is_record_or_time or (given.dtype.kind in "OSUT") != (dtype is DType.STRING):
        return None
    return None if lost_in_cast(given, cast, dtype).any() else cast


def lost_in_cast(given: NDArray[Any], cast: NDArray[Any], dtype: DType) -> NDArray[np.bool_]:
    """Which of some numbers a cast has changed by more than rounding a float."""
    if given.dtype == cast.dtype or dtype is DType.STRING:
        return np.zeros((), bool)
    with np.errstate(all="ignore"):
        if dtype.kind not in ("float", "complex"):
            return np.asarray(given != widened(cast))
        given = given.astype(float) if given.dtype == object else given
        is_imaginary = dtype.kind == "float" and given.dtype.kind == "c" and given.imag != 0
        return np.asarray((np.isfinite(given) & ~np.isfinite(cast)) | is_imaginary)


def widened(array: NDArray[Any]) -> NDArray[Any]:
    """The same values in one of numpy's own types, if they are in one from ml_dtypes."""
    return array.astype(wide_dtype(DType.of(array.dtype)).numpy(), copy=False)


def wide_dtype(dtype: DType) -> DType:
    """The narrowest type that numpy has for all values of `dtype`."""
    if not dtype.ml_dtypes_name:
        return dtype
    return {"float": DType.FLOAT32, "int": DType.INT8, "uint": DType.UINT8}[dtype.kind]


def _check_header(tensor: Tensor) -> None:
    if tensor.dtype is DType.UNDEFINED:
        raise tensor.unreadable("it has no element type")
    if not tensor.dtype.known:
        reason = f"its element type, number {tensor.dtype.value}, is unknown"
        raise tensor.unreadable(reason, "it may come from a later ONNX; upgrade netglass")
    if min(tensor.shape, default=0) < 0:
        raise tensor.unreadable(f"its shape {list(tensor.shape)} has a negative size")


def _stored(tensor: Tensor) -> Blob | Run:
    """The raw data, of the right length, or else the varints that hold the values."""
    run = tensor.typed_data.get(tensor.dtype.typed_field)
    raw: Blob
    if tensor.is_external:
        raw = tensor.external_span()
    elif tensor.raw_data is not None and (len(tensor.raw_data) or not run):
        raw = tensor.raw_data
    elif not isinstance(run, Run) or not run:
        raw = b""
    elif run.scalar.fixed_size:
        raw = run.packed()
    else:
        return run
    if not len(raw) and tensor.size:
        raise _no_data(tensor)
    if len(raw) != tensor.nbytes:
        needed = plural(tensor.nbytes, "byte")
        raise tensor.unreadable(
            f"its data has the wrong length: {tensor.type} needs {needed}, and it has {len(raw):,}"
        )
    return raw


def _no_data(tensor: Tensor) -> Exception:
    if tensor.typed_data:
        found, expected = ", ".join(tensor.typed_data), tensor.dtype.typed_field
        return tensor.unreadable(f"it has no data in {expected}, only in {found}")
    return tensor.unreadable("it has no data")


def _decode_raw_blocks(tensor: Tensor, blocks: Iterable[bytes]) -> Iterator[NDArray[Any]]:
    remaining = tensor.size
    for block in blocks:
        values = from_raw(block, tensor.dtype, remaining)
        remaining -= values.size
        yield values


def _typed_blocks(tensor: Tensor, run: Run) -> Iterator[NDArray[Any]]:
    dtype = tensor.dtype
    # An entry holds a whole byte of 2-bit or 4-bit values, but only one of 6 bits.
    entries_are_bytes = dtype.bits in (2, 4)
    needed = tensor.nbytes if entries_are_bytes else tensor.size
    remaining, found = tensor.size, 0
    try:
        for entries in decode_varint_blocks(blob_blocks(run.packed(), _BLOCK_BYTES)):
            found += entries.size
            if found > needed:
                continue
            if dtype is DType.BOOL:
                values = np.not_equal(entries, 0)
            elif dtype.bits == 6:
                values = (entries.astype(np.uint8) & 0x3F).view(dtype.numpy())
            else:
                raw = entries.astype(f"<u{dtype.byte_size(1)}").tobytes()
                values = from_raw(raw, dtype, remaining)
            remaining -= values.size
            yield values
    except WireError as error:
        raise tensor.unreadable(f"its {dtype.typed_field} is damaged: {error.message}") from None
    if found != needed:
        raise _wrong_count(tensor, needed, found)


def _wrong_count(tensor: Tensor, needed: int, found: int) -> Exception:
    return tensor.unreadable(
        f"its data has the wrong length: {tensor.type} needs {plural(needed, 'entry', 'entries')} "
        f"in {tensor.dtype.typed_field}, and it has {found:,}"
    )


def _strings(tensor: Tensor) -> NDArray[Any]:
    if not tensor.strings and tensor.size:
        raise _no_data(tensor)
    if len(tensor.strings) != tensor.size:
        raise _wrong_count(tensor, tensor.size, len(tensor.strings))
    return np.array([text.decode("utf-8", "surrogateescape") for text in tensor.strings], object)


def _encode_string(value: object) -> bytes:
    if isinstance(value, str):
        try:
            return value.encode("utf-8", "surrogateescape")
        except UnicodeEncodeError as error:
            raise UsageError(f"a string is not valid Unicode: {error}") from None
    if isinstance(value, bytes):
        return value
    raise UsageError(f"an array of objects must hold str or bytes, not {type(value).__name__}")
