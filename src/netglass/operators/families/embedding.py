"""onnxruntime's fused and quantised look-ups of embeddings."""

from __future__ import annotations

from collections.abc import Iterable

from netglass.model.dtypes import DType
from netglass.operators.call import Call, Result
from netglass.operators.categories import Category
from netglass.operators.choices import NOT_NEGATIVE, POSITIVE, at_least, between, dtypes
from netglass.operators.demands import (
    holding,
    needs,
    not_empty,
    require,
    require_at_most,
    require_shape,
    require_within,
    together,
    when,
    when_given,
)
from netglass.operators.dtypes import dtype_from
from netglass.operators.entry import define
from netglass.operators.families.linear import BLOCK_SIZES
from netglass.operators.families.linear_attention import captures_as_asked, offsets_cover
from netglass.operators.lanes import Lane, first_axis, rank_of
from netglass.operators.layout import Layout, scalars
from netglass.operators.shapes import replaced
from netglass.operators.sizes import ceil_divide

# By the number that GGUF gives a format: how many values a block has, and how many bytes.
_PACKED_BLOCKS = {
    0: (1, 4),
    1: (1, 2),
    2: (32, 18),
    6: (32, 22),
    8: (32, 34),
    10: (256, 84),
    11: (256, 110),
    12: (256, 144),
    13: (256, 176),
    14: (256, 210),
}


def _embed(call: Call) -> list[Result]:
    tokens, width = call.shape(0, rank=2), call.shape(2, rank=2)[1]
    return [(*tokens, width), tokens[:1], (*tokens, width)]


def _tables_fit(call: Call) -> None:
    tokens, (words, width) = call.shape(0, rank=2), call.shape(2, rank=2)
    for port in (1, "mask"):
        require_shape(call, port, tokens, f"like {call.named(0)}")
    for port in (3, 4) if call.has(4) else (3,):
        require_shape(call, port, (call.shape(port, 2)[0], width), "as wide as the words")
    for port in (5, 6):
        require_shape(call, port, [width], "as wide as the words")
    require(width != 0, "the embeddings must not be empty")
    require_within(call, 0, 0, words, f"the {words} words")
    if call.has(1):
        require_within(call, 1, 0, call.shape(4, 2)[0], call.named(4))
    if not call.has("position_ids"):
        reason = f"{call.named(3)} is shorter than {call.named(0)}"
        require_at_most(tokens[1], call.shape(3, 2)[0], reason)


def _gives_mask_index(call: Call) -> None:
    is_listed = len(call.node.outputs) > 1 or call.integer("mask_index_type", 1) == 0
    require(is_listed, "it must give mask_index, unless mask_index_type is 0")


def _packing(call: Call) -> int:
    """How many values an element of the data holds."""
    if call.input(0).dtype is not DType.UINT8:
        return 1
    require(call.integer("bits", 4) in (2, 4, 8), "bits must be 2, 4 or 8")
    return 8 // call.integer("bits", 4)


def _gather_blocks(call: Call) -> Result:
    shape = call.shape(0, least=2)
    axis = call.axis(len(shape), 1, "quantize_axis")
    shape = replaced(shape, axis, shape[axis] * _packing(call))
    return replaced(shape, call.axis(len(shape), 0, "gather_axis"), *call.shape(1))


def _blocks_fit(call: Call) -> None:
    shape, packing, block = call.shape(0, least=2), _packing(call), call.integer("block_size")
    axis, gathered = (call.axis(len(shape), name=name) for name in ("quantize_axis", "gather_axis"))
    if call.input(0).dtype.kind == "float":
        require(not call.has("zero_points"), "floats have no zero_points")
        return
    require(block in BLOCK_SIZES.values, f"block_size must be {BLOCK_SIZES.description}")
    if call.input(0).dtype is DType.UINT8:
        require(
            (gathered, axis) == (0, len(shape) - 1),
            "uint8 is gathered on axis 0 and quantised on the last",
        )
    blocks = ceil_divide(shape[axis] * packing, block)
    require_shape(call, "scales", replaced(shape, axis, blocks), "one for each block")
    require_shape(
        call,
        "zero_points",
        replaced(shape, axis, ceil_divide(blocks, packing)),
        "one for each block",
    )


