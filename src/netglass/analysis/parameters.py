"""What counts as a parameter, and why a model's count may not be the one that its authors give."""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from netglass.errors import NetglassError
from netglass.graph.constants import constants_of
from netglass.model.dtypes import DType
from netglass.model.graph import Body, Graph, Node
from netglass.model.tensor import AnyTensor, SparseTensor, Tensor
from netglass.text import human_count, plural, quoted
from netglass.wire.sources import Span

if TYPE_CHECKING:
    from netglass.graph.scope import Scope

_LONGEST_SETTING = 64
_SETTING_TYPES = DType.INT64, DType.BOOL
_LEARNING = {"Conv", "ConvTranspose", "Gemm", "BatchNormalization", "PRelu"}
"""Operators for which even a lone number is a weight."""

# By operator: the input that holds packed numbers, and the attribute that says how many bits each
# has, with its default.
_PACKED_INPUTS = {
    "MatMulNBits": [(1, "bits", 4)],
    "MatMulBnb4": [(1, "", 4)],
    "GatherBlockQuantized": [(0, "bits", 4)],
    "QMoE": [(position, "expert_weight_bits", 4) for position in (2, 5, 8)],
}

_TELLING = {*_PACKED_INPUTS, "Gather", "MatMul", "Gemm"}
_SMALLEST_TIED = 1024
_SAMPLES = 48


def parameter_count(tensor: AnyTensor) -> int:
    """The elements that are stored: of a sparse tensor, only those that are not zero."""
    if isinstance(tensor, SparseTensor):
        return tensor.values.size if tensor.values else 0
    return tensor.size


def weights_of(scope: Scope) -> dict[str, AnyTensor]:
    """Its initializers, and the values of the Constant nodes that are not mere settings."""
    constants = {
        name: value for name, value in constants_of(scope.body) if _is_weight(scope, name, value)
    }
    return constants | scope.initializers


def _is_weight(scope: Scope, name: str, value: AnyTensor) -> bool:
    """A setting is a lone number, or a short list of sizes, axes or flags."""
    if (size := value.size) != 1:
        is_list = len(value.shape) == 1 and size <= _LONGEST_SETTING
        return not (is_list and value.dtype in _SETTING_TYPES)
    for position in scope.consumers.get(name, ()):
        if scope.nodes[position].op_type in _LEARNING:
            return True
    return False


class PackedWeight(NamedTuple):
    """Bytes that an operator reads as several numbers each."""

    name: str
    stored: int
    bits: int
    numbers: int


def _packed_weights(nodes: Iterable[Node], weights: Mapping[str, AnyTensor]) -> list[PackedWeight]:
    found = {}
    for node in nodes:
        for position, attribute, default in _PACKED_INPUTS.get(node.op_type, ()):
            name = node.inputs[position] if position < len(node.inputs) else ""
            weight, bits = weights.get(name), node.get(attribute, default)
            if weight and weight.dtype is DType.UINT8 and bits in (2, 4):
                numbers, rows, columns = weight.size * 8 // bits, node.get("N"), node.get("K")
                if isinstance(rows, int) and isinstance(columns, int):  # Blocks are padded.
                    numbers = min(numbers, max(rows * columns, 0))
                found[name] = PackedWeight(name, weight.size, bits, numbers)
    return list(found.values())


class TiedWeight(NamedTuple):
    """An embedding table that the file holds a second time, for the output layer."""

    name: str
    copy: str
    is_transposed: bool
    parameters: int


def _tied_weights(nodes: list[Node], weights: Mapping[str, AnyTensor]) -> list[TiedWeight]:
    """Told by a sample of the values, so that no weight is read whole."""
    tables = _matrices(nodes, weights, ("Gather",), 0)
    by_size: dict[int, dict[str, Tensor]] = {table.size: {} for table in tables.values()}
    for name, matrix in _matrices(nodes, weights, ("MatMul", "Gemm"), 1).items() if tables else ():
        if matrix.size in by_size and name not in tables:
            by_size[matrix.size][name] = matrix
    found: list[TiedWeight] = []
    for name, table in tables.items():
        # An output layer comes last.
        for copy, matrix in list(by_size[table.size].items())[-2:]:
            found += (TiedWeight(name, copy, way, table.size) for way in _copies(table, matrix))
    return found


