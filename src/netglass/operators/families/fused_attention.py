"""The attention operators that onnxruntime's optimiser and model builder put into models."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.model.dtypes import DType
from netglass.operators.call import Call, Demand, Result
from netglass.operators.categories import Category
from netglass.operators.choices import FLAG, NOT_NEGATIVE, POSITIVE, between
from netglass.operators.demands import (
    holding,
    needs,
    not_of_type,
    refuses,
    require,
    require_count,
    require_shape,
    require_within,
    setting,
    single,
    together,
    when,
    when_given,
    when_set,
)
from netglass.operators.entry import define
from netglass.operators.facts import Shape
from netglass.operators.lanes import Lane, LaneRule, first_axis
from netglass.operators.layout import Layout, scalars
from netglass.operators.sizes import Size, larger, total

LAYER = Category.LAYER
_HEADS = {"num_heads kv_num_heads": POSITIVE}


def _widths(call: Call) -> Shape:
    """Those of query, key and value in an Attention that projects them itself."""
    given = tuple(call.ints("qkv_hidden_sizes"))
    require(len(given) in (0, 3), "qkv_hidden_sizes must have 3 sizes")
    return given or (call.shape(1, rank=2)[1] // 3,) * 3


def _past_length(call: Call) -> Size:
    return call.shape("past", rank=5)[3] if call.has("past") else 0


def _shares_buffer(call: Call) -> bool:
    return bool(call.integer("past_present_share_buffer", 0)) and call.has("past")


def _projecting(call: Call) -> list[Result]:
    (batch, sequence, _), heads = call.shape(0, rank=3), call.integer("num_heads")
    _, key, value = _widths(call)
    length = _past_length(call) + (0 if _shares_buffer(call) else sequence)
    return [
        (batch, sequence, value),
        (2, batch, heads, length, key // heads) if key == value else None,
    ]


def _projection_fits(call: Call) -> None:
    batch, sequence, width = call.shape(0, rank=3)
    heads, widths = call.integer("num_heads"), _widths(call)
    require_shape(call, 1, (width, total(widths)), "for query, key and value")
    require_shape(call, "bias", [total(widths)], "for query, key and value")
    for each in (size for size in widths if isinstance(size, int)):
        require(each > 0 and each % heads == 0, f"a width of {each} can't have {heads} heads")
    require(widths[0] == widths[1], "query and key must be equally wide")
    past = _past_length(call)
    require_shape(call, "past", (2, batch, heads, past, widths[1] // heads), f"for {call.named(0)}")
    if not _shares_buffer(call):
        _MASKS(call, batch=batch, length=sequence, keys=past + sequence)


def _no_rotation(call: Call) -> None:
    require(not call.flag("do_rotary"), "do_rotary needs MultiHeadAttention and RotaryEmbedding")


def _projecting_macs(call: Call) -> Size:
    (batch, sequence, width), (query, key, value) = call.shape(0, rank=3), _widths(call)
    length = sequence + _past_length(call)
    return batch * sequence * (width * (query + key + value) + length * (query + value))


def _multi_head(call: Call) -> list[Result]:
    query, heads = call.shape(0), call.integer("num_heads")
    require(len(query) in (3, 5), f"{call.named(0)} must have rank 3 or 5")
    batch, sequence = query[:2]
    is_packed = len(query) == 3 and not call.has(1) and call.node.op_type != "MultiHeadAttention"
    key_size = query[-1] if len(query) == 5 else query[2] // (3 * heads if is_packed else heads)
    value = call.shape(2, least=3) if call.has(2) else ()
    value_size = key_size if not value else value[3] if len(value) == 4 else value[2] // heads
    key = call.shape(1, least=3) if call.has(1) else query
    length = key[2] if len(key) == 4 else key[1]
    is_shared = call.has("past_sequence_length")  # Then past and present are one buffer.
    if call.has("past_key"):
        length = call.shape("past_key", rank=4)[2] + (0 if is_shared else length)
    return [
        (batch, sequence, heads * value_size),
        (batch, heads, length, key_size),
        (batch, heads, length, value_size),
        None if is_shared else (batch, heads, sequence, length),
    ]


def _heads_fit(call: Call) -> None:
    if not call.has("key") or len(call.shape("key")) == 5:
        return
    is_split = len(call.shape("key")) == 4
    found = (_SPLIT_KEYS if is_split else _PACKED_KEYS)(call)
    if not call.has("past_sequence_length"):
        keys = found.size("keys+past" if call.has("past_key") else "keys")
        _MASKS(call, batch=found.size("batch"), length=found.size("length"), keys=keys)


def _not_packed(call: Call) -> None:
    is_packed = (
        len(call.shape(0)) == 5 or not (call.has(1) and call.has(2)) or len(call.shape(1)) == 5
    )
    require(not is_packed, "query, key and value can't be packed together")


def _room_in_buffer(call: Call) -> None:
    room = call.shape("past_key", 4)[2]
    require_within(call, "past_sequence_length", 0, room, f"a cache of {room}")


def _multi_head_macs(call: Call) -> Size:
    batch, sequence, hidden = call.output_shape()
    key = call.shape(1 if call.has(1) else 0, least=3)
    past = call.shape("past_key", rank=4)[2] if call.has("past_key") else 0
    return 2 * batch * sequence * (key[2 if len(key) == 4 else 1] + past) * hidden


def _grouped_size(call: Call) -> Size:
    """That of a head. Without a key, the query holds key and value too."""
    others = 0 if call.has(1) else 2 * call.integer("kv_num_heads")
    return call.shape(0, rank=3)[2] // (call.integer("num_heads") + others)


def _grouped(call: Call) -> list[Result]:
    (batch, sequence, _), size = call.shape(0, rank=3), _grouped_size(call)
    heads, shared = call.integer("num_heads"), call.integer("kv_num_heads")
    past = call.shape(3, rank=4) if call.has(3) else (batch, shared, 0, size)
    is_sliding = call.flag("sliding_window_cache") and call.has(3)
    length = past[2] if is_sliding else larger(past[2], call.size("total_sequence_length"))
    present = (batch, shared, length, past[3])
    return [(batch, sequence, heads * size), present, present]


def _groups_fit(call: Call) -> None:
    heads = "num_heads" if call.has(1) else "(num_heads+2*kv_num_heads)"
    cached = "_" if call.integer("kv_cache_bit_width", 0) else "size"  # It may be packed.
    found = Layout(
        query=f"batch length {heads}*size",
        key="batch keys kv_num_heads*size",
        value="batch keys kv_num_heads*size",
        past_key=f"batch kv_num_heads past {cached}",
        past_value=f"batch kv_num_heads past {cached}",
        seqlens_k="_ ...",
        cos_cache="positions half ...",
        sin_cache="positions half ...",
        head_sink="num_heads",
        attention_bias="batch?1 num_heads?1 length _",
        where="num_heads % kv_num_heads == 0",
    )(call)
    require_count(call, "seqlens_k", found.size("batch"), "one for each row")
    length = call.scalar("total_sequence_length")
    if isinstance(length, int):
        room = larger(length, found.size("past")) if call.has(3) else length
        require_within(call, "seqlens_k", 0, room, f"a cache of {room}")


def _group_limits(call: Call) -> None:
    batch, length, _ = call.shape(0, rank=3)
    sizes = {"batch": batch, "length": length, "size": _grouped_size(call)}
    sizes["keys"] = call.shape(1, rank=3)[1] if call.has(1) else length
    sizes["past"] = call.shape(3, rank=4)[2] if call.has(3) else 0
    if isinstance(whole := call.scalar("total_sequence_length"), int):
        sizes["total"] = whole
    conditions = ["size % 8 == 0", "batch > 0", "batch == 1 or length <= 1 or length == total"]
    if not call.flag("sliding_window_cache"):
        conditions.append("total == past + keys or keys <= total <= past")
    if not call.has(3):
        conditions.append("keys == length")
    if call.has("cos_cache"):
        conditions.append("size % 16 == 0; half % 8 == 0; 2 * half <= size; total <= positions")
    Layout("; ".join(conditions), cos_cache="positions half ...")(call, **sizes)


def _scores_as_asked(call: Call) -> None:
    is_asked = call.integer("qk_output", 0)
    require(call.gives(3) or not is_asked, "with qk_output it must give output_qk")
    require(is_asked or not (call.gives(3) and call.has(3)), "to give output_qk it needs qk_output")


def _cache_quantized_alike(call: Call) -> None:
    kind = call.text("k_quant_type", "NONE").upper()
    other = call.text("v_quant_type", "NONE").upper()
    require(kind in ("NONE", other), "k_quant_type and v_quant_type must be equal")
    require(
        {kind, other} <= {"NONE", "PER_TENSOR", "PER_CHANNEL"},
        "a quant_type must be NONE, PER_TENSOR or PER_CHANNEL",
    )
    require(
        (kind == "NONE") == (call.integer("kv_cache_bit_width", 0) == 0),
        "kv_cache_bit_width and k_quant_type go together",
    )
    if kind == "NONE":
        not_of_type("past_key", DType.UINT8, DType.INT8)(call)


def _own_attention_lanes(mask: int, past: int, bias: int) -> LaneRule:
    """The past is a key and a value in one, so its batch comes second."""

    def lanes(call: Call) -> Iterable[Lane]:
        [lane] = first_axis(mask, broadcast={bias: 4})(call)
        return [lane._replace(axes={**lane.axes, past: 1}) if call.has(past) else lane]

    return lanes


_MASKS = Layout(
    mask_index="batch?2*batch?3*batch+2 | batch keys?1 | 1 1 | batch length keys | batch 1 _ _",
    key_padding_mask="batch | 3*batch+2 | batch keys | batch length keys",
    attention_bias="batch?1 num_heads?1 length keys",
)
_CACHES = {"past_key": "batch num_heads past size", "past_value": "batch num_heads past size"}
_PACKED_KEYS = Layout(
    query="batch length num_heads*size",
    key="batch keys num_heads*size",
    value="batch keys num_heads*value_size",
    bias="num_heads*(2*size+value_size)",
    **_CACHES,
)
_SPLIT_KEYS = Layout(
    query="batch length num_heads*size",
    key="batch num_heads keys size",
    value="batch num_heads keys size",
    bias="3*num_heads*size",
    **_CACHES,
)
_PROJECTING_LIMITS: list[Demand] = [
    _no_rotation,
    when(_shares_buffer, "with a shared buffer", needs("past_sequence_length")),
    when_given("past", needs("present"), refuses("attention_bias")),
    Layout(mask_index="_ | _ _ | _ _ _"),
    when(
        lambda call: call.shape("mask_index") == call.shape(0)[:1],
        "",
        holding("mask_index", NOT_NEGATIVE),
    ),
]

define(
    "ms:Attention",
    LAYER,
    _projecting,
    accepts=_HEADS,
    demands=[_projection_fits],
    limits=_PROJECTING_LIMITS,
    macs=_projecting_macs,
    lanes=_own_attention_lanes(3, 4, 5),
)
define(
    "ms:QAttention",
    LAYER,
    _projecting,
    accepts=_HEADS,
    demands=[
        _projection_fits,
        scalars("input_scale input_zero_point"),
        Layout(weight="_ width", weight_scale="| 1 | width", weight_zero_point="| 1 | width"),
    ],
    macs=_projecting_macs,
    lanes=_own_attention_lanes(5, 8, 9),
)
define(
    "ms:MultiHeadAttention",
    LAYER,
    _multi_head,
    accepts=_HEADS,
    demands=[together("past_key past_value"), _heads_fit],
    limits=[_not_packed],
    macs=_multi_head_macs,
    lanes=first_axis(1, 2, 4, 6, 7, broadcast={5: 4}),
)
define(
    "ms:DecoderMaskedMultiHeadAttention",
    LAYER,
    _multi_head,
    accepts=_HEADS,
    demands=[
        together("past_key past_value"),
        together("key value"),
        _heads_fit,
        Layout(query="_ 1 _"),
        single("past_sequence_length"),
        _room_in_buffer,
        when_given(
            "past_key",
            needs("past_present_share_buffer past_sequence_length present_key present_value"),
        ),
    ],
    macs=_multi_head_macs,
)
define(
    "ms:GroupQueryAttention",
    LAYER,
    _grouped,
    accepts=_HEADS | {"causal": FLAG, "qk_output": between(0, 2)},
    demands=[
        together("key value"),
        together("past_key past_value"),
        together("cos_cache sin_cache"),
        scalars("total_sequence_length"),
        holding("total_sequence_length", POSITIVE),
        _groups_fit,
        _scores_as_asked,
    ],
    limits=[
        together("present_key present_value"),
        _group_limits,
        when(
            lambda call: call.flag("do_rotary"),
            "",
            Layout(query="batch ...", position_ids="batch _ ..."),
        ),
        _cache_quantized_alike,
        when_set("do_rotary", needs("cos_cache")),
        when_set(
            "sliding_window_cache",
            needs("local_window_size"),
            setting("local_window_size", POSITIVE),
        ),
    ],
    macs=_multi_head_macs,
    lanes=first_axis(1, 2, 3, 4, 5, 9, broadcast={10: 4}),
)
define("ms:SparseAttention", LAYER, _grouped, accepts=_HEADS)
define(
    "ms:RelativePositionBias",
    Category.OTHER,
    lambda call: (1, call.shape(0, rank=2)[1], call.size(1), call.size(2)),
)
