"""Merging weights with equal bits."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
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


def merge_equal_weights(editor: Editor) -> Removed:
    """Keep one of each set of equal initializers, in the graph that all of them can see."""
    groups, removed = _alike(_candidates(editor)), Removed()
    for whole in (False, True):  # Most weights differ in their first bytes, so no more is read.
        groups = [each for group in groups for each in _split(editor, group, whole=whole)]
    is_nested = any(weight.graph.scope.parent for group in groups for weight in group)
    scopes = editor.tree.walk() if is_nested else ()
    definitions = Counter(name for scope in scopes for name in scope.defined_names)
    for group in groups:
        kept, *others = sorted(group, key=lambda weight: weight.graph.scope.depth)
        for weight in others:
            removed.add_weight(weight.tensor)
        chains = [set(graph.scope.outwards()) for graph in {weight.graph for weight in others}]
        shared = (s for s in kept.graph.scope.outwards() if all(s in chain for chain in chains))
        home, name = editor.graph(next(shared)), kept.tensor.name
        is_hidden = definitions[name] > 1 and any(weight.graph is not home for weight in group)
        if home is not kept.graph or is_hidden:
            others.append(kept)
            name = home.add_constant(kept.tensor, name)
        for graph, tensor in others:
            graph.replace_uses(tensor.name, name, sweep=False)
            graph.discard_weight(tensor.name)
    return removed


def _candidates(editor: Editor) -> Iterator[tuple[Hashable, _Candidate]]:
    """Each with all but its values that must be equal for one weight to stand for another.

    Not a weight whose name matters: an output, one that callers may set, or a trained one.
    """
    for graph in editor.graphs():
        scope = graph.scope
        if not isinstance(body := scope.body, Graph):
            continue
        named = {note.tensor_name for note in body.quantization_annotations}
        named.update(scope.outputs, filter(graph.is_input, scope.inputs))
        storage = editor.tree.dialect.storage_keys(body)
        # A function has no initializers of its own to gather those of its subgraphs in.
        reach = scope if scope.function or graph.mentions.lists_weights else scope.root
        for name in scope.initializers:
            if name not in named and (tensor := graph.constant(name)):
                kind = reach, tensor.dtype, tensor.shape, tensor.exponents, storage.get(name)
                yield kind, _Candidate(graph, tensor)


def _alike(weights: Iterable[tuple[Hashable, _Candidate]]) -> list[list[_Candidate]]:
    groups: defaultdict[Hashable, list[_Candidate]] = defaultdict(list)
    for key, weight in weights:
        groups[key].append(weight)
    return [group for group in groups.values() if len(group) > 1]


def _split(editor: Editor, group: list[_Candidate], *, whole: bool) -> list[list[_Candidate]]:
    if group[0].tensor.dtype is not DType.STRING and group[0].tensor.nbytes > _FIRST_BYTES:
        return _alike((_digest(editor, each.tensor, whole=whole), each) for each in group)
    return _alike((_content(each.tensor), each) for each in group) if whole else [group]


def _content(tensor: Tensor) -> Hashable:
    if tensor.dtype is DType.STRING:
        return tensor.strings
    is_at_hand = type(tensor.raw_data) is bytes and not tensor.is_external
    return tensor.raw_data if is_at_hand else tensor.tobytes()


def _digest(editor: Editor, tensor: Tensor, *, whole: bool) -> Hashable:
    from netglass.model.arrays import raw_blocks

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