def _matrices(
    nodes: list[Node], weights: Mapping[str, AnyTensor], op_types: tuple[str, ...], position: int
) -> dict[str, Tensor]:
    chosen = (node for node in nodes if node.op_type in op_types)
    names = (name for node in chosen for name in node.inputs[position : position + 1])
    return {
        name: weight
        for name in names
        if isinstance(weight := weights.get(name), Tensor)
        and len(weight.shape) == 2
        and min(weight.shape) > 1
        and weight.size >= _SMALLEST_TIED
    }


def _copies(table: Tensor, other: Tensor) -> Iterator[bool]:
    """For each way in which `other` has the values of `table`, whether it is transposed."""
    (rows, columns), chance = table.shape, random.Random(0)
    cells = [(chance.randrange(rows), chance.randrange(columns)) for _ in range(_SAMPLES)]
    for is_transposed, shape, (down, across) in (
        (False, (rows, columns), (columns, 1)),
        (True, (columns, rows), (1, rows)),
    ):
        if other.shape == shape and other.dtype == table.dtype:
            values = _elements(table, [row * columns + column for row, column in cells])
            others = _elements(other, [row * down + column * across for row, column in cells])
            if values == others and len(set(values)) > _SAMPLES // 4:
                yield is_transposed


def _elements(tensor: Tensor, positions: list[int]) -> list[bytes]:
    """Nothing, unless the tensor is plain bytes that can be read."""
    width = tensor.dtype.bits // 8
    try:
        raw = tensor.external_span() if tensor.is_external else tensor.raw_data
        if raw is None or not width or len(raw) != tensor.nbytes:
            return []
        if isinstance(raw, Span) and raw.source.is_remote:  # Each would be a request.
            return []
        if isinstance(raw, Span):
            return [raw.source.read(raw.offset + width * at, width) for at in positions]
    except NetglassError:
        return []
    return [raw[width * at : width * (at + 1)] for at in positions]


class ParameterNotes(NamedTuple):
    """Why the elements that a file stores are fewer or more than the network's parameters."""

    packed: list[PackedWeight]
    tied: list[TiedWeight]

    def unpacked(self, parameters: int) -> int:
        return parameters + sum(weight.numbers - weight.stored for weight in self.packed)

    def rows(self, parameters: int) -> list[tuple[str, str]]:
        """Labelled, to stand below the count."""
        rows, count = [], self.unpacked(parameters)
        if self.packed:
            bits = " or ".join(map(str, sorted({weight.bits for weight in self.packed})))
            numbers = human_count(sum(weight.numbers for weight in self.packed))
            holders = plural(len(self.packed), "packed weight")
            told = (
                f"{human_count(count)} parameters, with {numbers} {bits}-bit numbers in {holders}"
            )
            rows.append(("unpacked", told))
        for name, copy, is_transposed, size in self.tied:
            twice = "stored twice, once transposed" if is_transposed else "stored twice, once"
            count -= size
            rows.append(("tied", f"the embedding {quoted(name)} is {twice} as {quoted(copy)}"))
        if self.tied:
            rows.append(("distinct", f"{human_count(count)} parameters, without the copy"))
        return rows

    def to_dict(self, parameters: int) -> dict[str, Any]:
        tied = [weight._asdict() for weight in self.tied]
        return {"unpacked_parameters": self.unpacked(parameters), "tied_weights": tied}


def may_have_notes(operators: Iterable[str], largest: Iterable[AnyTensor]) -> bool:
    """A quick test, from the model's operators and its largest weights."""
    op_types = {name.rpartition("::")[2] for name in operators}
    has_table = "Gather" in op_types and any(each.size >= _SMALLEST_TIED for each in largest)
    return has_table or not op_types.isdisjoint(_PACKED_INPUTS)


def parameter_notes(everywhere: list[Body]) -> ParameterNotes:
    """Of all the graphs and functions of a model."""
    nodes = [node for body in everywhere for node in body.nodes if node.op_type in _TELLING]
    weights = {w.name: w for body in everywhere if isinstance(body, Graph) for w in body.weights}
    return ParameterNotes(_packed_weights(nodes, weights), _tied_weights(nodes, weights))
