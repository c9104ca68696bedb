"""Changes of element type, and the quantised forms of operators on each element."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from netglass.model.attribute import AttributeType
from netglass.model.dtypes import DType
from netglass.operators import values
from netglass.operators.call import Call, Result
from netglass.operators.categories import Category
from netglass.operators.choices import FLAG, NOT_NEGATIVE, POSITIVE, words
from netglass.operators.demands import (
    has_axis,
    holding,
    needs,
    not_empty,
    require,
    require_shape,
    setting,
    unless_empty,
    when,
)
from netglass.operators.dtypes import dtype_by_schema, dtype_from
from netglass.operators.entry import Trait, define
from netglass.operators.facts import Fact
from netglass.operators.lanes import (
    Lane,
    all_but_axis,
    before_axis,
    broadcasting,
    every_axis,
    rank_of,
    sharing_a_scale,
)
from netglass.operators.layout import each, scalars
from netglass.operators.shapes import broadcast, like_input, replaced
from netglass.operators.sizes import Size, ceil_divide

QUANTIZATION = Category.QUANTIZATION
_ROUND_MODES = words("up down nearest")


def _cast_dtype(call: Call, position: int = 0) -> DType:
    if call.node.op_type == "CastLike":
        return dtype_by_schema(call, 0)
    if (found := call.attribute("to")) and found.type is AttributeType.STRING:  # Before opset 6.
        return DType.of(call.text("to")) if call.text("to") in _OLD_NAMES else DType.UNDEFINED
    return DType(call.integer("to"))


_OLD_NAMES = {"FLOAT", "DOUBLE", *(each.name for each in DType if each.known)}


def _cast(call: Call) -> Result:
    data, dtype = call.input(0), _cast_dtype(call)
    converted = data.values and tuple(values.cast(value, dtype) for value in data.values)
    return Fact(
        dtype, data.shape, converted, extremes=data.extremes if dtype is DType.INT64 else None
    )


def _rounding_only_to_float8(call: Call) -> None:
    dtype = call.outputs[0].dtype
    if dtype and not (dtype.kind == "float" and dtype.bits <= 8):
        require(call.integer("saturate", 1), f"saturate=0 is for float8, not {dtype}")
    if dtype and dtype is not DType.FLOAT8E8M0 and call.node.op_type == "Cast":
        require(call.text("round_mode", "up") == "up", f"round_mode is for float8e8m0, not {dtype}")


def _same_width(call: Call) -> None:
    source, target = call.input(0).dtype, DType(call.integer("to"))
    if source.bits and target.bits:
        require(source.bits == target.bits, f"{source} and {target} differ in their number of bits")


def _scales(call: Call) -> None:
    """One for the tensor, one for each place along an axis, or one for each block."""
    scale, block = call.shape(1), call.integer("block_size", 0)
    if scale in ((), (1,)):
        scalars("x_zero_point y_zero_point")(call)
    elif len(scale) > 1 or isinstance(scale[0], int):
        shape = call.shape(0)
        axis = call.axis(len(shape), 1)
        wanted: list[Size] = [shape[axis]]
        if block > 0:
            wanted = [ceil_divide(n, block) if at == axis else n for at, n in enumerate(shape)]
        require_shape(call, 1, wanted, f"for axis {axis} of {call.named(0)}")
        require_shape(call, 2, scale, "like the scale")


def _no_blocks_of_one_scale(call: Call) -> None:
    is_single = call.shape(1) in ((), (1,))
    require(
        not (is_single and call.integer("block_size", 0)), "a single scale can't have a block_size"
    )


def _zero_point_like_output(call: Call) -> None:
    wanted, given = call.integer("output_dtype", 0), call.input(2).dtype
    require(
        not (wanted and given) or wanted == given,
        f"output_dtype must be that of the zero point, {given}",
    )


def _zero_points_given(call: Call) -> None:
    """The kernel crashes on loading if the list of inputs ends before the last."""
    require(len(call.inputs) == 5, "it needs Y_zero_point")


def _requantized_by_scalars(call: Call) -> None:
    """An operand that is quantised just as the result is copied, without a closer look."""
    for side in "xy":
        ports = f"{side}_scale {side}_zero_point z_scale z_zero_point"
        firsts = [(call.input(port).values or [None])[0] for port in ports.split()]
        if None not in firsts and firsts[:2] != firsts[2:]:
            scalars(ports)(call)


def _pack(call: Call) -> Result:
    shape = call.shape(0)
    axis, group = call.axis(len(shape), -1), call.integer("group_size", 1)
    bits = call.integer("bits", 0) or (call.integer("radix") ** min(group, 64) - 1).bit_length()
    word_bits = DType(call.integer("output_type", DType.UINT8)).bits or 8
    return replaced(shape, axis, ceil_divide(ceil_divide(shape[axis], group) * bits, word_bits))


def _unpack(call: Call) -> Result:
    shape = call.shape(0)
    return replaced(shape, call.axis(len(shape), -1), call.size(1))


def _quantized_lanes(call: Call) -> Iterator[Lane]:
    """A scale for each index or block of an axis ties that axis to the scale's."""
    rank, scale = rank_of(call, 0), call.input(1)
    tied = None if scale.size == 1 else call.axis(rank, 1)
    sharing = [0, *filter(call.has, (1, 2))] if call.integer("block_size", 0) else [0]
    return (Lane(dict.fromkeys(sharing, axis)) for axis in range(rank) if axis != tied)


