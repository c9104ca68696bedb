"""Resizing, and sampling on a grid."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from netglass.model.dtypes import DType
from netglass.operators import values
from netglass.operators.call import Call, NotKnownError, Result
from netglass.operators.categories import Category
from netglass.operators.choices import POSITIVE, words
from netglass.operators.demands import (
    before,
    distinct_axes,
    holding,
    not_of_type,
    require,
    require_shape,
    setting,
    since,
    when,
)
from netglass.operators.entry import define
from netglass.operators.families.pooling import BLOCKED
from netglass.operators.lanes import Lane, first_axis
from netglass.operators.layout import Layout
from netglass.operators.shapes import all_known
from netglass.operators.sizes import Size
from netglass.operators.values import Ratio

SHAPE = Category.SHAPE


def _resized_axes(call: Call) -> list[int]:
    rank = len(call.shape(0))
    return distinct_axes(call.ints("axes", range(rank)), rank)


def _has_sizes(call: Call) -> bool:
    return call.has("sizes") and call.input("sizes").size != 0


def _scales(call: Call) -> tuple[Any, ...] | None:
    return call.items("scales") or call.input("scales").values


def _is_cropped(call: Call) -> bool:
    return call.text("coordinate_transformation_mode") == "tf_crop_and_resize"


def resize(call: Call) -> Result:
    shape, axes = list(call.shape(0)), _resized_axes(call)
    given = values.values_of(call.input("sizes")) if _has_sizes(call) else _scales(call)
    given = (None,) * len(axes) if given is None else given
    name = "sizes" if _has_sizes(call) else "scales"
    require(len(given) == len(axes), f"it has {len(given)} {name} for {len(axes)} axes")
    if _has_sizes(call):
        sizes = _fitted(call, [shape[axis] for axis in axes], given)
    else:
        sizes = [
            None if _is_cropped(call) else _scaled(shape[a], scale)
            for a, scale in zip(axes, given, strict=True)
        ]
    for axis, size in zip(axes, sizes, strict=True):
        shape[axis] = call.fresh() if size is None else size
    return tuple(shape)


def _scaled(size: Size, scale: Any) -> Size | None:
    if not isinstance(scale, int | float) or not math.isfinite(scale):
        return None
    if isinstance(size, int):
        return math.floor(float(values.cast(size * scale, DType.FLOAT32)))
    ratio = Ratio.of(scale)
    return None if ratio is None else Ratio(size * ratio.top, ratio.bottom).floor()


def _fitted(call: Call, sizes: list[Any], wanted: Sequence[Any]) -> list[Size | None]:
    policy = call.text("keep_aspect_ratio_policy", "stretch")
    if policy == "stretch":
        return list(wanted)
    if not all_known([*sizes, *wanted]) or 0 in sizes or not sizes:
        return [None] * len(sizes)
    pick = min if policy == "not_larger" else max
    scale = pick(new / old for new, old in zip(wanted, sizes, strict=True))
    return [math.floor(size * scale + 0.5) for size in sizes]


def _scales_or_sizes(call: Call) -> None:
    given = [port for port in ("scales", "sizes") if call.has(port) and call.input(port).size != 0]
    require(given or call.items("scales"), "it needs scales or sizes")
    known = [port for port in given if isinstance(call.input(port).size, int)]
    require(len(known) < 2, "it takes scales or sizes, not both")
    if known == ["scales"] and call.input("scales").values and not call.has("sizes"):
        setting("keep_aspect_ratio_policy", words("stretch"))(call)


def _factors(call: Call) -> list[float | None]:
    """By how much each axis grows, where that is known."""
    shape, after = call.shape(0), call.output_shape()
    factors: list[float | None] = [1.0] * len(shape)
    for axis, scale in zip(_resized_axes(call), _scales(call) or [None] * len(shape), strict=False):
        old, new = shape[axis], after[axis]
        if not _has_sizes(call):
            factors[axis] = scale if isinstance(scale, float) else None
        elif isinstance(old, int) and isinstance(new, int):
            require(old or not new, f"the empty axis {axis} of {call.named(0)} can't grow")
            factors[axis] = new / old if old else 1.0
        else:
            factors[axis] = None
    return factors


def _interpolated_axes(call: Call) -> None:
    factors, mode = _factors(call), call.text("mode", "nearest")
    least = 1 if call.node.op_type == "Upsample" else math.ulp(0)
    for factor in factors:
        require(factor is None or factor >= least, f"it can't scale by {factor}")
    rank, kept = len(factors), {axis for axis, each in enumerate(factors) if each in (None, 1)}
    is_image = rank == 4 and (kept >= {0, 1} or kept >= {0, 3})
    if mode == "linear":
        fits = rank in (2, 3) or is_image or (rank == 5 and kept >= {0, 1})
        require(
            fits,
            "the mode linear resizes only the 1 to 3 spatial axes, at ranks 2 to 5",
        )
    if mode == "cubic":
        require(
            rank == 2 or is_image,
            "the mode cubic resizes only a matrix, or the height and width of images",
        )
    if mode == "cubic" and rank == 4 and 1 not in kept and not call.integer("antialias", 0):
        is_growing = all(each is None or each >= 1 for each in factors)
        require(is_growing, "with channels last, the mode cubic shrinks only with antialias")
    require(rank, "it can't resize a scalar")


def _filters(call: Call) -> None:
    mode, is_smooth = call.text("mode", "nearest"), call.integer("antialias", 0)
    if mode == "nearest":
        setting("nearest_mode", words("round_prefer_floor round_prefer_ceil floor ceil "))(call)
    if mode == "cubic" and not is_smooth and call.input(0).dtype.is_integer:
        require(
            len(call.shape(0)) == 4 and _factors(call)[1] != 1,
            "the mode cubic needs floats or antialias",
        )
    require(not is_smooth or mode != "nearest", "antialias needs the mode linear or cubic")
    fits = mode == "cubic" or is_smooth
    require(
        not call.integer("exclude_outside", 0) or fits,
        "exclude_outside needs the mode cubic, or antialias",
    )


def _region(call: Call) -> None:
    not_of_type("roi", DType.FLOAT64, DType.FLOAT16)(call)
    if isinstance(count := call.input("roi").size, int):
        fits = count in (2 * len(call.shape(0)), 2 * len(_resized_axes(call)))
        require(fits, f"{call.named('roi')} must have a start and an end for each axis")


def _blocked_upsample(call: Call) -> Result:
    scales = call.ints("scales")
    require(len(scales) == 4 and scales[0] == scales[1] == 1, "scales must be 1, 1 and two more")
    return tuple(size * scale for size, scale in zip(call.shape(0, 4), scales, strict=True))


def _grid_sample(call: Call) -> Result:
    if call.input(0).shape is not None:
        call.shape(0, least=3)
    grid = call.shape(1, least=3)
    data = call.shape(0, len(grid))
    require_shape(call, 1, (data[0], *grid[1:-1], len(data) - 2), f"to sample {call.named(0)}")
    return (*data[:2], *grid[1:-1])


def _something_to_sample(call: Call) -> None:
    shape = call.shape(0)
    require(len(shape) in (4, 5), f"{call.named(0)} must have rank 4 or 5")
    require(
        0 not in shape[2:] or 0 in call.output_shape(), f"{call.named(0)} has nothing to sample"
    )


def _affine_grid(call: Call) -> Result:
    sizes = call.sizes(1)
    require(len(sizes) in (4, 5), "size must have 4 or 5 numbers")
    batch, axes = call.shape(0, rank=3)[0], len(sizes) - 2
    require_shape(call, 0, (sizes[0], axes, axes + 1), "a matrix for each row of size")
    return (batch, *sizes[2:], axes)


def _resize_lanes(call: Call) -> Iterable[Lane]:
    """An axis that keeps its size is left alone, unless it is cropped."""
    result = resize(call)
    if _is_cropped(call) or not result:
        raise NotKnownError
    pairs = enumerate(zip(call.shape(0), result, strict=True))
    return (Lane({0: axis}) for axis, (before, after) in pairs if before == after)


_SAMPLING = {
    "padding_mode": words("zeros border reflection"),
    "mode": words("linear nearest cubic bilinear bicubic"),
}
_OLD_MODES = setting("mode", words("bilinear nearest bicubic"))

define(
    "Resize Upsample",
    SHAPE,
    resize,
    accepts={
        "mode": words("nearest linear cubic"),
        "keep_aspect_ratio_policy": words("stretch not_larger not_smaller"),
        "coordinate_transformation_mode": words(
            "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric "
            "tf_half_pixel_for_nn tf_crop_and_resize"
        ),
    },
    demands=[
        _scales_or_sizes,
        holding("scales", POSITIVE),
        when(_is_cropped, "with tf_crop_and_resize", _region),
    ],
    limits=[_filters, _interpolated_axes],
    tolerated=[Layout(scales="_", sizes="_")],
    lanes=_resize_lanes,
    inline="scales sizes",
)
define(
    "nchwc:Upsample",
    SHAPE,
    _blocked_upsample,
    accepts={
        "scales": POSITIVE,
        "mode": words("nearest linear"),
        "coordinate_transformation_mode": words("asymmetric align_corners half_pixel"),
    },
    demands=[
        BLOCKED,
        when(
            lambda call: call.text("mode") == "nearest",
            "in the mode nearest",
            setting("coordinate_transformation_mode", words("asymmetric")),
        ),
    ],
    lanes=first_axis(),
)
define(
    "GridSample",
    SHAPE,
    _grid_sample,
    accepts=_SAMPLING,
    demands=[
        before(20, _OLD_MODES),
        since(20, setting("mode", words("linear nearest cubic"))),
    ],
    limits=[
        _something_to_sample,
        when(lambda call: "cubic" in call.text("mode"), "in the mode cubic", Layout(X="_ _ _ _")),
    ],
    lanes=first_axis(1),
)
define(
    "ms:GridSample",
    SHAPE,
    _grid_sample,
    accepts=_SAMPLING,
    demands=[_OLD_MODES, Layout(X="_ _ _ _")],
    limits=[_something_to_sample],
    lanes=first_axis(1),
)
define(
    "AffineGrid", SHAPE, _affine_grid, demands=[Layout(size="_")], lanes=first_axis(), inline="size"
)
