"""ONNX's own attention, and rotary embeddings."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.model.dtypes import DType
from netglass.operators.call import Call, Result
from netglass.operators.categories import Category
from netglass.operators.choices import FLAG, NOT_NEGATIVE, POSITIVE, between
from netglass.operators.demands import (
    needs,
    not_empty,
    not_of_type,
    refuses,
    require,
    require_at_most,
    require_multiple,
    require_shape,
    require_stretches,
    require_within,
    same_type,
    setting,
    since,
    together,
    when,
    when_given,
)
from netglass.operators.entry import define
from netglass.operators.facts import Shape
from netglass.operators.lanes import Lane, first_axis
from netglass.operators.layout import Layout, scalars
from netglass.operators.shapes import broadcast, like_input
from netglass.operators.sizes import Size, lowest, product

LAYER = Category.LAYER


def by_heads(call: Call, position: int, attribute: str) -> Shape:
    """An input as [batch, heads, sequence, head size], whether its heads are split or packed."""
    shape = call.shape(position)
    require(len(shape) in (3, 4), f"{call.named(position)} must have rank 3 or 4")
    if len(shape) == 4:
        return shape
    (batch, sequence, hidden), count = shape, call.integer(attribute, 0)
    require(count > 0, f"{call.named(position)} has rank 3, so it needs {attribute}")
    require_multiple(hidden, count, f"{call.named(position)} can't have {count} heads")
    return batch, count, sequence, hidden // count


def _attention(call: Call) -> list[Result]:
    batch, heads, sequence, _ = by_heads(call, 0, "q_num_heads")
    key, value = by_heads(call, 1, "kv_num_heads"), by_heads(call, 2, "kv_num_heads")
    length, is_packed = _key_count(call), len(call.shape(0)) == 3
    result = (
        (batch, sequence, heads * value[3]) if is_packed else (batch, heads, sequence, value[3])
    )
    is_widened = _mask_widens_result(call)
    return [
        None if is_widened else result,
        (batch, key[1], length, key[3]),
        (batch, value[1], length, value[3]),
        None if is_widened else (batch, heads, sequence, length),
    ]


def _keys_and_values_fit(call: Call) -> None:
    batch, heads, _, size = by_heads(call, 0, "q_num_heads")
    (_, shared, keys, _), value = (by_heads(call, at, "kv_num_heads") for at in (1, 2))
    is_packed, why = len(call.shape(0)) == 3, f"for {call.named(0)}"
    for at, width in ((1, size), (2, value[3])):
        wanted = (batch, keys, shared * width) if is_packed else (batch, shared, keys, width)
        require_shape(call, at, wanted, why)
    require_multiple(heads, shared, f"{heads} heads of queries can't share {shared} of keys")
    past = call.shape(4, rank=4)[2] if call.has(4) else 0
    require_shape(call, 4, (batch, shared, past, size), why)
    require_shape(call, 5, (batch, shared, past, value[3]), why)
    require_shape(call, "nonpad_kv_seqlen", [batch], "a length for each row")


def _key_count(call: Call) -> Size:
    """With those of the past."""
    return by_heads(call, 1, "kv_num_heads")[2] + (call.shape(4, rank=4)[2] if call.has(4) else 0)


def _masked_scores(call: Call) -> Shape:
    """From opset 24 a shorter mask is padded."""
    keys = call.shape(3, least=1)[-1] if call.opset >= 24 else _key_count(call)
    return (*by_heads(call, 0, "q_num_heads")[:3], keys)


def _mask_widens_result(call: Call) -> bool:
    """The function body adds the mask to the scores, and Add stretches either side."""
    if not (mask := call.input(3).shape) or _has_kernel(call):
        return False
    pairs = zip(reversed(mask), reversed(_masked_scores(call)), strict=False)
    return len(mask) > 4 or any(size == 1 and lowest(own) > 1 for own, size in pairs)


def _mask_stretches(call: Call) -> None:
    require_stretches(call, 3, _masked_scores(call))


def _mask_broadcasts(call: Call) -> None:
    if _mask_widens_result(call):
        broadcast(_masked_scores(call), call.shape(3))
    else:
        _mask_stretches(call)


def _mask_for_each_query(call: Call) -> None:
    mask, queries = call.shape(3, least=2), by_heads(call, 0, "q_num_heads")[2]
    wanted = (*mask[:-2], queries, _key_count(call))
    require_shape(call, 3, wanted, "for each query and key; Expand it")


def _has_kernel(call: Call) -> bool:
    """Or else onnxruntime runs the operator's function body, which has none of its limits."""
    types = {call.input(0).dtype, call.input("attn_mask").dtype} - {DType.UNDEFINED, DType.BOOL}
    return call.opset < 25 and types in ({DType.FLOAT32}, {DType.FLOAT16})


def _heads_only_if_packed(call: Call) -> None:
    if len(call.shape(0)) == 4:
        refuses("q_num_heads kv_num_heads")(call)


def _lengths_within_keys(call: Call) -> None:
    keys = by_heads(call, 1, "kv_num_heads")[2]
    require_within(call, "nonpad_kv_seqlen", 0, keys + 1, f"the {keys} keys")


def _heads_as_stated(call: Call) -> None:
    Layout(Q="_ q_num_heads _ _ | _ _ _", K="_ kv_num_heads _ _ | _ _ _")(call)


def _macs(call: Call) -> Size:
    query, value = by_heads(call, 0, "q_num_heads"), by_heads(call, 2, "kv_num_heads")
    length = value[2] + (call.shape(4, rank=4)[2] if call.has(4) else 0)
    return product(query[:3]) * length * (query[3] + value[3])


