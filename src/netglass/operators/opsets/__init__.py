"""How each operator changed between opsets, and how to write it with plainer ones.

A family to a file, as in `families`. What a schema shows needs no code: a new attribute is dropped
if it has its default, and a type that a version lacks is cast. Importing this registers the rest.
"""

from netglass.operators.opsets import (  # noqa: F401
    activations,
    attention,
    control,
    dequantized,
    elementwise,
    fused,
    generators,
    indexing,
    linear,
    normalization,
    quantization,
    reduction,
    resampling,
    reshaping,
    restating,
    signal,
    training,
    windows,
)
