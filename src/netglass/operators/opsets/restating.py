"""A node with its own operator, in the plainest form: nothing left out or counted from the end."""

from __future__ import annotations

from netglass.model.dtypes import DType
from netglass.operators.call import normal_axis
from netglass.operators.opsets.site import OpsetSite, Results, restatement


@restatement("Transpose")
def transpose(site: OpsetSite) -> Results:
    return site.again(site.operands, perm=site.ints("perm", range(site[0].rank)[::-1]))


@restatement("Conv MaxPool AveragePool")
def window(site: OpsetSite) -> Results:
    names = ("strides", "dilations") if site.node.op_type == "Conv" else ("strides",)
    return site.again(
        site.operands, **{name: site.ints(name, [1] * (site[0].rank - 2)) for name in names}
    )


@restatement(
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd"
    " ReduceSum ReduceSumSquare"
)
def reduction(site: OpsetSite) -> Results:
    return site.again(site.operands, keepdims=site.integer("keepdims"))


@restatement("Gather")
def gather(site: OpsetSite) -> Results:
    import numpy as np

    axis, indices = site.axis(site[0].rank), site[1]
    if min(given := site.known(1) or (), default=0) < 0:
        size, shape = site[0].fixed_size(axis), [*map(indices.fixed_size, range(indices.rank))]
        indices = site.op.constant(np.reshape(given, shape) % size, indices.dtype)
    return site.again([site[0], indices], axis=axis)


@restatement("Reshape")
def reshape(site: OpsetSite) -> Results:
    sizes = site.output_shape()
    site.refuse_unless(all(isinstance(size, int) and size for size in sizes), "open sizes")
    return site.again([site[0], site.op.constant(sizes, DType.INT64)])


@restatement("Unsqueeze")
def unsqueeze(site: OpsetSite) -> Results:
    axes = site.fixed(1) if site.has(1) else site.ints("axes")
    return site[0].unsqueeze(*sorted(normal_axis(a, site[0].rank + len(axes)) for a in axes))


@restatement("Split")
def split(site: OpsetSite) -> Results:
    axis, count = site.axis(site[0].rank), len(site.node.outputs)
    sizes = [site.output_shape(at)[axis] for at in range(count)]
    site.refuse_unless(all(isinstance(size, int) for size in sizes), "parts of open size")
    return site.op.several(count, "Split", site[0], axis=axis, split=sizes)


@restatement("Slice")
def slice_within_bounds(site: OpsetSite) -> Results:
    x, starts, ends = site[0], site.fixed(1), site.fixed(2)
    axes = [normal_axis(a, x.rank) for a in (site.fixed(3) if site.has(3) else range(len(starts)))]
    steps = site.fixed(4) if site.has(4) else [1] * len(starts)
    site.refuse_unless(min(steps, default=1) > 0, "a step backwards")
    bounds = zip(axes, starts, ends, strict=True)
    spans = [range(x.fixed_size(axis))[start:end] for axis, start, end in bounds]
    return site.again([site[0], [s.start for s in spans], [s.stop for s in spans], axes, steps])


@restatement("Pad")
def pad_of_every_axis(site: OpsetSite) -> Results:
    rank, given = site[0].rank, site.fixed(1)
    axes = [normal_axis(axis, rank) for axis in site.fixed(3)] if site.has(3) else range(rank)
    pads = [0] * 2 * rank
    for at, axis in enumerate(axes):
        pads[axis::rank] = given[at :: len(axes)]
    return site.again([site[0], pads, site.optional(2)], mode=site.text("mode"))


@restatement("Softmax LogSoftmax")
def softmax_of_rows(site: OpsetSite) -> Results:
    """Before opset 13 it spans all axes from `axis` on, and few runtimes remember that."""
    site.refuse_unless(site.opset < 13, "one axis already")
    rows = site.op.Flatten(site[0], axis=site.integer("axis"))
    return site.op.Reshape(site.op.node(site.node.op_type, rows, axis=1), site[0].size())
