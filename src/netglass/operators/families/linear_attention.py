"""Attention with a recurrent state, and the causal convolution that comes before it."""

from __future__ import annotations

from netglass.model.dtypes import DType
from netglass.operators.call import Call, Demand, Result
from netglass.operators.categories import Category
from netglass.operators.choices import FLAG, NEGATIVE, POSITIVE, between, one_of, words
from netglass.operators.demands import (
    needs,
    refuses,
    require,
    require_count,
    require_shape,
    same_type,
    setting,
    together,
    when,
    when_given,
)
from netglass.operators.entry import define, unknown_macs
from netglass.operators.families.attention import by_heads
from netglass.operators.lanes import first_axis
from netglass.operators.layout import Layout
from netglass.operators.shapes import all_known, all_like_input
from netglass.operators.sizes import Size, larger, product

LAYER = Category.LAYER
_UPDATE_RULES = {"update_rule": words("linear gated delta gated_delta")}
_ACTIVATIONS = {"activation": words("none silu swish")}


def _gates_suit_rule(*, is_strict: bool) -> Demand:
    def demand(call: Call) -> None:
        rule = call.text("update_rule", "gated_delta")
        for port, is_used in (("decay", "gated" in rule), ("beta", "delta" in rule)):
            require(call.has(port) or not is_used, f"the update_rule {rule} needs {port}")
            require(
                is_used or not (is_strict and call.has(port)),
                f"the update_rule {rule} takes no {port}",
            )

    return demand


def _linear_attention(call: Call) -> list[Result]:
    batch, heads, sequence, key_size = by_heads(call, 0, "q_num_heads")
    own = call.integer("v_num_heads", 0)
    _, value_heads, _, value_size = by_heads(call, 2, "v_num_heads" if own else "kv_num_heads")
    state = value_heads, key_size, value_size
    width = (own or larger(heads, value_heads)) * value_size
    return [(batch, sequence, width), (batch, *state), (batch, sequence, *state)]


def _state_dtype(call: Call, position: int) -> DType:
    return call.input(3 if position and call.has(3) else 0).dtype


def _linear_attention_macs(call: Call) -> Size:
    """Per token, the state is written once, and read for the output and for a delta rule."""
    key_size, writes = (
        by_heads(call, 0, "q_num_heads")[3],
        1 + ("delta" in call.text("update_rule")),
    )
    return key_size * (writes * product(call.shape(2)) + product(call.output_shape()))


def _heads_fit(key_heads: str, where: str) -> Demand:
    return Layout(
        query="batch length q_num_heads*key_size",
        key=f"batch length {key_heads}*key_size",
        value="batch length kv_num_heads*value_size",
        past_state="batch kv_num_heads key_size value_size",
        decay="batch length kv_num_heads | batch length kv_num_heads*key_size",
        beta="batch length kv_num_heads | batch length 1",
        where=where,
    )


def _causal_convolution(call: Call) -> list[Result]:
    data, weights = call.shape(0, least=3), call.shape(1, least=3)
    reach = (weights[-1] - 1) * call.integer("dilation", 1)
    if call.integer("channels_last", 0):
        return [data, (data[0], reach, *data[2:])]
    return [data, (*data[:-1], reach)]


def _state_fits(call: Call) -> None:
    if call.integer("channels_last", 0):
        require_shape(
            call,
            "weight",
            (product(call.shape(0, least=3)[2:]), 1, call.shape(1, 3)[2]),
            "a kernel for each channel",
        )
    else:
        _CAUSAL_LAYOUT(call, spacing=call.integer("dilation", 1))


def _causal_macs(call: Call) -> Size:
    return product(call.output_shape()) * product(call.shape(1)[1:])


def offsets_cover(port: str) -> Demand:
    """An input with the start of each sequence among packed tokens, and the end of the last."""

    def demand(call: Call) -> None:
        offsets, tokens = call.input(port).values, call.shape(0, least=1)[0]
        if offsets and all_known([*offsets, tokens]):
            is_sound = (
                offsets[0] == 0 and offsets[-1] == tokens and list(offsets) == sorted(offsets)
            )
            require(is_sound, f"{port} must rise from 0 to the {tokens} tokens")

    return demand


def captures_as_asked(call: Call) -> None:
    is_asked = call.integer("state_update_capacity", 0) > 0
    require(
        is_asked == call.has("capture_count"), "capture_count and state_update_capacity go together"
    )


def _gated_delta_net(call: Call) -> list[Result]:
    if not call.has("key"):  # Then they are packed into the query.
        return [None, call.input("initial_state").shape]
    found = _DELTA_NET(call)
    return [
        found.shape("*tokens max(heads,value_heads) value_size"),
        call.input("initial_state").shape,
    ]


def _value_for_each_head(call: Call) -> None:
    for port in ("dt_bias", "decay_scale"):
        require_count(call, port, call.shape(0, least=1)[-1], "one for each head")


