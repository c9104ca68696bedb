"""Normalisations."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.model.dtypes import DType
from netglass.operators.call import Call, Result, normal_axis
from netglass.operators.categories import Category
from netglass.operators.choices import NOT_NEGATIVE, POSITIVE, dtypes, one_of
from netglass.operators.demands import (
    gives_types,
    has_axis,
    needs,
    require,
    require_count,
    require_shape,
    require_stretches,
    same_type,
    setting,
    since,
    when,
)
from netglass.operators.entry import define
from netglass.operators.families.reduction import listed_axes, reduced
from netglass.operators.lanes import Lane, all_but, all_but_axis, broadcasting, first_axis, rank_of
from netglass.operators.layout import Layout
from netglass.operators.shapes import all_like_input, like_input

NORMALIZATION = Category.NORMALIZATION


def _batch_statistics(call: Call) -> None:
    shape = call.shape(0, least=1)
    wanted = (shape[1:2] if call.flag("spatial", True) else shape[1:]) or [1]
    for position in range(1, len(call.inputs)):
        require_shape(call, position, wanted, f"a value for each channel of {call.named(0)}")


def _training_outputs(call: Call) -> None:
    wanted = 3 if call.integer("training_mode", 0) else 1
    require(len(call.node.outputs) == wanted, f"this training_mode needs {wanted} outputs")


def _layer_normalization(call: Call) -> list[Result]:
    shape = call.shape(0)
    statistics = reduced(shape, range(call.axis(len(shape), -1), len(shape)), keep=True)
    return [shape, statistics, statistics]


def _scale_and_bias_stretch(call: Call) -> None:
    for position in (1, 2):
        require_stretches(call, position, call.shape(0))


def _normalised_width(call: Call) -> None:
    shape = call.shape(0)
    require(
        0 not in shape[call.axis(len(shape), -1) :], f"it normalises nothing of {call.named(0)}"
    )


def _stashed(call: Call, position: int) -> DType:
    """The result is like the input or the scale, and the mean and deviation are stashed."""
    if position in (0, 3):
        like_scale = call.node.op_type in ("RMSNormalization", "SimplifiedLayerNormalization")
        return call.input(1 if like_scale else 0).dtype
    return DType(call.integer("stash_type", DType.FLOAT32))


def _with_skip(call: Call) -> list[Result]:
    shape = call.shape(0, least=1)
    return [shape, (*shape[:-1], 1), (*shape[:-1], 1), shape]


def _has_some_axis(call: Call) -> None:
    axes, rank = call.ints("axes"), len(call.shape(0))
    require(not axes or min(axes) < rank, f"{call.named(0)} has none of the axes {list(axes)}")
    normal_axis(min(axes, default=0), rank)


def _scales_for_groups(call: Call) -> None:
    """Its function body flattens them, and lets a single value stretch."""
    is_new = call.opset >= 21
    count = call.shape(0, least=2)[1] if is_new else call.integer("num_groups")
    for port in ("scale", "bias"):
        if call.input(port).size != 1:
            require_count(call, port, count, f"one for each {'channel' if is_new else 'group'}")


def _bias_for_each_channel(call: Call) -> None:
    count = len(call.items("bias"))
    Layout(input="_ channels _ _ ...")(call, channels=count)


def _skip_repeats(call: Call) -> None:
    shape, skip = call.shape(0), call.shape(1)
    require(
        len(skip) <= len(shape) and (0 in shape or 0 not in skip),
        f"{call.named(1)} can't be added to {call.named(0)}",
    )


def _odd_size(call: Call) -> None:
    require(call.integer("size") % 2, "size must be odd")


def _batch_norm_lanes(call: Call) -> Iterable[Lane]:
    is_training = call.integer("training_mode", 0) or any(call.node.outputs[1:])
    return [] if is_training else all_but(lambda call, rank: [1])(call)


def _layer_norm_lanes(call: Call) -> Iterable[Lane]:
    """The scale and the bias may be broadcast over the leading axes too."""
    start = call.axis(rank_of(call, 0), -1)
    return (lane for lane in broadcasting()(call) if lane.axes.get(0, start) < start)


def _skip_lanes(call: Call) -> Iterable[Lane]:
    last = rank_of(call, 0) - 1
    return (lane for lane in broadcasting(0, 1)(call) if lane.axes.get(0, last) < last)


_FLOATS = dtypes(DType.FLOAT32, DType.FLOAT16, DType.FLOAT64, DType.BFLOAT16)

_STASH_LIMITS = [gives_types(dtypes(DType.FLOAT32), 1), gives_types(dtypes(DType.FLOAT32), 2)]

define(
    "BatchNormalization",
    NORMALIZATION,
    lambda call: [call.input(0).shape, *[call.input(3).shape] * 4],
    demands=[_batch_statistics, since(14, _training_outputs)],
    limits=[
        when(lambda call: len(call.node.outputs) > 1, "in training", setting("spatial", one_of(1)))
    ],
    lanes=_batch_norm_lanes,
)
define(
    "InstanceNormalization",
    NORMALIZATION,
    like_input,
    demands=[Layout(input="_ channels _ ...", scale="channels", B="channels")],
    lanes=first_axis(),
)
define(
    "GroupNormalization",
    NORMALIZATION,
    like_input,
    accepts={"num_groups": POSITIVE, "stash_type": _FLOATS},
    demands=[
        Layout(X="_ channels ...", where="channels % num_groups == 0"),
        _scales_for_groups,
    ],
    lanes=first_axis(),
)
define(
    "LayerNormalization SimplifiedLayerNormalization",
    NORMALIZATION,
    _layer_normalization,
    demands=[_scale_and_bias_stretch],
    limits=[_normalised_width, *_STASH_LIMITS],
    dtype=_stashed,
    lanes=_layer_norm_lanes,
)
define(
    "RMSNormalization",
    NORMALIZATION,
    like_input,
    demands=[has_axis, _scale_and_bias_stretch],
    limits=[same_type("X scale"), _normalised_width],
    dtype=_stashed,
    lanes=_layer_norm_lanes,
)
define(
    "LpNormalization",
    NORMALIZATION,
    like_input,
    accepts={"p": one_of(1, 2)},
    demands=[has_axis],
    lanes=all_but_axis(-1),
)
define(
    "MeanVarianceNormalization",
    NORMALIZATION,
    like_input,
    limits=[_has_some_axis],
    lanes=all_but(listed_axes),
)
define(
    "LRN",
    NORMALIZATION,
    like_input,
    accepts={"size": POSITIVE},
    limits=[_odd_size, setting("alpha beta", POSITIVE), Layout(X="batch channels height width")],
    lanes=first_axis(),
)
define(
    "ImageScaler",
    NORMALIZATION,
    lambda call: call.shape(0)[:4],
    demands=[needs("bias"), _bias_for_each_channel],
    lanes=first_axis(),
)

define(
    "ms:SkipLayerNormalization ms:SkipSimplifiedLayerNormalization",
    NORMALIZATION,
    _with_skip,
    accepts={"epsilon": NOT_NEGATIVE},
    demands=[
        Layout(
            input="_ length width | length width",
            skip="_ length width | length width",
            gamma="width",
            beta="width",
            bias="width",
            where="width > 0",
        ),
        _skip_repeats,
    ],
    tolerated=[Layout(input="batch _ _ | _ _", skip="batch?1 _ _ | _ _")],
    dtype=_stashed,
    lanes=_skip_lanes,
)
define("ms:GroupNorm", NORMALIZATION, like_input, lanes=first_axis())
define("ms:SkipGroupNorm", NORMALIZATION, all_like_input)
