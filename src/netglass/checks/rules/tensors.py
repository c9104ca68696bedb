"""Tensors: each holds as much data as its type and shape need."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem, scope_rule
from netglass.checks.stored import Stored
from netglass.checks.subject import Subject, When
from netglass.errors import TensorDataError
from netglass.graph.scope import Scope
from netglass.model.dtypes import DType
from netglass.model.tensor import SparseTensor, Tensor
from netglass.text import plural, quoted
from netglass.wire.scalars import Run
from netglass.wire.sources import blob_blocks

_CONTINUATION_BYTES = bytes(range(0x80, 0x100))
_EXPORT_AGAIN = "export the model again"


def unless_unused(*stored: Stored) -> Severity | None:
    """onnxruntime drops the weights that nothing reads, without looking at their data."""
    is_needed = any(each.is_used or each.scope.tree.dialect.is_compiled for each in stored)
    return None if is_needed else Severity.WARNING


@scope_rule("invalid-tensor", Severity.ERROR, When.ALWAYS)
def invalid_tensor(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A tensor has no element type, an unknown one, or a negative size."""
    for stored in subject.unusual[scope]:
        tensor, name = stored.tensor, stored.name
        if not tensor.dtype.known:
            what = f"the unknown element type {int(tensor.dtype)}" if tensor.dtype else "no type"
            yield Problem(stored.location, f"the tensor {quoted(name)} has {what}", _EXPORT_AGAIN)
        elif tensor.shape and min(tensor.shape) < 0:
            message = f"the tensor {quoted(name)} has the shape {list(tensor.shape)}"
            yield Problem(stored.location, message, "a weight's sizes must all be known")


@scope_rule("tensor-size", Severity.ERROR, When.ALWAYS)
def tensor_size(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A tensor holds more or less data than its type and shape need."""
    for stored in subject.unusual[scope]:
        for part in stored.parts:
            if measured := _measure(part):
                held, needed, unit = measured
                if held != needed:
                    yield Problem(
                        stored.location,
                        f"{quoted(stored.name)} is {part.type}, which needs "
                        f"{plural(needed, unit)}, and it has {held:,}",
                        _likely_cause(part, held, unit),
                        unless_unused(stored),
                    )


def _measure(tensor: Tensor) -> tuple[int, int, str] | None:
    """How much it holds, how much it needs, and of what."""
    dtype = tensor.dtype
    if not dtype.known or min(tensor.shape, default=0) < 0:
        return None
    if tensor.is_external:
        length = tensor.stated_length()
        return (length, tensor.nbytes, "byte") if length else None
    if dtype is DType.STRING:
        return len(tensor.strings), tensor.size, "string"
    run = tensor.typed_data.get(dtype.typed_field)
    if not isinstance(run, Run) or (tensor.raw_data is not None and len(tensor.raw_data)):
        return len(tensor.raw_data or b""), tensor.nbytes, "byte"
    is_packed = dtype.bits in (2, 4)  # An entry is then a byte of several values.
    needed = tensor.nbytes if is_packed else tensor.size * (2 if dtype.kind == "complex" else 1)
    return _entries(run), needed, "value"


def _entries(run: Run) -> int:
    if run.scalar.fixed_size:
        return len(run.data) // (run.scalar.fixed_size + len(run.tag))
    # Each varint has one byte below 0x80, and so has each tag.
    ends = sum(len(block.translate(None, _CONTINUATION_BYTES)) for block in blob_blocks(run.data))
    return ends // 2 if run.tag else ends


def _likely_cause(tensor: Tensor, held: int, unit: str) -> str:
    if not held and tensor.typed_data:
        return f"its values are in {next(iter(tensor.typed_data))}, not {tensor.dtype.typed_field}"
    if not held:
        return "the weights were stripped, or saved elsewhere; export the model again"
    if unit == "byte" and tensor.size and held % tensor.size == 0 and held <= 8 * tensor.size:
        bits = 8 * held // tensor.size
        return f"the data fits a type of {bits} bits: convert the values along with the type"
    return "correct its shape, or export the model again"


@scope_rule("data-given-twice", Severity.WARNING)
def data_given_twice(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A tensor has both raw and typed data. onnxruntime takes the raw; other tools refuse."""
    for stored in subject.unusual[scope]:
        for part in stored.parts:
            if part.typed_data and part.raw_data and any(part.typed_data.values()):
                message = f"{quoted(stored.name)} has both raw_data and {min(part.typed_data)}"
                yield Problem(
                    stored.location, message, "an edit set one and left the other; clear it"
                )


@scope_rule("sparse-indices", Severity.ERROR)
def sparse_indices(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A sparse tensor's indices don't match its values, or lie outside its shape.

    Indices that are out of order or repeated are a warning.
    """
    for stored in subject.unusual[scope]:
        if isinstance(sparse := stored.tensor, SparseTensor) and all(map(_is_whole, sparse.parts)):
            from netglass.model.sparse import stored_entries  # Imports numpy.

            title = f"the sparse tensor {quoted(stored.name)}"
            try:
                stored_entries(sparse)
            except TensorDataError as error:
                yield Problem(stored.location, f"{title} is invalid: {error.detail}", _EXPORT_AGAIN)
                continue
            if not _is_ascending(sparse):
                message = f"the indices of {title} are out of order or repeated"
                yield Problem(stored.location, message, "sort them, each once", Severity.WARNING)


def _is_whole(tensor: Tensor) -> bool:
    """Whether its data can be read. If not, another rule says why."""
    try:
        return bool(tensor.external_span()) if tensor.is_external else _holds_enough(tensor)
    except TensorDataError:
        return False


def _holds_enough(tensor: Tensor) -> bool:
    measured = _measure(tensor)
    return measured is not None and measured[0] == measured[1]


def _is_ascending(sparse: SparseTensor) -> bool:
    import numpy as np

    assert sparse.indices is not None
    indices = sparse.indices.numpy().astype(np.int64)
    if indices.ndim > 1 and indices.size:
        indices = np.ravel_multi_index(tuple(indices.T), sparse.shape)
    return bool((np.diff(indices.ravel()) > 0).all())
