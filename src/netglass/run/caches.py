"""The sizes that a decoder's key-value cache ties together, though its inputs don't say so."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from netglass.model.graph import ValueInfo
from netglass.model.types import Dim, Type


def mask_lengths(inputs: Sequence[ValueInfo], types: Mapping[str, Type | None]) -> dict[str, int]:
    """For each mask whose last axis has a symbol to itself: the cached tokens plus the new ones.

    `types` has the inputs with all their sizes.
    """
    masks = [value for value in inputs if "mask" in value.name.lower()]
    others = [value for value in inputs if value not in masks and len(_shape(value.type)) > 1]
    caches = [value for value in others if re.search("past|cache", value.name.lower())]
    tokens = [value for value in others if value not in caches]
    if not caches or not tokens:
        return {}
    sizes = zip(_shape(caches[0].type)[1:], _shape(types.get(caches[0].name))[1:], strict=False)
    past = [size for declared, size in sizes if not isinstance(declared, int)]
    past = past or list(_shape(caches[0].type)[-2:-1])  # As in [batch, heads, past, width].
    new = _shape(types.get(tokens[0].name))[1]
    if len(past) != 1 or not isinstance(past[0], int) or not isinstance(new, int):
        return {}
    shared = {dim for value in others for dim in _shape(value.type)}
    last = (dim for value in masks for dim in _shape(value.type)[-1:])
    return {dim: past[0] + new for dim in last if isinstance(dim, str) and dim not in shared}


def _shape(declared: Type | None) -> Sequence[Dim]:
    return getattr(declared, "shape", None) or ()
