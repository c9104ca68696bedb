"""Matrix products, plain, fused and quantised."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.model.dtypes import DType
from netglass.operators.call import Call, Demand, NotKnownError, Result
from netglass.operators.categories import Category
from netglass.operators.choices import FLAG, POSITIVE, Allowed, one_of, words
from netglass.operators.demands import (
    match,
    needs,
    require,
    require_count,
    require_shape,
    require_stretches,
    setting,
    when,
)
from netglass.operators.dtypes import dtype_from
from netglass.operators.entry import define
from netglass.operators.facts import Shape
from netglass.operators.lanes import (
    Lane,
    LaneRule,
    all_but_last,
    first_axis,
    from_the_end,
    rank_of,
    sharing_a_scale,
)
from netglass.operators.layout import Layout, scalars
from netglass.operators.shapes import all_known, broadcast
from netglass.operators.sizes import Size, ceil_divide, product

LAYER = Category.LAYER
BLOCK_SIZES = Allowed([2**power for power in range(4, 31)], "a power of two, 16 or more")


def _second(call: Call) -> int:
    """The position of the right operand, which in some follows the left one's scale."""
    return 3 if call.node.op_type in ("QLinearMatMul", "QGemm") else 1


def _operand(call: Call, side: str, rank: int | None = None) -> Shape:
    """`A` or `B`, after any transposition."""
    shape = call.shape(0 if side == "A" else _second(call), rank, least=1)
    if call.node.op_type == "MatMul":  # ESP-DL's has a transB, about how its bytes lie.
        return shape
    if call.integer(f"transBatch{side}", 0):
        require(len(shape) > 2, f"with transBatch{side}, {side} must have rank 3 or more")
        shape = (*shape[1:-1], shape[0], shape[-1])
    return (*shape[:-2], *shape[-2:][::-1]) if call.integer(f"trans{side}", 0) else shape


def _product(call: Call, left: Shape, right: Shape) -> Shape:
    def side(name: str, position: int) -> str:
        return call.named(position) + (", transposed," if call.integer(f"trans{name}", 0) else "")

    columns, rows = left[-1], right[-2:][0]
    match(
        call,
        columns,
        rows,
        lambda: (
            f"{side('A', 0)} has {columns} columns, and {side('B', _second(call))} has {rows} rows"
        ),
    )
    return (*broadcast(left[:-2], right[:-2]), *left[-2:-1], *(right[-1:] if right[1:] else ()))


def matmul(call: Call) -> Shape:
    return _product(call, _operand(call, "A"), _operand(call, "B"))


def gemm(call: Call) -> Shape:
    rank = 2 if call.opset < 29 else None
    return _product(call, _operand(call, "A", rank), _operand(call, "B", 2))


def _macs(call: Call) -> Size:
    return product(call.output_shape()) * _operand(call, "A")[-1]


def _addend_stretches(call: Call) -> None:
    require_stretches(call, "C", gemm(call))


def _equal_ranks_to_transpose(call: Call) -> None:
    if call.integer("transBatchA", 0) or call.integer("transBatchB", 0):
        call.shape(1, len(call.shape(0)))


def _by_column(ports: str) -> Demand:
    """Scales or zero points of the right operand: one, or one for each column of each matrix."""

    def demand(call: Call) -> None:
        right = call.shape(_second(call), least=1)
        for port in ports.split() if 0 not in right else ():
            if (shape := call.input(port).shape) not in (None, (), (1,)) and all_known(shape or ()):
                wanted = (
                    right[-1:]
                    if len(right) == 2 and len(shape or ()) == 1
                    else (*right[:-2], 1, right[-1])
                )
                require_shape(
                    call, port, wanted, f"or a single value, for {call.named(_second(call))}"
                )

    return demand


def _bias_for_each_column(call: Call) -> None:
    if 0 not in call.output_shape():
        require_count(call, "bias", call.shape(1, least=1)[-1], "one for each column")


def _scales_stretch(call: Call) -> None:
    """Scales that are not by column multiply the result."""
    for port in ("a_scale", "b_scale"):
        if call.has(port):
            broadcast(call.output_shape(), call.shape(port))


def _quantized_gemm_scales(call: Call) -> None:
    columns = gemm(call)[-1]
    if call.shape("b_scale") not in ((), (1,)):
        require_shape(call, "b_scale", [columns], "or a single value")
    require_shape(call, "b_zero_point", call.shape("b_scale"), "like b_scale")


