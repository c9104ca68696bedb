"""The order of a weight's bytes, which its `dims` do not describe.

The model holds each weight in ONNX's shape and order. Its tag, in its doc string, and the node that
uses it say how the chip wants it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from netglass.model.graph import Graph
from netglass.model.tensor import Tensor
from netglass.wire.sources import Source

if TYPE_CHECKING:
    from numpy.typing import NDArray

_PLAIN_TAGS = ("NHWC", "NWC", "HWCN", "WCN")
_BLOCKED_TAG = re.compile(r"(?:\(N/(8|16)\)|N(8|16))H?WC\d+(_UNALIGNED)?")


def block_size(tag: str) -> int | None:
    """How many output channels are interleaved: 0 for a plain layout, None for row-major."""
    if match := _BLOCKED_TAG.fullmatch(tag):
        return int(match[1] or match[2])
    return 0 if tag in _PLAIN_TAGS else None


class BlockLayout(NamedTuple):
    op_type: str
    block: int
    grouped: bool = False

    def logical_shape(self, dims: tuple[int, ...]) -> tuple[int, ...] | None:
        """ONNX's shape for a file's `dims`, or None if the operator has no such weights."""
        if self.op_type != "Conv":
            is_padded = self.op_type == "Gemm" and dims[:-2] == (1, 1)
            return dims[-2:] if is_padded else dims if len(dims) >= 2 else None
        if len(dims) not in (3, 4):
            return None
        *kernel, first, second = dims
        return (first, second, *kernel) if self.grouped else (second, first, *kernel)

    def file_dims(self, shape: tuple[int, ...]) -> tuple[int, ...] | None:
        if self.op_type != "Conv":
            is_padded = self.op_type == "Gemm" and len(shape) == 2
            return (1, 1, *shape) if is_padded else shape if len(shape) >= 2 else None
        if len(shape) not in (3, 4):
            return None
        outputs, inputs, *kernel = shape
        return (*kernel, outputs, inputs) if self.grouped else (*kernel, inputs, outputs)

    def stored(self, logical: NDArray[Any]) -> NDArray[Any]:
        """The elements, flat, in the chip's order."""
        import numpy as np

        if not logical.size:
            return logical.ravel()
        # As [matrix, output channel, kernel position, input channel].
        if self.op_type == "Conv":
            filters = logical.reshape(1, *logical.shape[:2], -1).swapaxes(2, 3)
        else:
            filters = logical.reshape(-1, 1, *logical.shape[-2:]).transpose(0, 3, 1, 2)
        matrices, channels, *rest = filters.shape
        if not self.block:
            return (np.moveaxis(filters, 1, 3) if self.grouped else filters).ravel()
        whole = channels - channels % self.block
        blocks = filters[:, :whole].reshape(matrices, whole // self.block, self.block, *rest)
        tail = filters[:, whole:].swapaxes(1, 3) if self.grouped else filters[:, whole:]
        parts = (np.moveaxis(blocks, 2, 4), tail)
        return np.concatenate([p.reshape(matrices, p.size // matrices) for p in parts], 1).ravel()

    def order(self, shape: tuple[int, ...]) -> NDArray[Any]:
        """For each stored element, its flat position in ONNX's order."""
        import numpy as np

        return self.stored(np.arange(np.prod(shape, dtype=np.int64)).reshape(shape))


def laid_out_weights(graph: Graph) -> Iterator[tuple[Tensor, BlockLayout]]:
    users = {
        node.inputs[1]: node
        for node in graph.nodes
        if node.op_type in ("Conv", "Gemm", "MatMul") and len(node.inputs) > 1
    }
    for tensor in graph.initializers:
        node = users.get(tensor.name)
        block = block_size(tensor.layout) if node and tensor.dtype.bits >= 8 else None
        if node is not None and block is not None:
            yield tensor, BlockLayout(node.op_type, block, node.get("group", 1) not in (0, 1))


class LogicalOrder(Source):
    """A stored weight's bytes in ONNX's order, worked out when they are first read."""

    def __init__(self, stored: Tensor, layout: BlockLayout, shape: tuple[int, ...]) -> None:
        self.name, self.size, self._data = "", stored.nbytes, None
        self._stored = stored
        self._layout = layout
        self._shape = shape

    def read(self, offset: int, length: int) -> bytes:
        return bytes(self.view(offset, length))

    def view(self, offset: int, length: int) -> memoryview:
        if self._data is None:
            stored = self._stored.numpy().ravel()
            logical = stored.copy()
            logical[self._layout.order(self._shape)] = stored
            self._data = logical.tobytes()
        return super().view(offset, length)
