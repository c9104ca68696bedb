"""Strings and tokens."""

from __future__ import annotations

from itertools import pairwise

from netglass.model.dtypes import DType
from netglass.operators.call import Call, Result
from netglass.operators.categories import Category
from netglass.operators.choices import NOT_NEGATIVE, POSITIVE, words
from netglass.operators.demands import is_given, needs, not_empty, require, same_length, when_given
from netglass.operators.entry import define
from netglass.operators.families.elementwise import broadcast_inputs
from netglass.operators.lanes import all_but_last, broadcasting, every_axis
from netglass.operators.layout import Layout
from netglass.operators.shapes import like_input

OTHER = Category.OTHER


def _normalizer(call: Call) -> Result:
    shape = call.shape(0)
    return (*shape[:-1], call.fresh()) if call.items("stopwords") else shape


def _ngrams_fit(call: Call) -> None:
    pool, starts = (
        call.items("pool_strings") or call.items("pool_int64s"),
        call.ints("ngram_counts"),
    )
    require(pool, "it needs pool_strings or pool_int64s")
    lengths = call.integer("min_gram_length"), call.integer("max_gram_length")
    require(
        lengths[0] <= lengths[1] <= len(starts),
        "it needs min_gram_length <= max_gram_length <= the length of ngram_counts",
    )
    count = 0
    for size, (start, end) in enumerate(pairwise([*starts, len(pool)]), 1):
        require(
            start <= end and (end - start) % size == 0,
            f"ngram_counts must mark whole {size}-grams in the pool",
        )
        grams = [pool[at : at + size] for at in range(start, end, size)]
        count += len(grams)
        if lengths[0] <= size <= lengths[1]:
            require(
                count <= len(call.ints("ngram_indexes")), "each n-gram needs one of ngram_indexes"
            )
            require(len(set(grams)) == len(grams), f"the pool has a {size}-gram twice")


def _tokens(call: Call) -> Result:
    return (*call.shape(0), call.fresh())


define(
    "RegexFullMatch",
    OTHER,
    like_input,
    demands=[lambda call: require(call.attribute("pattern"), "it needs pattern")],
    lanes=every_axis,
)
define("StringConcat", OTHER, broadcast_inputs, lanes=broadcasting())
define(
    "StringNormalizer",
    OTHER,
    _normalizer,
    accepts={"case_change_action": words("LOWER UPPER NONE")},
    demands=[Layout(X="_ | 1 _"), not_empty("X")],
)
define("StringSplit", OTHER, lambda call: [_tokens(call), call.shape(0)])
define(
    "TfIdfVectorizer",
    OTHER,
    lambda call: (*call.shape(0)[:-1], max(call.ints("ngram_indexes"), default=-1) + 1),
    accepts={
        "mode": words("TF IDF TFIDF"),
        "min_gram_length": POSITIVE,
        "max_skip_count ngram_counts ngram_indexes": NOT_NEGATIVE,
    },
    demands=[
        Layout(X="_ | _ _"),
        when_given("weights", same_length("ngram_indexes weights")),
        _ngrams_fit,
    ],
    lanes=all_but_last(1),
)
define(
    "ms:Tokenizer",
    OTHER,
    lambda call: None if 0 in call.shape(0) else _tokens(call),
    accepts={"mincharnum": POSITIVE},
    demands=[
        Layout(X="_ | _ _"),
        lambda call: is_given(call, "tokenexp") or needs("separators")(call),
    ],
)
define(
    "ms:MurmurHash3",
    OTHER,
    like_input,
    dtype=lambda call, position: DType.UINT32 if call.integer("positive", 1) == 1 else DType.INT32,
)
