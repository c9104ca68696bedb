"""Making a part of one graph the whole model."""

from __future__ import annotations

from collections.abc import Sequence

from netglass.edit.declarations import Inferred, described
from netglass.edit.draft import Draft
from netglass.edit.liveness import Unneeded
from netglass.edit.places import Place, node_label
from netglass.edit.references import forget_values, remove_weights, rename_values, unused_names
from netglass.errors import UsageError
from netglass.model.graph import Graph, ValueInfo
from netglass.model.index import output_names, reads
from netglass.model.types import TensorType
from netglass.text import plural, quoted

Named = tuple[Place, str]
"""A value: the graph that defines it, and its name there."""


def cut(draft: Draft, place: Place, inputs: Sequence[Named], outputs: Sequence[Named]) -> None:
    """Keep what leads from `inputs` to `outputs`, all of which `place` can see.

    Inputs of the graph that are needed besides stay inputs.
    """
    if place.in_function:
        raise UsageError(
            f"can't cut inside {place.chain[0].path}: a function's types depend on who calls it",
            help="cut around a node that calls it",
        )
    graph, inferred = draft.graph, Inferred(draft.model)
    count = len(place.body.nodes)
    inner_inputs = [
        (each, v.name) for each in place.chain[1:] for v in _graph(each).required_inputs
    ]
    starts, ends, others = (
        [
            (home, _declared(draft, inferred, home, name, role))
            for home, name in dict.fromkeys(named)
        ]
        for role, named in (("inputs", inputs), ("outputs", outputs), ("inputs", inner_inputs))
    )
    _flatten(draft, place, [*starts, *ends, *others])
    graph.inputs += (value for _, value in others)
    old_inputs, asked = [value.name for value in graph.required_inputs], _values(starts)
    _start_at(draft, asked)
    graph.outputs = _values(ends)
    if draft.model.training_info:
        draft.model.training_info = []
        draft.say("removed the training graphs")
    Unneeded(draft.model).remove()
    _require_gone(graph, place)
    _drop_unread_inputs(graph, asked)
    draft.drop_unused_data()
    _tidy(draft, old_inputs)
    whole = "" if place.outer else f" of {count:,}"
    draft.say(f"kept {len(graph.nodes):,}{whole} nodes and {plural(len(graph.weights), 'weight')}")
    for value in graph.required_inputs:
        _require_type(value)
        unasked = ", is needed too" if asked and value not in asked else ""
        draft.say(f"input {described(value)}{unasked}")
    for value in graph.outputs:
        draft.say(f"output {described(value)}")


def _graph(place: Place) -> Graph:
    assert isinstance(place.body, Graph)
    return place.body


def _values(declared: list[tuple[Place, ValueInfo]]) -> list[ValueInfo]:
    return [value for _, value in declared]


def _declared(draft: Draft, inferred: Inferred, home: Place, name: str, role: str) -> ValueInfo:
    """What is already an input or output of the model stays as it was declared."""
    present: list[ValueInfo] = getattr(draft.graph, role) if home.outer is None else []
    kept = next((value for value in present if value.name == name), None)
    return kept or inferred.declaration(home, name)


def _flatten(draft: Draft, place: Place, declared: list[tuple[Place, ValueInfo]]) -> None:
    """Move what each subgraph on the way to `place` has into the main graph."""
    graph = draft.graph
    for inner in place.chain[1:]:
        assert inner.outer is not None
        spare, body = unused_names(draft.model), _graph(inner)
        names = {name: spare.fresh(name) for name in inner.defined if inner.outer.home_of(name)}
        rename_values(draft.model, body, names)
        for value in (value for home, value in declared if home is inner):
            value.name = names.get(value.name, value.name)
        taken = {node.name for node in graph.nodes} - {""}
        for node in (each for each in body.nodes if each.name in taken):
            node.name = spare.fresh(node.name)
        at = next(at for at, node in enumerate(graph.nodes) if node is inner.holder)
        graph.nodes[at:at] = body.nodes
        weights = {weight.name for weight in body.weights}
        graph.inputs += (value for value in body.inputs if value.name in weights)
        graph.initializers += body.initializers
        graph.sparse_initializers += body.sparse_initializers
        graph.value_info += body.value_info


def _start_at(draft: Draft, inputs: list[ValueInfo]) -> None:
    graph, names = draft.graph, {value.name for value in inputs}
    remove_weights(graph, names)
    graph.inputs[:0] = inputs
    spare = unused_names(draft.model)
    for node in graph.nodes:
        # Such a node stays only if another of its outputs is needed.
        if not names.isdisjoint(node.outputs):
            node.outputs = [spare.fresh(name) if name in names else name for name in node.outputs]


def _require_gone(graph: Graph, place: Place) -> None:
    holders = {id(each.holder) for each in place.chain}
    if kept := next((node for node in graph.nodes if id(node) in holders), None):
        raise UsageError(
            f"can't cut both inside {node_label(kept)} and after it",
            help="bring the inner values out with --add-outputs, then cut",
        )


def _drop_unread_inputs(graph: Graph, asked: list[ValueInfo]) -> None:
    kept = {name for node in graph.nodes for name in reads(node)}
    kept.update(output_names(graph), (value.name for value in asked))
    unread = {value.name for value in graph.required_inputs} - kept
    graph.inputs = [value for value in graph.inputs if value.name not in unread]
    forget_values(graph, unread)


def _tidy(draft: Draft, old_inputs: list[str]) -> None:
    graph = draft.graph
    inputs = [value.name for value in graph.required_inputs]
    if not draft.is_espdl:  # Its runtime looks every value up in value_info.
        interface = {*inputs, *output_names(graph)}
        graph.value_info = [value for value in graph.value_info if value.name not in interface]
    graph.test_inputs = [tensor for tensor in graph.test_inputs if tensor.name in inputs]
    if not graph.test_outputs or not set(inputs) <= set(old_inputs):
        draft.drop_test_vectors()


def _require_type(value: ValueInfo) -> None:
    if value.type is None or (isinstance(value.type, TensorType) and not value.type.dtype):
        raise UsageError(
            f"the type of {quoted(value.name)} is neither declared nor can it be inferred",
            help="start at an earlier value, or declare it in the graph's value_info",
        )
