"""Operators that make a tensor from attributes, or from a shape."""

from __future__ import annotations

from netglass.graph.constants import constant_value
from netglass.model.dtypes import DType
from netglass.model.tensor import Tensor
from netglass.operators.opsets.site import OpsetSite, Results, down_from, expansion


@down_from(12, "Constant")
def constant_as_a_tensor(site: OpsetSite) -> None:
    tensor = constant_value(site.node)
    if isinstance(tensor, Tensor) and site.attribute("value") is None:
        site.node.attributes = []
        site.set(value=tensor)


@down_from(15, "Shape")
def whole_shape(site: OpsetSite) -> Results | None:
    start, end = site.integer("start"), site.integer("end", 2**63 - 1)
    if start == 0 and site.attribute("end") is None:
        return None
    return site.op.Shape(site[0]).slice(0, start, end)


@down_from(27, "Range")
def range_of_wide_types(site: OpsetSite) -> None:
    """Short floats are then cast to float32, which is the usual `stash_type`."""
    site.set(stash_type=None)


@expansion("Bernoulli")
def bernoulli(site: OpsetSite) -> Results:
    drawn = site.op.RandomUniformLike(site[0], seed=site.node.get("seed"))
    return (drawn < site[0]).cast(DType(site.integer("dtype", site[0].dtype)))
