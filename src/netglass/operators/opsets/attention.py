"""Attention, and rotary position embeddings."""

from __future__ import annotations

import math
from functools import reduce

from netglass.model.dtypes import DType
from netglass.operators.opsets.operand import TensorRef
from netglass.operators.opsets.site import OpsetSite, Results, down_from, expansion, up_to

_SWAP_HEADS = [0, 2, 1, 3]


def _by_heads(x: TensorRef, heads: int) -> TensorRef:
    """As [batch, heads, sequence, head size]."""
    if x.rank == 4:
        return x
    size = x.shape[2] // heads
    return x.reshape(0, 0, heads, size if isinstance(size, int) else -1).transpose(_SWAP_HEADS)


@expansion("Attention")
def attention(site: OpsetSite) -> Results:
    op, dtype = site.op, site[0].dtype
    query = _by_heads(site[0], site.integer("q_num_heads", 0))
    present = [_by_heads(site[at], site.integer("kv_num_heads", 0)) for at in (1, 2)]
    if site.has(4):
        present = [op.Concat(site[4 + at], new, axis=2) for at, new in enumerate(present)]
    key, value = present
    if query.shape[1] != key.shape[1]:
        heads, shared = query.fixed_size(1), key.fixed_size(1)
        of_head = [head // (heads // shared) for head in range(heads)]
        key, value = (op.Gather(each, of_head, axis=1) for each in present)
    stages = [_scores(site, query, key)]
    cap, stage = site.real("softcap"), site.integer("qk_matmul_output_mode")
    site.refuse_unless(cap >= 0, "a negative softcap, on which runtimes differ")
    site.refuse_unless(-1 <= stage <= 3, "an unknown qk_matmul_output_mode")
    stages.append(op.Tanh(stages[0] / cap) * cap if cap > 0 else stages[0])
    bias = _bias(site, query, key)
    stages.append(stages[1] if bias is None else stages[1] + bias)
    precision = DType(site.integer("softmax_precision", dtype))
    weights = op.Softmax(stages[2].cast(precision), axis=-1).cast(dtype)
    if bias is not None and (site.has(3) or site.has(6) or site.opset >= 25):
        # A query that may see no key gives zeros.
        weights = op.Where(op.ReduceMax(bias, axes=[-1]) > -math.inf, weights, 0)
    result = weights.cast(value.dtype) @ value
    if site[0].rank == 3:
        result = result.transpose(_SWAP_HEADS).reshape(0, 0, -1)
    return result.cast(dtype), *present, [*stages, weights][stage]


def _scores(site: OpsetSite, query: TensorRef, key: TensorRef) -> TensorRef:
    """Each side takes the root of the scale, so that short floats don't overflow."""
    root: float | TensorRef
    if site.attribute("scale"):
        site.refuse_unless(site.real("scale") > 0, "a scale that is not positive")
        root = math.sqrt(site.real("scale"))
    elif isinstance(width := query.shape[3], int):
        root = width**-0.25
    else:
        root = site.op.Pow(query.size(3).cast(DType.FLOAT32), -0.25).cast(query.dtype)
    return (query * root) @ (key.transpose([0, 1, 3, 2]) * root)


def _bias(site: OpsetSite, query: TensorRef, key: TensorRef) -> TensorRef | None:
    """What is added to the scores: the mask, and minus infinity for each key out of sight."""
    op, places = site.op, key.indices(2)
    own = query.indices(2).unsqueeze(1)
    hidden = []
    if site.has(6):
        lengths = site[6].reshape(-1, 1, 1, 1)
        hidden.append(places > lengths - 1)
        own = own + (lengths - query.size(2))
    elif site.has(4):
        own = own + site[4].size(2)
    left, right = (site.integer(f"{side}_window_size", -1) for side in ("left", "right"))
    if site.integer("is_causal") or right >= 0:
        hidden.append(places > (own if site.integer("is_causal") else own + right))
    if left >= 0:
        hidden.append(places < own - left)
    blocked, zero = (op.constant(each, query.dtype) for each in (-math.inf, 0))
    bias = _mask(site, key, blocked, zero) if site.has(3) else None
    return op.Where(reduce(op.Or, hidden), blocked, bias or zero) if hidden else bias


def _mask(site: OpsetSite, key: TensorRef, blocked: TensorRef, zero: TensorRef) -> TensorRef:
    """Since opset 24 it may be too short, and hides the keys that it does not reach."""
    mask, op = site[3], site.op
    bias = op.Where(mask, zero, blocked) if mask.dtype is DType.BOOL else mask.cast(zero.dtype)
    if site.opset >= 24 and mask.shape[-1] != key.shape[2]:
        pads = op.sizes(*[0] * (2 * mask.rank - 1), key.size(2) - mask.size(-1))
        bias = op.Pad(bias, pads, blocked)
    return bias


@down_from(24, "Attention")
def mask_of_full_length(site: OpsetSite) -> None:
    if site.has(3):
        past = site[4].shape[2] if site.has(4) else 0
        length = past + site[1].shape[-2]
        site.refuse_unless(site[3].shape[-1] == length, "a mask that may be too short")


@up_to(25, "Attention")
def heads_only_where_packed(site: OpsetSite) -> None:
    if site[0].rank == 4:
        site.set(q_num_heads=None, kv_num_heads=None)


@expansion("RotaryEmbedding")
def rotary_embedding(site: OpsetSite) -> Results:
    op, is_packed = site.op, site[0].rank == 3
    x = site[0].reshape(0, 0, site.integer("num_heads"), -1) if is_packed else site[0]
    cos, sin = (op.Gather(site[at], site[3]) if site.has(3) else site[at] for at in (1, 2))
    cos, sin = (each.unsqueeze(2 if is_packed else 1) for each in (cos, sin))
    width = site.integer("rotary_embedding_dim") or 2 * site[1].fixed_size(-1)
    if site.integer("interleaved"):
        real, imaginary = x.slice(3, 0, width, 2), x.slice(3, 1, width, 2)
    else:
        real, imaginary = x.slice(3, 0, width // 2), x.slice(3, width // 2, width)
    parts = [real * cos - imaginary * sin, real * sin + imaginary * cos]
    if site.integer("interleaved"):
        parts = [op.Concat(*(each.unsqueeze(4) for each in parts), axis=4).reshape(0, 0, 0, width)]
    if site.integer("rotary_embedding_dim") and x.shape[3] != width:
        parts.append(x.slice(3, width))
    result = op.Concat(*parts, axis=3) if parts[1:] else parts[0]
    return result.reshape(0, 0, -1) if is_packed else result
