"""Resizing, and sampling on a grid."""

from __future__ import annotations

import itertools
from functools import reduce
from typing import NamedTuple

from netglass.model.dtypes import DType
from netglass.operators.opsets.operand import TensorRef, Vocabulary
from netglass.operators.opsets.reshaping import all_numbers, for_every_axis
from netglass.operators.opsets.site import OpsetSite, Results, down_from, expansion, up_to

_COORDINATES = "coordinate_transformation_mode"


@up_to(9, "Upsample")
def upsample_scales_as_input(site: OpsetSite) -> None:
    site[1] = site.op.constant(site.take("scales"), DType.FLOAT32)


@down_from(11, "Resize")
def resize_as_upsample_did(site: OpsetSite) -> None:
    """Only the expansion of an Upsample goes below opset 11."""
    site.refuse_unless(site.text(_COORDINATES) == "asymmetric", "coordinates of its own")
    site.set(nearest_mode=None, **{_COORDINATES: None})
    site[1], site[2] = site[2], None


@expansion("Upsample")
def upsample(site: OpsetSite) -> Results:
    scales = site.optional(1) or site.op.constant(site.node.get("scales"), DType.FLOAT32)
    mode = "nearest" if site.text("mode") == "nearest" else "linear"
    return _resized_as_of_old(site.op, site[0], scales, mode, "floor")


def _resized_as_of_old(
    op: Vocabulary, x: TensorRef, scales: TensorRef, mode: str, way: str
) -> TensorRef:
    settings = {"mode": mode, "nearest_mode": way, _COORDINATES: "asymmetric"}
    return op.at(13).Resize(x, None, scales, **settings)


@up_to(11, "Resize")
def resize_with_coordinates(site: OpsetSite) -> Results:
    """`nearest` took the element before where an axis grew, and the one after where it shrank."""
    x, scales, op, known = site[0], site[1], site.op, site[1].fact.values
    if site.text("mode") != "nearest":
        return _resized_as_of_old(op, x, scales, "linear", "floor")
    if known is None or not all_numbers(list(known)):
        halves = [(op.Min(scales, 1), "ceil"), (op.Max(scales, 1), "floor")]
    else:
        parts = ([min(s, 1) for s in known], "ceil"), ([max(s, 1) for s in known], "floor")
        halves = [
            (op.constant(each, DType.FLOAT32), way) for each, way in parts if set(each) != {1}
        ]
    for half, way in halves:
        x = _resized_as_of_old(op, x, half, "nearest", way)
    return x


@up_to(13, "Resize")
def resize_with_optional_inputs(site: OpsetSite) -> None:
    for position in (1, 2):
        if site.input(position).size == 0:
            site[position] = None
    if site.text(_COORDINATES) == "tf_half_pixel_for_nn":  # It lies half an element further.
        is_floor = (site.text("mode"), site.text("nearest_mode")) == ("nearest", "floor")
        site.refuse_unless(is_floor, "the coordinates tf_half_pixel_for_nn")
        site.set(**{_COORDINATES: "half_pixel", "nearest_mode": "round_prefer_ceil"})


@down_from(13, "Resize")
def resize_with_empty_inputs(site: OpsetSite) -> None:
    for position in (1, 2):
        site[position] = site.optional(position) or site.op.constant([], DType.FLOAT32)


@down_from(18, "Resize")
def resize_every_axis(site: OpsetSite) -> None:
    has_sizes = site.has(3) and site.input(3).size != 0
    policy = site.text("keep_aspect_ratio_policy")
    site.refuse_unless(policy == "stretch" or not has_sizes, f"the policy {policy}")
    site.set(keep_aspect_ratio_policy=None)
    if site.text("mode") == "nearest":
        site.set(antialias=None)
    if (given := site.take("axes")) is None:
        return
    axes, op = site.op.sizes(*given), site.op
    if site.text(_COORDINATES) == "tf_crop_and_resize":
        starts, ends = site[1].slice(0, 0, len(given)), site[1].slice(0, len(given))
        bounds = for_every_axis(site, starts, axes, 0), for_every_axis(site, ends, axes, 1)
        site[1] = op.Concat(*bounds, axis=0)
    else:
        site[1] = None
    if has_sizes:
        site[3] = for_every_axis(site, site[3], axes, site[0].size())
    else:
        site[2] = for_every_axis(site, site[2], axes, 1)