def _packed_matmul(call: Call) -> Shape:
    """The weights are blocks of bits, and attributes give their shape."""
    depth, columns = call.integer("K"), call.integer("N")
    if call.node.op_type == "MatMulBnb4" and not call.integer("transB", 1):
        depth, columns = columns, depth
    left = call.shape(0, least=1)
    match(call, left[-1], depth, lambda: f"{call.named(0)} must have {depth} columns")
    return (*left[:-1], columns)


def _packed_macs(call: Call) -> Size:
    return product(call.output_shape()) * call.shape(0, least=1)[-1]


def _enough_bytes(call: Call) -> None:
    count = call.integer("K") * call.integer("N")
    for port, least in (
        ("B", ceil_divide(count, 2)),
        ("absmax", ceil_divide(count, call.integer("block_size"))),
    ):
        if isinstance(size := call.input(port).size, int) and isinstance(least, int):
            require(size >= least, f"{call.named(port)} must hold {least} values")


def _activation_settings(call: Call) -> None:
    name = call.text("activation")
    require(name, "it needs an activation")
    if name in ("LeakyRelu", "Elu", "ThresholdedRelu", "Celu"):
        needs("activation_alpha")(call)
    if name in ("HardSigmoid", "ScaledTanh", "ParametricSoftplus", "Selu"):
        needs(f"activation_alpha activation_{'gamma' if name == 'Selu' else 'beta'}")(call)


def _has_weights(call: Call) -> bool:
    """The kernel returns at once if the data or the weights are empty."""
    return 0 not in (*(call.input(0).shape or ()), *(call.input(1).shape or ()))


def _zero_points_fit(call: Call) -> None:
    """Those of uint8 are packed like the weights."""
    count = _PACKED_BLOCKS if call.input("zero_points").dtype is DType.UINT8 else _BLOCKS
    if call.input("zero_points").dtype:
        Layout(zero_points=f"N*{count} | N {count}")(call)


def _matmul_fp_q4(call: Call) -> Result:
    Layout(B_shape="2")(call)
    depth, columns = sizes = call.sizes("B_shape")
    left = call.shape(0, least=1)
    match(call, left[-1], depth, lambda: f"{call.named(0)} must have {depth} columns")
    if all_known(sizes) and call.integer("blk_quant_type", 1) == 1:
        require_shape(call, "B", [columns * ceil_divide(depth, 32) * 21], "21 bytes for 32 values")
    return (*left[:-1], columns)


def _grouped_matmul(call: Call) -> Result:
    columns = call.shape(1, rank=3)[1 if call.integer("transB", 0) else 2]
    return call.shape(0, rank=2)[0], call.shape(2, rank=2)[1], columns


def _product_lanes(left: int, right: int) -> LaneRule:
    def lanes(call: Call) -> Iterator[Lane]:
        first, second = rank_of(call, left), rank_of(call, right)
        yield from from_the_end({left: first - 2, right: second - 2})
        if first > 1:
            yield Lane({left: first - 2})
        if second > 1:
            yield Lane({right: second - 1})

    return lanes


def _gemm_lanes(left: int, right: int, bias: int) -> LaneRule:
    def lanes(call: Call) -> Iterator[Lane]:
        rank = rank_of(call, bias) if call.has(bias) else 0
        rows = {left: 1 if call.integer("transA", 0) else 0}
        columns = {right: 0 if call.integer("transB", 0) else 1}
        if rank_of(call, left) == 2:
            yield Lane(rows | ({bias: 0} if rank == 2 else {}), [bias])
        yield Lane(columns | ({bias: rank - 1} if rank else {}), [bias])

    return lanes


def _fused_product_lanes(call: Call) -> Iterator[Lane]:
    if call.integer("transBatchA", 0) or call.integer("transBatchB", 0):
        raise NotKnownError
    for lane in _product_lanes(0, 1)(call):
        if lane.broadcast or not any(call.integer(f"trans{'AB'[at]}", 0) for at in lane.axes):
            yield lane


_SQUARE = Layout(X="*matrices size size")
_BLOCKS = "ceil(K,block_size)"
_PACKED_BLOCKS = f"ceil({_BLOCKS}*bits,8)"