def _rotation_fits(call: Call) -> None:
    batch, _, length, size = by_heads(call, 0, "num_heads")
    rotated, why = call.integer("rotary_embedding_dim", 0) or size, f"for {call.named(0)}"
    require_at_most(rotated, size, f"it can't rotate {rotated} of the {size} numbers of a head")
    rows = call.shape(1, rank=2)[:1] if call.has(3) else (batch, length)
    for position in (1, 2):
        require_shape(call, position, (*rows, rotated // 2), why)
    require_shape(call, 3, (batch, length), why)
    require_within(call, 3, 0, rows[0], f"the {rows[0]} rows of the caches")


def _runtime_rotation(call: Call) -> None:
    """Without num_heads, the caches tell the size of a head."""
    shape = call.shape(0)
    require(len(shape) in (3, 4), f"{call.named(0)} must have rank 3 or 4")
    rows, half = call.shape("cos_cache", 2)
    require_shape(call, "sin_cache", (rows, half), "like cos_cache")
    rotated, length = call.integer("rotary_embedding_dim", 0), shape[-2]
    if len(shape) == 4 or call.integer("num_heads", 0):
        size = by_heads(call, 0, "num_heads")[3]
        if isinstance(size, int) and isinstance(half, int):
            require(rotated <= size, f"it can't rotate {rotated} of the {size} numbers of a head")
            fits = half == size // 2 or (rotated and half == rotated // 2)
            require(fits, f"{call.named('cos_cache')} must be half as wide as what is rotated")
    elif isinstance(shape[2], int) and isinstance(half, int) and 0 not in shape:
        require(half and shape[2] % (2 * half) == 0, f"{call.named(0)} has no heads of {2 * half}")
    is_offset = len(call.shape("position_ids")) < 2
    streams = (3,) if call.node.op_type == "MRotaryEmbedding" else ()
    if not streams and is_offset:
        scalars("position_ids")(call)
    else:
        require_shape(call, "position_ids", (*streams, shape[0], length), f"for {call.named(0)}")
    high = rows - length + 1 if is_offset else rows
    require_within(call, "position_ids", 0, high, f"the {rows} rows of the caches")


def _caches_as_long(call: Call) -> None:
    if call.has("position_ids") and not call.integer("is_packed_batching", 0):
        rows, length = call.shape("cos_cache", 2)[0], call.shape(0, least=3)[-2]
        reason = f"{call.named('cos_cache')} is shorter than the sequence of {length}"
        require_at_most(length, rows, reason)


def _sections(call: Call) -> None:
    sections = call.ints("mrope_section")
    require(len(sections) == 3, "mrope_section must have 3 numbers")
    rotated = call.integer("rotary_embedding_dim", 0) or (
        call.shape(0)[-1] if len(call.shape(0)) == 4 else 2
    )
    require_multiple(rotated, 2, f"it can't rotate {rotated} numbers in pairs")
    half = call.integer("rotary_embedding_dim", 0) // 2 or call.shape("cos_cache", 2)[1]
    require(
        not isinstance(half, int) or sum(sections) == half, f"mrope_section must add up to {half}"
    )


def _rotary_lanes(call: Call) -> Iterable[Lane]:
    return (first_axis(3) if call.has(3) else first_axis(1, 2))(call)


_ROTARY = {"num_heads rotary_embedding_dim": NOT_NEGATIVE}
_HEADS_GIVEN = when(
    lambda call: call.integer("rotary_embedding_dim", 0),
    "with rotary_embedding_dim",
    needs("num_heads"),
    setting("num_heads", POSITIVE),
)

define(
    "Attention",
    LAYER,
    _attention,
    demands=[
        together("past_key past_value"),
        _keys_and_values_fit,
        _mask_broadcasts,
        since(
            25,
            together("present_key present_value"),
            _heads_only_if_packed,
            when_given("nonpad_kv_seqlen", refuses("past_key present_key")),
        ),
    ],
    limits=[
        when(lambda call: call.input(0).dtype is not DType.FLOAT16, "", same_type("Q V")),
        when(
            _has_kernel,
            "",
            _mask_for_each_query,
            not_empty("Q K V"),
            setting("scale", POSITIVE),
            _heads_as_stated,
            _lengths_within_keys,
            when_given("past_key", needs("present_key present_value"), refuses("nonpad_kv_seqlen")),
            setting("qk_matmul_output_mode", between(-1, 3)),
        ),
    ],
    tolerated=[_mask_stretches],
    macs=_macs,
    lanes=first_axis(1, 2, 4, 5, 6, broadcast={3: 4}),
)
define(
    "preview:FlexAttention",
    LAYER,
    lambda call: (*call.shape(0, rank=4)[:3], call.shape(2, rank=4)[3]),
    macs=_macs,
)

define(
    "RotaryEmbedding",
    LAYER,
    like_input,
    accepts=_ROTARY,
    demands=[_rotation_fits],
    limits=[_caches_as_long, not_of_type("X", DType.BFLOAT16)],
    lanes=_rotary_lanes,
)
define(
    "ms:RotaryEmbedding",
    LAYER,
    like_input,
    accepts=_ROTARY,
    demands=[_HEADS_GIVEN, _runtime_rotation],
    limits=[_caches_as_long],
    lanes=first_axis(broadcast={1: 2}),
)
define(
    "ms:MRotaryEmbedding",
    LAYER,
    like_input,
    accepts=_ROTARY | {"mrope_layout": FLAG, "mrope_section": NOT_NEGATIVE},
    demands=[_HEADS_GIVEN, _runtime_rotation, _sections],
    limits=[_caches_as_long],
)
