"""Operators that rearrange, cut or pad a tensor."""

from __future__ import annotations

import itertools
from typing import Any

from netglass.model.dtypes import DType
from netglass.operators.call import normal_axis
from netglass.operators.demands import require
from netglass.operators.opsets.operand import TensorRef
from netglass.operators.opsets.site import OpsetSite, Results, down_from, expansion, up_to
from netglass.operators.sizes import lowest


@up_to(13, "Squeeze Unsqueeze ReduceSum")
@up_to(18, "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin")
@up_to(18, "ReduceProd ReduceSumSquare")
def axes_as_input(site: OpsetSite) -> None:
    if axes := site.take("axes"):
        site[1] = site.op.sizes(*axes)


@down_from(13, "Squeeze Unsqueeze")
def axes_as_attribute(site: OpsetSite) -> Results | None:
    axes = site.fixed(1) if site.has(1) else None
    if axes == () and site.node.op_type == "Unsqueeze":
        return site[0]
    site.set(axes=axes or None)
    site[1] = None
    return None


@up_to(13, "Split")
def split_sizes_as_input(site: OpsetSite) -> None:
    if sizes := site.take("split"):
        site[1] = site.op.sizes(*sizes)


@down_from(13, "Split")
def split_sizes_as_attribute(site: OpsetSite) -> Results | None:
    if site.has(1) and site.known(1) is None:
        sizes, parts, start = site[1], [], site.op.sizes(0)
        for index in range(len(site.node.outputs)):
            end = sizes.slice(0, index, index + 1) + start if index else sizes.slice(0, 0, 1)
            parts.append(site[0].slice(site.integer("axis"), start, end))
            start = end
        return parts
    site.set(split=site.known(1) or None)
    site[1] = None
    return None


@up_to(18, "Split")
def split_by_count(site: OpsetSite) -> None:
    site.set(num_outputs=None if site.has(1) else len(site.node.outputs))