define("MatMul", LAYER, matmul, macs=_macs, lanes=_product_lanes(0, 1))
define("Gemm", LAYER, gemm, demands=[_addend_stretches], macs=_macs, lanes=_gemm_lanes(0, 1, 2))
define(
    "ms:FusedGemm",
    LAYER,
    gemm,
    accepts={
        "activation": words(
            "Relu LeakyRelu Elu HardSigmoid Selu Sigmoid Softplus "
            "Softsign Tanh ScaledTanh ParametricSoftplus ThresholdedRelu Celu "
        )
    },
    demands=[_addend_stretches, _activation_settings],
    macs=_macs,
    lanes=_gemm_lanes(0, 1, 2),
)
define(
    "ms:FusedMatMul ms:TransposeMatMul ms:FusedMatMulActivation",
    LAYER,
    matmul,
    demands=[_equal_ranks_to_transpose],
    macs=_macs,
    lanes=_fused_product_lanes,
)
define("ms:MatMulInteger16 ms:GemmFastGelu", LAYER, matmul, macs=_macs, lanes=_product_lanes(0, 1))
define("GroupedMatMul", LAYER, _grouped_matmul, macs=_packed_macs)

define(
    "MatMulInteger",
    LAYER,
    matmul,
    limits=[scalars("a_zero_point"), _by_column("b_zero_point")],
    macs=_macs,
    lanes=_product_lanes(0, 1),
)
define(
    "QLinearMatMul",
    LAYER,
    matmul,
    limits=[
        scalars("a_scale a_zero_point y_scale y_zero_point"),
        _by_column("b_scale b_zero_point"),
    ],
    macs=_macs,
    lanes=_product_lanes(0, 3),
)
define(
    "ms:QGemm",
    LAYER,
    gemm,
    demands=[
        _addend_stretches,
        scalars("a_scale a_zero_point y_scale y_zero_point"),
        _quantized_gemm_scales,
    ],
    dtype=dtype_from(like="y_zero_point", default=DType.FLOAT32),
    macs=_macs,
    lanes=_gemm_lanes(0, 3, 6),
)
_TO_FLOAT = [
    scalars("a_zero_point"),
    _by_column("b_zero_point"),
    _bias_for_each_column,
    _scales_stretch,
]
define(
    "ms:MatMulIntegerToFloat",
    LAYER,
    matmul,
    limits=_TO_FLOAT,
    macs=_macs,
    lanes=_product_lanes(0, 1),
)
define(
    "ms:DynamicQuantizeMatMul",
    LAYER,
    matmul,
    limits=_TO_FLOAT,
    macs=_macs,
    lanes=sharing_a_scale(_product_lanes(0, 1)),
)
define(
    "ms:MatMulNBits",
    LAYER,
    _packed_matmul,
    accepts={"K N": POSITIVE, "bits": one_of(2, 4, 8), "block_size": BLOCK_SIZES},
    demands=[
        Layout(bias="N"),
        when(
            _has_weights,
            "",
            _zero_points_fit,
            Layout(
                B=f"N {_BLOCKS} block_size*bits//8",
                scales=f"N*{_BLOCKS} | N {_BLOCKS}",
                g_idx=f"K | {_BLOCKS}*block_size",
            ),
        ),
    ],
    macs=_packed_macs,
    lanes=all_but_last(1),
)
define(
    "ms:MatMulBnb4",
    LAYER,
    _packed_matmul,
    accepts={"K N block_size": POSITIVE, "quant_type": FLAG},
    demands=[_enough_bytes],
    macs=_packed_macs,
    lanes=all_but_last(1),
)
define(
    "ms:MatMulFpQ4",
    LAYER,
    _matmul_fp_q4,
    demands=[Layout(B="_")],
    macs=_packed_macs,
    lanes=all_but_last(1),
)
define("ms:SparseToDenseMatMul", LAYER, gemm)

define("Det", Category.MATH, _SQUARE.giving("*matrices"), lanes=all_but_last(2))
define("ms:Inverse", Category.MATH, _SQUARE.giving("*matrices size size"), lanes=all_but_last(2))
define(
    "ms:CDist",
    Category.MATH,
    Layout(A="rows width", B="others width").giving("rows others"),
    limits=[setting("metric", words("sqeuclidean euclidean"))],
    lanes=first_axis(),
)
