"""Merging weights with equal bits."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from netglass.model.dtypes import DType
from netglass.model.graph import Graph
from netglass.model.tensor import Tensor
from netglass.rewrite.editor import Editor, Removed
from netglass.rewrite.graph_editor import GraphEditor
from netglass.wire.sources import blob_blocks

_FIRST_BYTES = 1024


class _Candidate(NamedTuple):
    graph: GraphEditor
    tensor: Tensor
    kind: Hashable
    """All but its values that must be equal for one weight to stand for another."""


def merge_equal_weights(editor: Editor) -> Removed:
    """Keep one of each set of equal initializers, in the graph that all of them can see."""
    groups, removed = _alike(_candidates(editor), lambda weight: weight.kind), Removed()
    for whole in (False, True):  # Most weights differ in their first bytes, so no more is read.
        key = partial(_digest, editor, whole=whole)
        groups = [each for group in groups for each in _alike(group, key)]
    scopes = editor.tree.walk() if groups else ()
    definitions = Counter(name for scope in scopes for name in scope.defined_names)
    for group in groups:
        kept, *others = sorted(group, key=lambda weight: weight.graph.scope.depth)
        for weight in others:
            removed.add_weight(weight.tensor)
        chains = [set(weight.graph.scope.outwards()) for weight in others]
        shared = (s for s in kept.graph.scope.outwards() if all(s in chain for chain in chains))
        home, name = editor.graph(next(shared)), kept.tensor.name
        is_hidden = definitions[name] > 1 and any(weight.graph is not home for weight in group)
        if home is not kept.graph or is_hidden:
            others.append(kept)
            name = home.add_constant(kept.tensor, name)
        for graph, tensor, _ in others:
            graph.replace_uses(tensor.name, name, sweep=False)
            graph.discard_weight(tensor.name)
    return removed


def _candidates(editor: Editor) -> Iterator[_Candidate]:
    """Not a weight whose name matters: an output, one that callers may set, or a trained one."""
    for graph in editor.graphs():
        scope = graph.scope
        if not isinstance(body := scope.body, Graph):
            continue
        annotated = {note.tensor_name for note in body.quantization_annotations}
        storage = editor.tree.dialect.storage_keys(body)
        # A function has no initializers of its own to gather those of its subgraphs in.
        reach = scope if scope.function or graph.mentions.lists_weights else scope.root
        for name in scope.initializers:
            tensor = graph.constant(name)
            if tensor and not (graph.is_output(name) or graph.is_input(name) or name in annotated):
                kind = reach, tensor.dtype, tensor.shape, tensor.exponents, storage.get(name)
                yield _Candidate(graph, tensor, kind)


def _alike(
    weights: Iterable[_Candidate], key: Callable[[_Candidate], Hashable]
) -> list[list[_Candidate]]:
    groups: dict[Hashable, list[_Candidate]] = {}
    for weight in weights:
        groups.setdefault(key(weight), []).append(weight)
    return [group for group in groups.values() if group[1:]]


def _digest(editor: Editor, weight: _Candidate, *, whole: bool) -> Hashable:
    from netglass.model.arrays import raw_blocks

    tensor = weight.tensor
    if tensor.dtype is DType.STRING:
        return tensor.strings
    if (id(tensor), whole) not in editor.digests:
        stored = tensor.external_span() if tensor.is_external else tensor.raw_data
        hashed = hashlib.sha256()
        for block in (
            raw_blocks(tensor) if whole or not stored else blob_blocks(stored, _FIRST_BYTES)
        ):
            hashed.update(block if whole else block[:_FIRST_BYTES])
            if not whole:
                break
        editor.digests[id(tensor), whole] = tensor, hashed.digest()
    return editor.digests[id(tensor), whole][1]
