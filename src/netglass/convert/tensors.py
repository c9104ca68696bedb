"""Exporting tensors to .npy, .npz and .safetensors, a block at a time."""

from __future__ import annotations

import json
import os
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import ArrayLike

from netglass.analysis.weights import with_distinct_names
from netglass.errors import FileError, UsageError, file_errors, warn
from netglass.formats.paths import as_path
from netglass.model.arrays import wide_dtype
from netglass.model.dtypes import DType
from netglass.model.tensor import AnyTensor, Tensor
from netglass.text import human_bytes, listing, plural, printable, quoted, unicode_safe
from netglass.wire.atomic import replacing
from netglass.wire.reads import InputFile
from netglass.wire.sources import files_behind

_SAFETENSORS_TYPES = {
    DType.BOOL: "BOOL",
    DType.UINT8: "U8",
    DType.INT8: "I8",
    DType.UINT16: "U16",
    DType.INT16: "I16",
    DType.UINT32: "U32",
    DType.INT32: "I32",
    DType.UINT64: "U64",
    DType.INT64: "I64",
    DType.FLOAT8E4M3FN: "F8_E4M3",
    DType.FLOAT8E5M2: "F8_E5M2",
    DType.FLOAT16: "F16",
    DType.BFLOAT16: "BF16",
    DType.FLOAT32: "F32",
    DType.FLOAT64: "F64",
    DType.COMPLEX64: "C64",
}


def export_tensors(
    tensors: Mapping[str, AnyTensor | ArrayLike], path: str | os.PathLike[str]
) -> None:
    """Write tensors or arrays by name, in the form that `path` ends in.

    Sparse ones are written dense. A type that the form lacks is widened, which changes no value,
    with a warning.
    """
    target, named = as_path(path, "the ending of its name chooses the form"), _as_tensors(tensors)
    write = _WRITERS.get(target.suffix.lower())
    if write is None:
        raise UsageError(
            f"can't tell how to export to {target}",
            help=f"end the name in {listing(list(_WRITERS), last='or')}",
        )
    if write is _write_npy and len(named) != 1:
        raise UsageError(
            f"a .npy file holds one tensor, not {len(named):,}",
            help="name one, or export to .npz or .safetensors",
        )
    for tensor in named.values():
        next(tensor.blocks(), None)  # Most faults show here, before gigabytes are written.
    _check_room(target, sum(tensor.dtype.byte_size(tensor.size) for tensor in named.values()))
    with replacing(target, _input_files(named.values())) as file:
        write(named, file)


def _input_files(tensors: Iterable[AnyTensor]) -> list[InputFile]:
    parts = (part for tensor in tensors for part in tensor.parts)
    blobs = (part.external_span() if part.is_external else part.raw_data or b"" for part in parts)
    return [InputFile(source.path, source.status) for source in files_behind(blobs)]


def _check_room(target: Path, size: int) -> None:
    """A sparse tensor of a few bytes may stand for more zeros than any disk holds."""
    with file_errors("write", target):
        free = shutil.disk_usage(target.parent).free
    if size > free and (target.is_file() or not target.exists()):
        raise FileError(
            f"can't write {target}: it needs {human_bytes(size)}, and {human_bytes(free)} are free",
            file=str(target),
            help="export fewer tensors, or choose another disk",
        )


def _as_tensors(given: Mapping[str, AnyTensor | ArrayLike]) -> dict[str, AnyTensor]:
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise UsageError(
            f"expected a mapping of names to tensors, not this {type(given).__name__}",
            help='give {"name": tensor}, or ng.named_tensors(model) for all of a model\'s',
        )
    return {
        name: each if isinstance(each, AnyTensor) else Tensor.from_numpy(each, name)
        for name, each in given.items()
    }


def _write_npy(tensors: Mapping[str, AnyTensor], file: IO[bytes]) -> None:
    _warn_of_widening(tensors, "numpy", wide_dtype)
    _write_array(next(iter(tensors.values())), file)


def _write_npz(tensors: Mapping[str, AnyTensor], file: IO[bytes]) -> None:
    _warn_of_widening(tensors, "numpy", wide_dtype)
    members = with_distinct_names((printable(name), tensor) for name, tensor in tensors.items())
    with zipfile.ZipFile(file, "w") as archive:
        for name, tensor in members.items():
            # A ZipInfo has a fixed date, so that the same tensors give the same bytes.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                _write_array(tensor, member)


def _write_array(tensor: AnyTensor, file: IO[bytes]) -> None:
    if tensor.dtype is DType.STRING:  # As text, since an array of objects would need pickle.
        np.lib.format.write_array(file, tensor.numpy().astype(str))
        return
    dtype = wide_dtype(tensor.dtype)
    header = {"descr": dtype.numpy().str, "fortran_order": False, "shape": tuple(tensor.shape)}
    np.lib.format.write_array_header_1_0(file, header)
    file.writelines(_blocks_as(tensor, dtype))


def _write_safetensors(tensors: Mapping[str, AnyTensor], file: IO[bytes]) -> None:
    def stored_type(dtype: DType) -> DType:
        return dtype if dtype in _SAFETENSORS_TYPES else wide_dtype(dtype)

    kept = {
        name: tensor
        for name, tensor in tensors.items()
        if stored_type(tensor.dtype) in _SAFETENSORS_TYPES and name != "__metadata__"
    }
    if left_out := [
        f"{quoted(name)} ({tensors[name].dtype})" for name in tensors if name not in kept
    ]:
        if not kept:
            raise UsageError(f"safetensors can't hold {listing(left_out)}", help="export to .npz")
        warn(f"safetensors can't hold {listing(left_out)}, left out; .npz holds every type")
    _warn_of_widening(kept, "safetensors", stored_type)
    # Widest elements first, so that every tensor is aligned without padding, which is forbidden.
    in_order = sorted(kept.items(), key=lambda item: -stored_type(item[1].dtype).bits)
    entries = with_distinct_names((unicode_safe(name), tensor) for name, tensor in in_order)
    header, offset = {}, 0
    for name, tensor in entries.items():
        dtype = stored_type(tensor.dtype)
        span = [offset, offset := offset + dtype.byte_size(tensor.size)]
        header[name] = {
            "dtype": _SAFETENSORS_TYPES[dtype],
            "shape": tensor.shape,
            "data_offsets": span,
        }
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    file.write(len(text).to_bytes(8, "little") + text)
    for tensor in entries.values():
        file.writelines(_blocks_as(tensor, stored_type(tensor.dtype)))


def _blocks_as(tensor: AnyTensor, dtype: DType) -> Iterator[bytes]:
    for block in tensor.blocks():
        yield block.astype(dtype.numpy(), copy=False).tobytes()


def _warn_of_widening(
    tensors: Mapping[str, AnyTensor], form: str, stored_type: Callable[[DType], DType]
) -> None:
    dtypes = [tensor.dtype for tensor in tensors.values()]
    for dtype in dict.fromkeys(dtypes):
        if stored_type(dtype) is not dtype:
            count = plural(dtypes.count(dtype), "tensor")
            warn(f"{form} has no {dtype}: wrote {count} as {stored_type(dtype)}, with equal values")


_WRITERS = {".npy": _write_npy, ".npz": _write_npz, ".safetensors": _write_safetensors}