def _softmax_lanes(call: Call) -> Iterable[Lane]:
    return (before_axis(-1) if call.integer("opset") < 13 else all_but_axis(-1))(call)


define(
    "Cast",
    QUANTIZATION,
    _cast,
    accepts={"round_mode": _ROUND_MODES},
    limits=[_rounding_only_to_float8],
    tolerated=[setting("saturate", FLAG)],
    dtype=_cast_dtype,
    traits=Trait.CONVERTS,
    lanes=every_axis,
)
define(
    "CastLike",
    QUANTIZATION,
    _cast,
    limits=[_rounding_only_to_float8],
    tolerated=[setting("round_mode", _ROUND_MODES)],
    lanes=every_axis,
)
define(
    "BitCast",
    QUANTIZATION,
    like_input,
    demands=[_same_width],
    dtype=dtype_from("to"),
    lanes=every_axis,
)

define(
    "QuantizeLinear ms:QuantizeLinear",
    QUANTIZATION,
    like_input,
    accepts={"block_size": NOT_NEGATIVE},
    demands=[_scales, _zero_point_like_output],
    limits=[_no_blocks_of_one_scale],
    dtype=dtype_from("output_dtype", like=2, default=DType.UINT8),
    traits=Trait.CONVERTS,
    lanes=_quantized_lanes,
)
define(
    "DequantizeLinear ms:DequantizeLinear",
    QUANTIZATION,
    like_input,
    accepts={"block_size": NOT_NEGATIVE},
    demands=[_scales],
    limits=[_no_blocks_of_one_scale],
    dtype=dtype_from("output_dtype", like=1),
    traits=Trait.CONVERTS,
    lanes=_quantized_lanes,
)
define(
    "DynamicQuantizeLinear",
    QUANTIZATION,
    lambda call: [call.input(0).shape, (), ()],
    lanes=sharing_a_scale(every_axis),
)

define(
    "Pack",
    QUANTIZATION,
    _pack,
    accepts={"group_size": POSITIVE},
    dtype=dtype_from("output_type", default=DType.UINT8),
)
define("Unpack", QUANTIZATION, _unpack)
define(
    "DequantizePacked",
    QUANTIZATION,
    lambda call: tuple(call.ints("shape")),
    dtype=dtype_from("output_dtype", default=DType.FLOAT32),
)

define(
    "ms:QLinearAdd ms:QLinearMul",
    Category.MATH,
    lambda call: broadcast(call.shape(0), call.shape(3)),
    demands=[
        needs("A_zero_point B_zero_point"),
        each("A_scale A_zero_point B_scale B_zero_point C_scale C_zero_point", ""),
    ],
    lanes=broadcasting(0, 3),
)
define(
    "ms:QLinearWhere",
    Category.MATH,
    lambda call: broadcast(call.shape(0), call.shape(1), call.shape(4)),
    demands=[
        not_empty("x_scale x_zero_point y_scale y_zero_point z_scale z_zero_point"),
        _requantized_by_scalars,
    ],
    tolerated=[scalars("x_scale x_zero_point y_scale y_zero_point z_scale z_zero_point")],
    lanes=broadcasting(0, 1, 4),
)
define(
    "ms:QLinearLeakyRelu ms:QLinearSigmoid",
    Category.ACTIVATION,
    like_input,
    demands=[scalars("X_scale X_zero_point Y_scale Y_zero_point")],
    limits=[_zero_points_given],
    lanes=every_axis,
)
define(
    "ms:QLinearSoftmax",
    Category.ACTIVATION,
    like_input,
    demands=[
        has_axis,
        unless_empty(
            not_empty("X_scale y_scale y_zero_point"),
            when(lambda call: call.input(1).size == 1, "", holding("X_scale", POSITIVE)),
        ),
    ],
    tolerated=[scalars("X_scale")],
    lanes=_softmax_lanes,
)

# ESP-DL's own. Its dialect has their shapes.
define("RequantizeLinear", QUANTIZATION, traits=Trait.CONVERTS)
