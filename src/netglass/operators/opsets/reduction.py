"""Reductions, and operators that pick by value."""

from __future__ import annotations

from netglass.operators.opsets.site import OpsetSite, Results, down_from, up_to

_BY_SUM = ("ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceMean", "ReduceSumSquare")


@down_from(13, "ReduceSum")
@down_from(18, "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin")
@down_from(18, "ReduceProd ReduceSumSquare")
def reduced_axes_as_attribute(site: OpsetSite) -> Results | None:
    if site.has(1) and site.known(1) is None and site.node.op_type in _BY_SUM:
        return _through_a_sum(site)
    axes = site.fixed(1) if site.has(1) else ()
    if site.take("noop_with_empty_axes") and not axes:  # Each element is reduced by itself.
        return site.op.node(site.node.op_type, site[0].unsqueeze(0), axes=[0], keepdims=0)
    site.set(axes=axes or None)
    site[1] = None
    return None


def _through_a_sum(site: OpsetSite) -> Results:
    """ReduceSum could take its axes as an input before the others could."""
    x, op, op_type = site[0], site.op, site.node.op_type
    site.refuse_unless(x.dtype.kind == "float", "axes that are computed")
    settings = {name: site.integer(name) for name in ("keepdims", "noop_with_empty_axes")}
    terms = {"ReduceL1": op.Abs(x), "ReduceL2": x * x, "ReduceSumSquare": x * x}.get(op_type, x)
    total = op.at(13).ReduceSum(terms, site[1], **settings)
    if op_type == "ReduceMean":
        count = op.Size(x) / op.at(13).Max(op.Size(total), 1)
        return total / count.cast(x.dtype)
    finish = {"ReduceL2": op.Sqrt, "ReduceLogSum": op.Log}.get(op_type)
    return finish(total) if finish else total


@down_from(12, "ArgMax ArgMin")
def first_extreme(site: OpsetSite) -> Results | None:
    """The last of equal elements is the first from the end."""
    if not site.integer("select_last_index"):
        return None
    x, axis = site[0], site.integer("axis")
    backwards = x.slice(axis, -1, -(2**63), -1)
    index = site.op.node(site.node.op_type, backwards, axis=axis, keepdims=site.integer("keepdims"))
    return x.size(axis).scalar() - 1 - index


@up_to(10, "TopK")
def k_as_input(site: OpsetSite) -> None:
    site[1] = site.op.sizes(site.take("k"))
