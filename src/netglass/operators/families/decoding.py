"""onnxruntime's operators that generate text, and their aids."""

from __future__ import annotations

from netglass.model.dtypes import DType
from netglass.operators.call import Call, Result
from netglass.operators.categories import Category
from netglass.operators.choices import POSITIVE, at_least, between, one_of
from netglass.operators.demands import holding, needs, not_of_type, setting, single, when
from netglass.operators.entry import define, unknown_macs
from netglass.operators.layout import Layout, scalars

CONTROL, OTHER = Category.CONTROL, Category.OTHER


def _sequences(call: Call) -> list[Result]:
    batch = call.shape(0, least=2)[0]
    rows = (batch, call.size("num_return_sequences")) if call.has("num_beams") else (batch,)
    return [(*rows, call.size("max_length")), rows if call.has("num_beams") else None]


def _room_to_generate(call: Call) -> None:
    prompt = {} if call.integer("model_type", 0) else {"prompt": call.shape(0, 2)[1]}
    given = {name: value for name in _COUNTS.split() if isinstance(value := call.scalar(name), int)}
    Layout("prompt < max_length; num_return_sequences <= num_beams")(call, **prompt, **given)


_COUNTS = "max_length num_beams num_return_sequences"
_SEARCH = [
    scalars(f"{_COUNTS} min_length"),
    holding(_COUNTS, POSITIVE),
    when(
        lambda call: call.input("repetition_penalty").size == 1,
        "",
        holding("repetition_penalty", POSITIVE),
    ),
    _room_to_generate,
    setting("vocab_size", at_least(-1)),
]
_BEAMS = [
    *_SEARCH,
    scalars("length_penalty"),
    needs("min_length length_penalty"),
    not_of_type("length_penalty", DType.FLOAT16),
    when(lambda call: call.integer("model_type", 0), "with this model_type", needs("encoder")),
]

define(
    "ms:BeamSearch ms:WhisperBeamSearch",
    CONTROL,
    _sequences,
    accepts={"model_type": between(0, 2)},
    demands=_BEAMS,
    macs=unknown_macs,
)
define(
    "ms:GreedySearch ms:Sampling",
    CONTROL,
    _sequences,
    accepts={"model_type": one_of(0)},
    demands=_SEARCH,
    macs=unknown_macs,
)
define(
    "ms:NGramRepeatBlock",
    OTHER,
    Layout(input_ids="batch _", scores="batch words").giving("batch words"),
    accepts={"ngram_size": POSITIVE},
)
define(
    "ms:BifurcationDetector",
    OTHER,
    lambda call: [(call.fresh(),), call.input(2).shape],
    accepts={"min_ngram_size max_ngram_size": POSITIVE},
    demands=[
        Layout(
            src_tokens="_",
            cur_tokens="_",
            pred_tokens="_",
            where="min_ngram_size <= max_ngram_size",
        ),
        single("prev_suffix_match_idx"),
        lambda call: Layout(src_tokens="source", pred_tokens="source+1-matched")(
            call, matched=call.size(2)
        ),
    ],
)
define(
    "ms:DynamicTimeWarping",
    OTHER,
    lambda call: (2, call.fresh()),
    demands=[Layout(input="_ _ | 1 _ _")],
)
