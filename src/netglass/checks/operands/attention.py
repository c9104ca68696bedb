"""Attention and its rotary embedding."""

from __future__ import annotations

from netglass.checks.operands.demands import (
    demand,
    named,
    require,
    require_rank,
    require_shape,
    require_stretches,
)
from netglass.operators.call import Call
from netglass.operators.facts import Shape
from netglass.operators.rules.attention import by_heads


def _heads(call: Call, position: int, attribute: str) -> Shape:
    require_rank(call, position, (3, 4), "rank 3 or 4")
    if len(shape := call.shape(position)) == 3:
        count = call.integer(attribute, 0)
        require(count > 0, f"{named(call, position)} has rank 3, so it needs {attribute}")
        if isinstance(shape[2], int):
            require(shape[2] % count == 0, f"{named(call, position)} can't have {count} heads")
    return by_heads(call, position, attribute)


@demand("Attention")
def cache_in_pairs(call: Call) -> None:
    require(call.has(4) == call.has(5), "it needs both past_key and past_value, or neither")


@demand("Attention")
def attention(call: Call) -> None:
    batch, heads, queries, size = _heads(call, 0, "q_num_heads")
    (_, shared, keys, _), value = (_heads(call, at, "kv_num_heads") for at in (1, 2))
    is_packed, why = len(call.shape(0)) == 3, f"for {named(call, 0)}"
    for at, width in ((1, size), (2, value[3])):
        wanted = (batch, keys, shared * width) if is_packed else (batch, shared, keys, width)
        require_shape(call, at, wanted, why)
    if isinstance(heads, int) and isinstance(shared, int):
        require(heads % shared == 0, f"{heads} heads of queries can't share {shared} of keys")
    past = call.shape(4, rank=4)[2] if call.has(4) else 0
    require_shape(call, 4, (batch, shared, past, size), why)
    require_shape(call, 5, (batch, shared, past, value[3]), why)
    # From opset 24 a shorter mask is padded.
    length = call.shape(3)[-1] if call.opset >= 24 else past + keys
    require_stretches(call, 3, (batch, heads, queries, length))


@demand("RotaryEmbedding")
def rotary_embedding(call: Call) -> None:
    size = _heads(call, 0, "num_heads")[3]
    rank = 2 if call.has(3) else 3
    require_rank(call, 1, [rank], f"rank {rank}")
    half = (call.integer("rotary_embedding_dim", 0) or size) // 2
    for position in (1, 2):
        require_shape(call, position, (*call.shape(1)[:-1], half), f"for {named(call, 0)}")
