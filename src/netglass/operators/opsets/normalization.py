"""Normalisations."""

from __future__ import annotations

from netglass.model.dtypes import DType
from netglass.operators.opsets.operand import TensorRef
from netglass.operators.opsets.site import OpsetSite, Results, expansion, up_to


def _normalised(
    site: OpsetSite, x: TensorRef, axes: list[int]
) -> tuple[TensorRef, TensorRef, TensorRef]:
    """The result, the mean and the deviation, in the form that runtimes fuse again."""
    op = site.op
    mean = op.ReduceMean(x, axes=axes)
    centred = x - mean
    deviation = op.Sqrt(op.ReduceMean(op.Pow(centred, 2), axes=axes) + site.real("epsilon"))
    return centred / deviation, mean, deviation


def _from_axis(site: OpsetSite) -> list[int]:
    axis = site.integer("axis")
    return list(range(axis, 0) if axis < 0 else range(axis, site[0].rank))


def _stashed(site: OpsetSite) -> TensorRef:
    """Runtimes never compute float64 in less."""
    is_wide = site.integer("stash_type", DType.FLOAT32) == DType.FLOAT64
    return site[0].cast(DType.FLOAT64) if is_wide else site[0].widened()


@expansion("LayerNormalization")
def layer_normalization(site: OpsetSite) -> Results:
    result, mean, deviation = _normalised(site, _stashed(site), _from_axis(site))
    result = result.cast(site[0].dtype) * site[1]
    statistics = (each.cast(DType(site.integer("stash_type"))) for each in (mean, 1 / deviation))
    return result + site[2] if site.has(2) else result, *statistics


@expansion("RMSNormalization")
def rms_normalization(site: OpsetSite) -> Results:
    x, op = _stashed(site), site.op
    root = op.Sqrt(op.ReduceMean(op.Pow(x, 2), axes=_from_axis(site)) + site.real("epsilon"))
    return (x / root).cast(site[1].dtype) * site[1]


@expansion("GroupNormalization")
def group_normalization(site: OpsetSite) -> Results:
    """At first it had a scale and a bias for each group, and since opset 21 for each channel."""
    x, groups = site[0], site.integer("num_groups")
    result = _normalised(site, _stashed(site).reshape(0, groups, -1), [2])[0].cast(x.dtype)
    if site.opset >= 21:
        result = result.reshape(0, x.size(1), -1)
    return (result * site[1].reshape(-1, 1) + site[2].reshape(-1, 1)).reshape(x.size())


@up_to(21, "GroupNormalization")
def scale_for_each_channel(site: OpsetSite) -> None:
    width = site[0].size(1) / site.integer("num_groups")
    for position in (1, 2):
        by_group = site[position].reshape(-1, 1)
        site[position] = site.op.Expand(by_group, site.op.sizes(1, width)).reshape(-1)


@expansion("BatchNormalization")
def batch_normalization(site: OpsetSite) -> Results:
    """For the modes that few versions have: training, and statistics for each position."""
    is_training = site.flag("training_mode")
    site.refuse_unless(is_training or not any(site.node.outputs[1:]), "outputs for training")
    x, op = site[0].widened(), site.op
    spread = range(1, x.rank - 1) if site.integer("spatial", 1) else ()
    scale, bias, mean, variance = (site[at].cast(x.dtype).unsqueeze(*spread) for at in range(1, 5))
    running = []
    if is_training:
        axes, keep = [0, *range(2, x.rank)], site.real("momentum")
        mean = op.ReduceMean(x, axes=axes)
        variance = op.ReduceMean((x - mean) * (x - mean), axes=axes)
        for former, now in ((site[3], mean), (site[4], variance)):
            running.append(former * keep + now.reshape(-1).cast(former.dtype) * (1 - keep))
    result = (x - mean) / op.Sqrt(variance + site.real("epsilon")) * scale + bias
    return result.cast(site[0].dtype), *running


@up_to(14, "BatchNormalization")
def batch_normalization_for_inference(site: OpsetSite) -> None:
    site.refuse_unless(not any(site.node.outputs[1:]), "outputs for training")
    del site.node.outputs[1:]


@expansion("MeanVarianceNormalization")
def mean_variance_normalization(site: OpsetSite) -> Results:
    x, op, axes = site[0].widened(), site.op, site.ints("axes") or None
    centred = x - op.ReduceMean(x, axes=axes)
    deviation = op.Sqrt(op.ReduceMean(centred * centred, axes=axes))
    return (centred / (deviation + site.real("epsilon", 1e-9))).cast(site[0].dtype)