def _packed_rows(call: Call) -> None:
    require(call.shape(0)[0] != 0 or 0 in call.shape(1), "its table is empty")
    if block := _PACKED_BLOCKS.get(call.integer("packed_type")):
        Layout(data=f"rows K//{block[0]}*{block[1]}", where=f"K % {block[0]} == 0")(call)


def _hashes(call: Call) -> list[Result]:
    found = _NGRAMS(call)
    require_shape(call, "segment_ids", call.shape(0), f"like {call.named(0)}")
    tokens = "tokens" if call.has("cumulative_sequence_length") else "batch length"
    past = found.shape("batch max_ngram_size-1")
    return [found.shape(f"{tokens} (max_ngram_size-1)*n_head_per_ngram"), past, past]


def _block_gather_lanes(call: Call) -> Iterable[Lane]:
    return (Lane({1: axis}) for axis in range(rank_of(call, 1)))


_NGRAMS = Layout(
    input_ids="batch length | tokens",
    cumulative_sequence_length="batch+1",
    multipliers="multipliers",
    vocab_sizes="(max_ngram_size-1)*n_head_per_ngram",
    head_offsets="(max_ngram_size-1)*n_head_per_ngram",
    past_ids="batch max_ngram_size-1",
    past_segment_ids="batch max_ngram_size-1",
    where="multipliers >= max_ngram_size; 0 < batch <= tokens",
)
_NGRAM_SETTINGS = {
    "max_ngram_size": at_least(2),
    "n_head_per_ngram": POSITIVE,
    "state_update_capacity": between(0, 8),
}
_QUANTIZED = " ".join(
    f"{table}_{part}"
    for table in ("word_embedding", "position_embedding", "segment_embedding", "gamma", "beta")
    for part in ("scale", "zero_point")
)

define(
    "ms:EmbedLayerNormalization",
    Category.NORMALIZATION,
    _embed,
    accepts={"epsilon": NOT_NEGATIVE},
    demands=[when_given("segment_ids", needs("segment_embedding")), _tables_fit],
    limits=[_gives_mask_index],
    lanes=first_axis(1, 7, broadcast={8: 2}),
)
define(
    "ms:QEmbedLayerNormalization",
    Category.NORMALIZATION,
    _embed,
    accepts={"epsilon": NOT_NEGATIVE},
    demands=[
        together(
            "segment_ids segment_embedding segment_embedding_scale segment_embedding_zero_point"
        ),
        _tables_fit,
        not_empty(_QUANTIZED),
        when(lambda call: call.input(2).dtype is DType.UINT8, "", scalars(_QUANTIZED)),
    ],
    lanes=first_axis(1, 7),
)
define(
    "ms:GatherBlockQuantized",
    Category.SHAPE,
    _gather_blocks,
    demands=[_blocks_fit],
    lanes=_block_gather_lanes,
)
define(
    "ms:GatherPacked",
    Category.SHAPE,
    lambda call: (*call.shape(1), call.integer("K")),
    accepts={
        "K": POSITIVE,
        "packed_type": NOT_NEGATIVE,
        "output_dtype": dtypes(DType.FLOAT32, DType.FLOAT16, DType.BFLOAT16),
    },
    demands=[Layout(data="_ _"), _packed_rows],
    dtype=dtype_from("output_dtype", default=DType.BFLOAT16),
)
define(
    "ms:WordConvEmbedding",
    Category.LAYER,
    Layout(
        Sequence="words letters ...",
        W="embedding_size _ conv_window_size char_embedding_size ...",
        B="embedding_size",
        C="_ char_embedding_size ...",
        where="conv_window_size <= letters",
    ).giving("words embedding_size"),
)
define(
    "ms:NGramHashMapping",
    Category.OTHER,
    _hashes,
    accepts=_NGRAM_SETTINGS,
    demands=[Layout(input_ids="_ _"), holding("vocab_sizes", POSITIVE)],
)
define(
    "ms:VarlenNGramHashMapping",
    Category.OTHER,
    _hashes,
    accepts=_NGRAM_SETTINGS,
    demands=[
        Layout(input_ids="_"),
        holding("vocab_sizes", POSITIVE),
        captures_as_asked,
        offsets_cover("cumulative_sequence_length"),
        when_given("present_segment_ids", needs("segment_ids")),
    ],
)