_CAUSAL_LAYOUT = Layout(
    input="batch channels length",
    weight="channels 1 taps",
    bias="channels",
    past_state="batch channels (taps-1)*spacing",
    where="taps > 0",
)
_DELTA_NET = Layout(
    query="*tokens heads key_size",
    key="*tokens heads key_size",
    value="*tokens value_heads value_size",
    cu_seqlens="batch+1",
    decay="*tokens value_heads | *tokens value_heads key_size",
    beta="*tokens value_heads",
    initial_state="batch value_heads value_size key_size",
    where="batch > 0; heads > 0; value_heads % heads == 0",
)
_CAPTURING = {"state_update_capacity": between(0, 8)}

define(
    "LinearAttention",
    LAYER,
    _linear_attention,
    accepts=_UPDATE_RULES | {"q_num_heads kv_num_heads": POSITIVE},
    demands=[
        _gates_suit_rule(is_strict=True),
        when(
            lambda call: not call.integer("v_num_heads", 0),
            "",
            _heads_fit("kv_num_heads", "q_num_heads % kv_num_heads == 0"),
        ),
    ],
    dtype=_state_dtype,
    macs=_linear_attention_macs,
    lanes=first_axis(1, 2, 3, 4, 5),
)
define(
    "ms:LinearAttention",
    LAYER,
    _linear_attention,
    accepts=_UPDATE_RULES | {"q_num_heads kv_num_heads": POSITIVE},
    demands=[
        _gates_suit_rule(is_strict=False),
        _heads_fit(
            "key_heads",
            "key_size > 0; value_size > 0; kv_num_heads % key_heads == 0; "
            "q_num_heads % kv_num_heads == 0 or kv_num_heads % q_num_heads == 0",
        ),
    ],
    limits=[
        setting("state_window", one_of(0)),
        when(lambda call: call.input(0).dtype is DType.FLOAT32, "", same_type("query past_state")),
    ],
    dtype=_state_dtype,
    macs=_linear_attention_macs,
    lanes=first_axis(1, 2, 3, 4, 5),
)
define(
    "ms:GatedDeltaNet",
    LAYER,
    _gated_delta_net,
    accepts=_UPDATE_RULES
    | _CAPTURING
    | {
        "beta_activation": words("none sigmoid"),
        "gate_activation": words("none softplus qwen sigmoid kda"),
        "gate_lower_bound": NEGATIVE,
        "chunk_size": POSITIVE,
    },
    demands=[
        together("key value"),
        _gates_suit_rule(is_strict=True),
        captures_as_asked,
        when_given("key", Layout(query="_ _ _ | _ _ _ _")),
        when_given("key", offsets_cover("cu_seqlens")),
        when(
            lambda call: call.text("gate_activation") != "none",
            "with gate_activation",
            needs("a_log dt_bias"),
        ),
    ],
    macs=unknown_macs,
)
define(
    "ms:LinearAttentionGate",
    Category.ACTIVATION,
    all_like_input,
    demands=[
        Layout(a="*rows heads", where="heads > 0"),
        _value_for_each_head,
        when(
            lambda call: call.gives(1), "to give beta", needs("b"), Layout(a="*shape", b="*shape")
        ),
    ],
)

define(
    "CausalConvWithState",
    LAYER,
    _causal_convolution,
    accepts=_ACTIVATIONS | {"dilation": POSITIVE},
    demands=[_state_fits],
    macs=_causal_macs,
    lanes=first_axis(3),
)
define(
    "ms:CausalConvWithState",
    LAYER,
    _causal_convolution,
    accepts=_ACTIVATIONS | {"dilation": POSITIVE, "channels_last": FLAG, "ndim": between(1, 3)},
    demands=[when(lambda call: call.integer("ndim", 1) == 1, "", _state_fits)],
    limits=[
        setting("ndim", one_of(1)),
        refuses("state_update"),
        setting("state_channels_last", one_of(-1)),
        setting(
            "state_window state_update_capacity state_length input_channel_offset input_channels",
            one_of(0),
        ),
    ],
    macs=_causal_macs,
    lanes=first_axis(3),
)
define(
    "ms:VarlenCausalConvWithState",
    LAYER,
    Layout(
        input="tokens channels",
        weight="channels 1 taps",
        cumulative_sequence_length="batch+1",
        bias="channels",
        initial_state="batch channels (taps-1)*dilation",
        where="0 < batch <= tokens; channels > 0",
    ).giving("tokens channels", "batch channels (taps-1)*dilation"),
    accepts=_ACTIVATIONS | _CAPTURING | {"dilation": POSITIVE},
    demands=[captures_as_asked, offsets_cover("cumulative_sequence_length")],
    limits=[
        setting("group_size", one_of(1)),
        setting("delta_offset", one_of(0)),
        refuses("kernel_delta previous_mask"),
    ],
    macs=_causal_macs,
)
