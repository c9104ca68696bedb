"""ONNX's own attention operators."""

from __future__ import annotations

from netglass.operators.call import Call, Result, shape_rule
from netglass.operators.facts import Shape


def by_heads(call: Call, position: int, attribute: str) -> Shape:
    """An input as [batch, heads, sequence, head size], whether its heads are split or packed."""
    shape = call.shape(position)
    if len(shape) == 4:
        return shape
    batch, sequence, hidden = call.shape(position, rank=3)
    return batch, call.integer(attribute), sequence, hidden // call.integer(attribute)


@shape_rule("Attention")
def attention(call: Call) -> list[Result]:
    batch, heads, sequence, _ = by_heads(call, 0, "q_num_heads")
    key, value = by_heads(call, 1, "kv_num_heads"), by_heads(call, 2, "kv_num_heads")
    length = key[2] + (call.shape(4, rank=4)[2] if call.has(4) else 0)
    is_packed = len(call.shape(0)) == 3
    return [
        (batch, sequence, heads * value[3]) if is_packed else (batch, heads, sequence, value[3]),
        (batch, key[1], length, key[3]),
        (batch, value[1], length, value[3]),
        (batch, heads, sequence, length),
    ]


@shape_rule("FlexAttention", "ai.onnx.preview")
def flex_attention(call: Call) -> Result:
    return (*call.shape(0, rank=4)[:3], call.shape(2, rank=4)[3])


@shape_rule("LinearAttention")
def linear_attention(call: Call) -> list[Result]:
    batch, heads, sequence, key_size = by_heads(call, 0, "q_num_heads")
    own = call.integer("v_num_heads", 0)
    _, value_heads, _, value_size = by_heads(call, 2, "v_num_heads" if own else "kv_num_heads")
    state = value_heads, key_size, value_size
    return [
        (batch, sequence, (own or heads) * value_size),
        (batch, *state),
        (batch, sequence, *state),
    ]
