"""Matrix products and recurrent layers."""

from __future__ import annotations

from netglass.operators.call import (
    Call,
    Result,
    ShapeConflictError,
    broadcast,
    common,
    shape_rule,
)
from netglass.operators.facts import Shape, show_shape
from netglass.operators.sizes import Size


def matrix_product(left: Shape, right: Shape) -> Shape:
    if not left or not right:
        raise ShapeConflictError(f"{show_shape(left)} and {show_shape(right)} include a scalar")
    common(left[-1], right[-2:][0], left, right)
    columns = right[-1:] if len(right) > 1 else ()
    return (*broadcast(left[:-2], right[:-2]), *left[-2:-1], *columns)


def transposed(shape: Shape, flag: int) -> Shape:
    return (*shape[:-2], *shape[-2:][::-1]) if flag else shape


@shape_rule("MatMul MatMulInteger")
def matmul(call: Call) -> Result:
    return matrix_product(call.shape(0), call.shape(1))


@shape_rule("QLinearMatMul")
def quantized_matmul(call: Call) -> Result:
    return matmul(call.picking(0, 3))


@shape_rule("Gemm")
def gemm(call: Call) -> Result:
    left = transposed(call.shape(0, rank=2 if call.opset < 29 else None), call.integer("transA", 0))
    return matrix_product(left, transposed(call.shape(1, rank=2), call.integer("transB", 0)))


@shape_rule("GroupedMatMul")
def grouped_matmul(call: Call) -> Result:
    weights = transposed(call.shape(1, rank=3), call.integer("transB", 0))
    return call.shape(0, rank=2)[0], call.shape(2, rank=2)[1], weights[2]


@shape_rule("Det")
def determinant(call: Call) -> Result:
    return call.shape(0)[:-2]


def einsum_sizes(call: Call) -> tuple[list[str], str, dict[str, Shape]]:
    """The inputs' letters, the output's, and their sizes. `.` stands for an ellipsis."""
    equation = call.text("equation").replace(" ", "").replace("...", ".")
    left, arrow, output = equation.partition("->")
    terms, sizes = left.split(","), dict[str, Shape]()
    for position, term in enumerate(terms):
        shape = list(call.shape(position, None if "." in term else len(term)))
        for letter in term:
            count = len(call.shape(position)) - len(term) + 1 if letter == "." else 1
            taken, shape = tuple(shape[:count]), shape[count:]
            sizes[letter] = broadcast(sizes.get(letter, ()), taken)
    if not arrow:
        once = sorted(letter for letter in sizes if letter != "." and left.count(letter) == 1)
        output = "." * ("." in left) + "".join(once)
    return terms, output, sizes


@shape_rule("Einsum")
def einsum(call: Call) -> Result:
    _, output, sizes = einsum_sizes(call)
    return tuple(size for letter in output for size in sizes.get(letter, ()))


@shape_rule("RNN GRU LSTM")
def recurrent(call: Call) -> list[Result]:
    first, second, _ = call.shape(0, rank=3)
    directions = 2 if call.text("direction") == "bidirectional" else 1
    hidden: Size = call.integer("hidden_size", 0) or call.shape(2, rank=3)[2]
    if call.integer("layout", 0):
        return [(first, second, directions, hidden), *[(first, directions, hidden)] * 2]
    return [(first, directions, second, hidden), *[(directions, second, hidden)] * 2]
