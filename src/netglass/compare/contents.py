"""Keys that are equal for equal content, however it is stored."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Mapping
from typing import Any

from netglass.errors import TensorDataError
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.part import Part, content
from netglass.model.tensor import AnyTensor, SparseTensor, Tensor
from netglass.model.types import Type
from netglass.wire.scalars import FLOAT
from netglass.wire.sources import read_blob

SAMPLE_ELEMENTS = 1024
FEW_ELEMENTS = 64
"""Tensors up to this size are mostly shapes and axes, and are read even when weights are not."""


class ContentKeys:
    """Numbers the keys of both models, so that equal content has one number."""

    def __init__(self, *, read_weights: bool) -> None:
        self.read_weights = read_weights
        self._numbers: dict[Hashable, int] = {}

    def number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def may_read(self, tensor: AnyTensor) -> bool:
        if self.read_weights:
            return True
        return isinstance(tensor, Tensor) and tensor.size <= FEW_ELEMENTS and not tensor.is_external

    def sample(self, tensor: AnyTensor) -> tuple[int, bool]:
        """A number for the type and the first values, and whether those are all the values."""
        values: Hashable = None
        try:
            if self.may_read(tensor):
                values = _first_values(tensor)
        except TensorDataError:
            pass  # It is reported when the weights are compared.
        number = self.number((tensor.dtype, tensor.shape, exponents_of(tensor), values))
        return number, values is not None and tensor.size <= SAMPLE_ELEMENTS

    def attribute_value(self, attribute: Attribute) -> Hashable:
        kind = attribute.type.item
        if kind is AttributeType.FLOAT:
            values: Hashable = FLOAT.pack(attribute.items)  # As a file holds them, NaN too.
        elif kind in (AttributeType.INT, AttributeType.STRING):
            values = attribute.items
        else:
            values = self.whole(attribute.items)
        return attribute.type, attribute.reference, values

    def whole(self, item: Any) -> Hashable:
        """For any part of a model. It reads all the tensors in it."""
        match item:
            case Tensor() | SparseTensor():
                return self.sample(item)[0], self._digest(item)
            case Attribute():
                return item.name, self.attribute_value(item)
            case Part() if not isinstance(item, Type):
                return self.whole(content(item))
            case Mapping():
                return frozenset(item.items())
            case list() | tuple():
                return tuple(map(self.whole, item))
        key: Hashable = item
        return key

    def _digest(self, tensor: AnyTensor) -> Hashable:
        if isinstance(tensor, SparseTensor):
            return self.whole(tensor.parts)
        if tensor.dtype is DType.STRING:
            return tensor.strings
        digest = hashlib.blake2b()
        try:
            for block in tensor.blocks() if self.may_read(tensor) else ():
                digest.update(block.tobytes())
        except TensorDataError:
            return read_blob(tensor.raw_data or b"")
        return digest.digest()


def exponents_of(tensor: AnyTensor) -> tuple[int, ...]:
    """ESP-DL gives the exponent 0 to what is not quantised."""
    return tensor.exponents if isinstance(tensor, Tensor) and any(tensor.exponents) else ()


def _first_values(tensor: AnyTensor) -> Hashable:
    if isinstance(tensor, Tensor) and 0 < tensor.size <= SAMPLE_ELEMENTS and tensor.dtype.bits > 8:
        raw = tensor.raw_data
        if raw is not None and len(raw) == tensor.nbytes and not tensor.is_external:
            return read_blob(raw)  # The same bytes as below, several times sooner.
    blocks = tensor.blocks() if tensor.size > SAMPLE_ELEMENTS else [tensor.numpy().ravel()]
    values = next(iter(blocks))[:SAMPLE_ELEMENTS]
    return tuple(values) if tensor.dtype is DType.STRING else values.tobytes()
