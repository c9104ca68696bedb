"""Merging equal weights."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from netglass.edit.draft import Draft, Edit
from netglass.edit.liveness import weight_count
from netglass.edit.places import Place, places
from netglass.edit.references import (
    forget_values,
    remove_weights,
    rename_values,
    trained_names,
    unused_names,
)
from netglass.formats.espdl.layouts import laid_out_weights
from netglass.model.dtypes import DType
from netglass.model.graph import Graph
from netglass.model.index import output_names
from netglass.model.tensor import Tensor
from netglass.operators.versions import FIRST_IR_WITH_DEFAULTS


class _Weight(NamedTuple):
    place: Place
    tensor: Tensor
    kind: Hashable
    """All but its values that must be equal for one weight to stand for another."""


@dataclass(frozen=True)
class MergeWeights(Edit):
    """Keep one of each set of initializers with equal bits, in the graph that all can see."""

    def run(self, draft: Draft) -> None:
        everywhere = places(draft.model)
        groups = _alike(_mergeable(draft, everywhere), lambda weight: weight.kind)
        for blocks in (1, None):  # Most weights differ in their first block, so no more is read.
            groups = [each for group in groups for each in _alike(group, _digester(blocks))]
        spare, dropped = unused_names(draft.model), list[Tensor]()
        definitions = Counter(name for place in everywhere for name in place.defined)
        merged: dict[Place, dict[str, str]] = {}
        for group in groups:
            kept, *others = sorted(group, key=lambda weight: len(weight.place.chain))
            dropped += (weight.tensor for weight in others)
            name = kept.tensor.name
            chains = zip(*(weight.place.chain for weight in group), strict=False)
            home = [step[0] for step in chains if len(set(step)) == 1][-1]
            is_hidden = definitions[name] > 1 and any(w.place is not home for w in group)
            if home is not kept.place or is_hidden:
                assert isinstance(home.body, Graph)
                others.append(kept)
                name = spare.fresh(name)
                home.body.initializers.append(replace(kept.tensor, name=name))
            for weight in others:
                merged.setdefault(weight.place, {})[weight.tensor.name] = name
        _redirect(draft, merged)
        if dropped:
            draft.drop_unused_data()
            draft.say(f"removed {weight_count(dropped)} that others duplicate")


def _redirect(draft: Draft, merged: dict[Place, dict[str, str]]) -> None:
    for place, names in merged.items():
        assert isinstance(place.body, Graph)
        remove_weights(place.body, set(names))
        forget_values(place.body, set(names))
        rename_values(draft.model, place.body, names)


def _mergeable(draft: Draft, everywhere: list[Place]) -> Iterator[_Weight]:
    """Not a weight whose name matters: an output, one that callers may set, or a trained one."""
    model, trained = draft.model, trained_names(draft.model)
    has_defaults = model.ir_version >= FIRST_IR_WITH_DEFAULTS
    for place in everywhere:
        if not isinstance(graph := place.body, Graph):
            continue
        pinned = {*trained, *output_names(graph)}
        pinned.update(value.name for value in graph.inputs if has_defaults or place.outer)
        pinned.update(note.tensor_name for note in graph.quantization_annotations)
        layouts = {id(w): layout for w, layout in laid_out_weights(graph) if draft.is_espdl}
        # A function has no initializers of its own to gather those of its subgraphs in.
        reach = everywhere[0] if has_defaults and not place.in_function else place
        for tensor in graph.initializers:
            if tensor.name not in pinned and tensor.segment is None:
                storage = layouts.get(id(tensor)), tensor.doc_string if draft.is_espdl else ""
                kind = reach, tensor.dtype, tensor.shape, tensor.exponents, storage
                yield _Weight(place, tensor, kind)


def _alike(weights: Iterable[_Weight], key: Callable[[_Weight], Hashable]) -> list[list[_Weight]]:
    groups: dict[Hashable, list[_Weight]] = {}
    for weight in weights:
        groups.setdefault(key(weight), []).append(weight)
    return [group for group in groups.values() if group[1:]]


def _digester(blocks: int | None) -> Callable[[_Weight], Hashable]:
    from netglass.model.arrays import raw_blocks

    def digest(weight: _Weight) -> Hashable:
        if weight.tensor.dtype is DType.STRING:
            return weight.tensor.strings
        hashed = hashlib.sha256()
        for block in islice(raw_blocks(weight.tensor), blocks):
            hashed.update(block)
        return hashed.digest()

    return digest
