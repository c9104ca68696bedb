"""Operators that pick or replace elements by index."""

from __future__ import annotations

from netglass.operators.opsets.operand import TensorRef, Vocabulary
from netglass.operators.opsets.site import OpsetSite, Results, down_from, expansion, up_to


@up_to(10, "Slice")
def slice_bounds_as_inputs(site: OpsetSite) -> None:
    for position, name in enumerate(("starts", "ends", "axes"), 1):
        if (numbers := site.take(name)) is not None:
            site[position] = site.op.sizes(*numbers)


@expansion("Scatter")
def scatter(site: OpsetSite) -> Results:
    return site.op.ScatterElements(site[0], site[1], site[2], axis=site.integer("axis"))


@down_from(18, "ScatterElements ScatterND")
def scatter_by_sum_or_product(site: OpsetSite) -> None:
    reduction = site.text("reduction")
    site.refuse_unless(reduction in ("none", "add", "mul"), f"the reduction {reduction}")


@down_from(29, "ScatterElements ScatterND")
def scatter_without_a_mean(site: OpsetSite) -> None:
    site.refuse_unless(site.text("reduction") != "mean", "the reduction mean")


def _coordinates(op: Vocabulary, like: TensorRef, axes: range) -> list[TensorRef]:
    """For each of some axes, each element's index along it, in a last axis of size 1."""
    others = ([at for at in range(like.rank) if at != axis] for axis in axes)
    spread = (like.indices(axis).unsqueeze(*rest) for axis, rest in zip(axes, others, strict=True))
    shape = op.sizes(like.size(*range(like.rank - 1)), 1)
    return [op.Expand(each, shape) for each in spread]


@down_from(12, "GatherND")
def gather_nd_without_batch(site: OpsetSite) -> Results | None:
    if not (count := site.integer("batch_dims")):
        return None
    site.refuse_unless(count < site[1].rank, "more batch axes than its indices have")
    leading = _coordinates(site.op, site[1], range(count))
    return site.op.GatherND(site[0], site.op.Concat(*leading, site[1], axis=-1))


@expansion("TensorScatter")
def tensor_scatter(site: OpsetSite) -> Results:
    cache, update, op = site[0], site[1], site.op
    axis = site.axis(cache.rank)
    places = update.indices(axis).unsqueeze(*(at for at in range(cache.rank) if at != axis))
    if starts := site.optional(2):
        places = places + starts.unsqueeze(*range(1, cache.rank))
    if site.text("mode") == "circular":
        places = op.Mod(places, cache.size(axis))
    return op.ScatterElements(cache, op.Expand(places, update.size()), update, axis=axis)
