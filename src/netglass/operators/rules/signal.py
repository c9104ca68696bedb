"""Signal processing and text."""

from __future__ import annotations

from netglass.model.attribute import AttributeType
from netglass.operators.call import Call, Result, normal_axis, replaced, shape_rule


@shape_rule("HannWindow HammingWindow BlackmanWindow")
def window(call: Call) -> Result:
    return (call.size(0),)


@shape_rule("MelWeightMatrix")
def mel_weights(call: Call) -> Result:
    return call.size(1) // 2 + 1, call.size(0)


@shape_rule("DFT")
def fourier(call: Call) -> Result:
    shape, is_onesided = call.shape(0), call.integer("onesided", 0)
    is_real = is_onesided and call.integer("inverse", 0)
    given = call.scalar(2) if call.has(2) else call.integer("axis", -2)
    if given is None:
        changes = is_onesided or call.has(1)
        return (*(call.fresh_shape(len(shape) - 1) if changes else shape[:-1]), 1 if is_real else 2)
    axis = normal_axis(given, len(shape))
    length = call.size(1) if call.has(1) else 2 * (shape[axis] - 1) if is_real else shape[axis]
    length = length // 2 + 1 if is_onesided and not is_real else length
    return (*replaced(shape, axis, length)[:-1], 1 if is_real else 2)


@shape_rule("STFT")
def short_time_fourier(call: Call) -> Result:
    batch, samples, *_ = call.input(0).shape or call.fresh_shape(3)
    length = call.shape(2, rank=1)[0] if call.has(2) else call.size(3) if call.has(3) else samples
    step = call.scalar(1)
    frames = call.fresh() if step is None else (samples - length) // step + 1
    return batch, frames, length // 2 + 1 if call.integer("onesided", 1) else length, 2


@shape_rule("StringNormalizer")
def string_normalizer(call: Call) -> Result:
    shape = call.shape(0)
    return (*shape[:-1], call.fresh()) if call.get("stopwords", AttributeType.STRINGS) else shape


@shape_rule("StringSplit")
def string_split(call: Call) -> list[Result]:
    return [(*call.shape(0), call.fresh()), call.shape(0)]


@shape_rule("TfIdfVectorizer")
def tf_idf(call: Call) -> Result:
    return (*call.shape(0)[:-1], max(call.ints("ngram_indexes")) + 1)
