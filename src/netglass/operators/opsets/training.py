"""Losses."""

from __future__ import annotations

from netglass.model.dtypes import DType
from netglass.operators.opsets.site import OpsetSite, Results, expansion


@expansion("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(site: OpsetSite) -> Results:
    op, logs, labels = site.op, site[0], site[1].cast(DType.INT64)
    if site.node.op_type == "SoftmaxCrossEntropyLoss":
        logs = op.at(13).LogSoftmax(logs, axis=1)
    is_ignored = None
    if site.attribute("ignore_index"):
        is_ignored = op.Equal(labels, site.integer("ignore_index"))
        labels = op.Where(is_ignored, 0, labels)
    losses = op.Neg(op.GatherElements(logs, labels.unsqueeze(1), axis=1).squeeze(1))
    weights = op.Expand(op.constant(1, logs.dtype), labels.size())
    if site.has(2):
        weights = op.Gather(site[2], labels)
        losses = losses * weights
    if is_ignored:
        losses, weights = (op.Where(is_ignored, 0, each) for each in (losses, weights))
    if site.text("reduction") != "none":
        losses = op.ReduceSum(losses, keepdims=0)
    if site.text("reduction") == "mean":
        losses = losses / op.ReduceSum(weights, keepdims=0)
    return losses, logs
