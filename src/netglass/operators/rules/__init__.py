"""The shape rules, by family. Importing this package registers them."""

from netglass.operators.rules import (  # noqa: F401
    attention,
    control,
    elementwise,
    generators,
    indexing,
    linear,
    microsoft,
    ml,
    reduction,
    reshaping,
    sequences,
    signal,
    windows,
)
