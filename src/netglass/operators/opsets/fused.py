"""The operators that onnxruntime's optimiser leaves in a model, written with those of ONNX."""

from __future__ import annotations

import math

from netglass.model.dtypes import DType
from netglass.operators.opsets.operand import TensorRef
from netglass.operators.opsets.site import OpsetSite, Results, approximation, expansion, settings_of

_SWAP_HEADS = [0, 2, 1, 3]
_ACTIVATION_SETTINGS = {
    "Relu": "",
    "Sigmoid": "",
    "Tanh": "",
    "Softplus": "",
    "Softsign": "",
    "HardSwish": "",
    "LeakyRelu": "alpha",
    "Elu": "alpha",
    "ThresholdedRelu": "alpha",
    "HardSigmoid": "alpha beta",
    "Selu": "alpha gamma",
    "Clip": "min max",
}


def _plus(x: TensorRef, other: TensorRef | None) -> TensorRef:
    return x if other is None else x + other


@expansion("com.microsoft::Gelu com.microsoft::BiasGelu com.microsoft::FastGelu")
def gelu(site: OpsetSite) -> Results:
    curve = "tanh" if site.node.op_type == "FastGelu" else None
    return site.op.at(20).Gelu(_plus(site[0], site.optional(1)), approximate=curve)


@approximation("com.microsoft::Gelu com.microsoft::BiasGelu")
def gelu_by_tanh(site: OpsetSite) -> Results:
    return site.op.at(20).Gelu(_plus(site[0], site.optional(1)), approximate="tanh")


@expansion("com.microsoft::QuickGelu")
def quick_gelu(site: OpsetSite) -> Results:
    x, alpha = site[0], site.real("alpha")
    return x * site.op.Sigmoid(x if alpha == 1 else x * alpha)


@expansion("com.microsoft::FusedMatMul")
def fused_matmul(site: OpsetSite) -> Results:
    def turned(x: TensorRef, side: str) -> TensorRef:
        moves_batch, swaps = site.integer(f"transBatch{side}", 0), site.integer(f"trans{side}")
        if not (moves_batch or swaps) or x.rank < 2:
            return x
        order = [*range(1, x.rank - 1), 0, x.rank - 1] if moves_batch else list(range(x.rank))
        return x.transpose([*order[:-2], order[-1], order[-2]] if swaps else order)

    product, alpha = turned(site[0], "A") @ turned(site[1], "B"), site.real("alpha")
    return product if alpha == 1 else product * alpha


def _activation_settings(site: OpsetSite) -> list[str]:
    name = site.text("activation")
    site.refuse_unless(not name or name in _ACTIVATION_SETTINGS, f"the activation {name}")
    return _ACTIVATION_SETTINGS.get(name, "").split()


def _activated(site: OpsetSite, x: TensorRef, settings: dict[str, float]) -> TensorRef:
    name = site.text("activation")
    if name == "Clip":
        return site.op.Clip(x, *settings.values())
    return site.op.at(14).node(name, x, **settings) if name else x


def _own_settings(site: OpsetSite) -> dict[str, object]:
    settings = settings_of(site.node).items()
    return {name: value for name, value in settings if not name.startswith("activation")}


@expansion("com.microsoft::FusedGemm")
def fused_gemm(site: OpsetSite) -> Results:
    settings = {name: site.node.get(f"activation_{name}") for name in _activation_settings(site)}
    return _activated(site, site.op.Gemm(*site.operands, **_own_settings(site)), settings)


@expansion("com.microsoft::FusedConv")
def fused_conv(site: OpsetSite) -> Results:
    settings = dict(zip(_activation_settings(site), site.items("activation_params"), strict=False))
    result = site.op.Conv(*site.operands[:3], **_own_settings(site))
    return _activated(site, _plus(result, site.optional(3)), settings)


@expansion("SimplifiedLayerNormalization")
def simplified_layer_normalization(site: OpsetSite) -> Results:
    site.refuse_unless(not site.gives(1), "an output for training")
    settings = {"axis": site.integer("axis"), "epsilon": site.real("epsilon")}
    return site.op.at(23).RMSNormalization(site[0], site[1], **settings)