@down_from(19, "Resize")
def resize_without_symmetry(site: OpsetSite) -> None:
    """It differs from half_pixel only where a size times its scale is not whole."""
    if site.text(_COORDINATES) == "half_pixel_symmetric":
        scales = site.input(2).values or [None]
        is_whole = all(isinstance(each, float) and each.is_integer() for each in scales)
        is_stretched = site.has(3) and site.text("keep_aspect_ratio_policy") == "stretch"
        site.refuse_unless(is_whole or is_stretched, "the coordinates half_pixel_symmetric")
        site.set(**{_COORDINATES: "half_pixel"})


@up_to(20, "GridSample")
def grid_modes_of_any_rank(site: OpsetSite) -> None:
    site.set(mode=site.text("mode").removeprefix("bi"))


@down_from(20, "GridSample")
def grid_modes_of_images(site: OpsetSite) -> None:
    site.refuse_unless(site[0].rank == 4, "more or fewer than two spatial axes")
    site.set(
        mode={"linear": "bilinear", "cubic": "bicubic"}.get(site.text("mode"), site.text("mode"))
    )


@expansion("GridSample")
def grid_sample(site: OpsetSite) -> Results:
    """A weighted sum of the elements around each point, picked from the flattened image."""
    x, grid, op = site[0], site[1], site.op
    site.refuse_unless("cubic" not in site.text("mode"), "cubic interpolation")
    count, flat = x.rank - 2, x.reshape(0, 0, -1)
    points = grid.widened().reshape(0, 1, -1, count)
    taps = [_taps(site, op.Gather(points, count - 1 - at, axis=3), 2 + at) for at in range(count)]
    terms = []
    for corner in itertools.product(*taps):
        index = corner[0].place
        for axis, tap in enumerate(corner[1:], 3):
            index = index * x.size(axis) + tap.place
        term = op.GatherElements(flat, op.Expand(index, op.sizes(1, x.size(1), 1)), axis=2)
        if weights := [tap.weight for tap in corner if tap.weight]:
            term = term * reduce(op.Mul, weights).cast(x.dtype)
        if inside := [tap.is_inside for tap in corner if tap.is_inside]:
            term = op.Where(reduce(op.And, inside), term, 0)  # A weight of 0 would let a NaN in.
        terms.append(term)
    total = reduce(op.Add, terms)
    shape = op.sizes(x.size(0, 1), grid.size(*range(1, count + 1)))
    return op.at(14).Reshape(total, shape, allowzero=1)


class _Tap(NamedTuple):
    place: TensorRef
    weight: TensorRef | None
    is_inside: TensorRef | None
    """If what lies outside counts as zero."""


def _taps(site: OpsetSite, place: TensorRef, axis: int) -> list[_Tap]:
    """The elements around places from -1 to 1 along an axis."""
    op, padding = site.op, site.text("padding_mode")
    size = site[0].size(axis).scalar().cast(place.dtype)
    last = size - 1
    span, start = (last, 0.0) if site.integer("align_corners") else (size, -0.5)
    place = (place + 1) * span / 2
    if padding == "reflection":
        place = span - op.Abs(op.Mod(op.Abs(place), op.Max(span * 2, 1), fmod=1) - span)
    place = place + start if padding == "zeros" else op.Clip(place + start, 0, last)
    around: list[tuple[TensorRef, TensorRef | None]] = [(op.Round(place), None)]
    if site.text("mode") != "nearest":
        below = op.Floor(place)
        around = [(below, 1 - (place - below)), (below + 1, place - below)]
    taps = []
    for index, weight in around:
        is_inside = (index > -1) & (index < size) if padding == "zeros" else None
        taps.append(_Tap(op.Clip(index, 0, last).cast(DType.INT64), weight, is_inside))
    return taps


@expansion("AffineGrid")
def affine_grid(site: OpsetSite) -> Results:
    theta, op = site[0], site.op
    count = theta.fixed_size(1)
    site.refuse_unless(count in (2, 3), "neither two nor three spatial axes")
    result = op.Gather(theta, count, axis=2).unsqueeze(*range(1, count + 1))
    for at in range(count):
        size = op.Gather(site[1], 2 + at).cast(theta.dtype)
        steps = op.Range(0, size, 1) * 2
        places = (
            steps / op.Max(size - 1, 1) if site.integer("align_corners") else (steps + 1) / size
        )
        factors = op.Gather(theta, count - 1 - at, axis=2).unsqueeze(*range(1, count + 1))
        result = result + (places - 1).unsqueeze(*range(1, count + 1 - at)) * factors
    return result