@down_from(18, "Split")
def split_evenly(site: OpsetSite) -> None:
    """The last part may now be shorter than the others."""
    x, axis, count = site[0], site.integer("axis"), len(site.node.outputs)
    size = x.fact.shape[site.axis(x.rank)] if x.fact.shape else None
    if not site.has(1) and (size is None or size // count * count != size):
        if isinstance(size, int):
            most = -(-size // count)
            site[1] = site.op.sizes(*[most] * (count - 1), size - most * (count - 1))
        else:
            part = (x.size(axis) + (count - 1)) / count
            site[1] = site.op.sizes(*[part] * (count - 1), x.size(axis) - part * (count - 1))
    site.set(num_outputs=None)


@down_from(14, "Reshape")
def reshape_that_copies(site: OpsetSite) -> Results | None:
    """Before, a 0 always copied the input's size. So the input gets a 0 where the shape has one."""
    if site.integer("allowzero") and _may_copy_wrongly(site):
        target, op = site[1], site.op
        is_filled = target.cast(DType.BOOL).cast(DType.INT64)
        # As a row, an empty tensor ends in 0. Any other is broadcast to the shape that it has.
        row = site[0].reshape(*[1] * (target.fixed_size(0) - 1), -1)
        return op.Reshape(op.Expand(row, is_filled), target)
    site.set(allowzero=None)
    return None


def _may_copy_wrongly(site: OpsetSite) -> bool:
    target, shape = site.numbers("", 1) or (), site.input(0).shape or ()
    if -1 in target:  # With allowzero, it can't stand beside a 0.
        return False
    pairs = itertools.zip_longest(target, shape[: len(target)])
    return any(size is None or (lowest(size) < 1 and size != own) for size, own in pairs)


@up_to(11, "Pad")
def pads_as_input(site: OpsetSite) -> None:
    site[1] = site.op.sizes(*site.take("pads"))
    if value := site.take("value"):
        site[2] = site.op.constant(value, site[0].dtype)


@down_from(18, "Pad")
def pads_for_every_axis(site: OpsetSite) -> None:
    if site.has(3):
        site[1], site[3] = for_every_axis(site, site[1], site[3], 0, halves=2), None


def for_every_axis(
    site: OpsetSite, given: TensorRef, axes: TensorRef, others: Any, halves: int = 1
) -> TensorRef:
    """A list for some of the first input's axes, with `others` filled in for the rest.

    It may be two lists in one, as the starts and the ends of pads are.
    """
    rank, op = site[0].rank, site.op
    filled = others if isinstance(others, TensorRef) else op.constant([others] * rank, given.dtype)
    places, defaults, values = axes.fact.values, filled.fact.values, given.fact.values
    if places and defaults and values and all_numbers([*places, *defaults, *values]):
        full, count = list(defaults * halves), len(places)
        require(len(values) == halves * count, f"it has {len(values)} numbers for {count} axes")
        for at, value in enumerate(values):
            full[at // count * rank + normal_axis(places[at % count], rank)] = value
        return op.constant(full, given.dtype)
    rows = op.Expand(filled, [halves, rank])
    indices = op.Expand(axes.cast(DType.INT64), [halves, 1])
    spread = op.ScatterElements(rows, indices, given.reshape(halves, -1), axis=1)
    return spread.reshape(-1)


def all_numbers(values: list[Any]) -> bool:
    return all(isinstance(each, int | float) for each in values)


@down_from(19, "Pad")
def pad_without_wrapping(site: OpsetSite) -> Results | None:
    if site.text("mode") != "wrap":
        return None
    pads_for_every_axis(site)
    x, pads, known, op = site[0], site[1], site.known(1), site.op
    for axis in range(rank := x.rank):
        if known is None or known[axis] or known[rank + axis]:
            before, after = (op.Gather(pads, at) for at in (axis, rank + axis))
            cut, end = (op.at(13).Max(0 - each, 0) for each in (before, after))  # Negative pads.
            size = site[0].size(axis).scalar()
            places = op.Mod(op.Range(0 - before, size + after, 1) - cut, size - cut - end)
            x = op.Gather(x, places + cut, axis=axis)
    return x


@expansion("CenterCropPad")
def center_crop_pad(site: OpsetSite) -> Results:
    x, wanted, op = site[0], site[1].cast(DType.INT64), site.op
    axes = op.sizes(*site.ints("axes", range(x.rank)))
    sizes = op.Gather(x.size(), axes)
    spare, lacking = op.at(13).Max(sizes - wanted, 0), op.at(13).Max(wanted - sizes, 0)
    cropped = op.Slice(x, spare / 2, spare / 2 + wanted, axes)
    pads = op.Concat(lacking / 2, lacking - lacking / 2, axis=0)
    return op.Pad(cropped, for_every_axis(site, pads, axes, 0, halves=2))


@expansion("Trilu")
def triangle(site: OpsetSite) -> Results:
    x, op = site[0], site.op
    beyond = x.indices(-1) - x.indices(-2).unsqueeze(1)
    shift = site[1].scalar() if site.has(1) else op.constant(0)
    if x.dtype is DType.BOOL:
        return x & (beyond > shift - 1 if site.integer("upper") else beyond < shift + 1)
    return op.Where(beyond < shift if site.integer("upper") else beyond > shift, 0, x)


@down_from(28, "SpaceToDepth")
def space_to_depth_by_blocks(site: OpsetSite) -> Results | None:
    """The blocks of a channel may now stay together."""
    if site.text("mode") == "DCR":
        return None
    block = site.integer("blocksize")
    by_block = site.op.SpaceToDepth(site[0], blocksize=block)
    parted = by_block.reshape(0, block**2, site[0].size(1), by_block.size(2, 3))
    return parted.transpose([0, 2, 1, 3, 4]).reshape(by_block.size())