@expansion("com.microsoft::SkipLayerNormalization com.microsoft::SkipSimplifiedLayerNormalization")
def skip_layer_normalization(site: OpsetSite) -> Results:
    site.refuse_unless(not site.gives(1) and not site.gives(2), "outputs for training")
    op, epsilon = site.op.at(23), site.real("epsilon", 1e-12)
    if site.node.op_type == "SkipLayerNormalization":
        total = _plus(site[0] + site[1], site.optional(4))
        result = op.LayerNormalization(total, site[2], site.optional(3), epsilon=epsilon)
    else:
        total = _plus(site[0] + site[1], site.optional(3))
        result = op.RMSNormalization(total, site[2], epsilon=epsilon)
    return result, None, None, total


@expansion("com.microsoft::EmbedLayerNormalization")
def embed_layer_normalization(site: OpsetSite) -> Results:
    op, tokens = site.op, site[0]
    total = op.Gather(site[2], tokens) + op.Gather(site[3], site.optional(8) or tokens.indices(1))
    if site.has(1):
        total = total + op.Gather(site[4], site[1])
    epsilon = site.real("epsilon", 1e-12)
    result = op.at(17).LayerNormalization(total, site[5], site[6], epsilon=epsilon)
    is_token = op.Equal(site[7], 1).cast(DType.INT32) if site.has(7) else tokens * 0
    return result, op.ReduceSum(is_token, axes=[1], keepdims=0), total


@expansion("com.microsoft::Attention")
def packed_attention(site: OpsetSite) -> Results:
    site.refuse_unless(not site.has(4) and not site.gives(1), "a cache")
    site.refuse_unless(not site.integer("do_rotary", 0), "rotary embeddings")
    packed = _plus(site[0] @ site[1], site.optional(2))
    widths = list(site.ints("qkv_hidden_sizes")) or [site[1].fixed_size(1) // 3] * 3
    parts = site.op.several(3, "Split", packed, axis=2, split=widths)
    return _attended(site, parts, site.optional(3), site.optional(5))


@expansion("com.microsoft::MultiHeadAttention")
def multi_head_attention(site: OpsetSite) -> Results:
    site.refuse_unless(not site.operands[6:] and not any(site.node.outputs[1:]), "a cache")
    parts = [site[at] for at in range(3)]
    site.refuse_unless(all(each.rank == 3 for each in parts), "inputs that are packed")
    if bias := site.optional(3):
        widths = [each.fixed_size(2) for each in parts]
        biases = site.op.several(3, "Split", bias, split=widths)
        parts = [x + own for x, own in zip(parts, biases, strict=True)]
    return _attended(site, parts, site.optional(4), site.optional(5))


def _attended(
    site: OpsetSite, parts: list[TensorRef], mask: TensorRef | None, bias: TensorRef | None
) -> TensorRef:
    """`parts` are the queries, keys and values, each as [batch, sequence, width]."""
    op, heads = site.op, site.integer("num_heads")
    query, key, value = (x.reshape(0, 0, heads, x.fixed_size(2) // heads) for x in parts)
    scale = site.real("scale") or 1 / math.sqrt(query.fixed_size(3))
    scores = query.transpose(_SWAP_HEADS) @ key.transpose([0, 2, 3, 1]) * scale
    if mask is not None:
        penalty = op.constant(site.real("mask_filter_value", -10000.0), scores.dtype)
        scores = scores + op.Where(_visible(site, mask, key), 0, penalty)
    if site.integer("unidirectional", 0):
        site.refuse_unless(query.shape[1] == key.shape[1], "keys and queries of two lengths")
        scores = op.Where(key.indices(1) > query.indices(1).unsqueeze(1), -math.inf, scores)
    weights = op.Softmax(_plus(scores, bias), axis=-1)
    return (weights @ value.transpose(_SWAP_HEADS)).transpose(_SWAP_HEADS).reshape(0, 0, -1)


def _visible(site: OpsetSite, mask: TensorRef, key: TensorRef) -> TensorRef:
    """A mask holds a length for each row, or a flag for each key, or for each query and key."""
    if mask.rank == 1:
        site.refuse_unless(mask.shape[0] == key.shape[0], "a mask of starts and ends")
        return key.indices(1) < mask.cast(DType.INT64).unsqueeze(1, 2, 3)
    site.refuse_unless(mask.rank < 4, "a mask of rank 4")
    return mask.unsqueeze(*range(1, 5 - mask.rank)) > 0
