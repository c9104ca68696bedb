"""Making a part of one graph the whole model."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from netglass.edit.declarations import declaration, described
from netglass.edit.draft import Draft
from netglass.edit.lookup import FoundValue, node_label
from netglass.errors import UsageError
from netglass.graph.dialect import dialect_of
from netglass.graph.scope import Scope, output_names
from netglass.model.graph import Graph, Node, ValueInfo
from netglass.model.types import TensorType
from netglass.rewrite.dead_code import remove_dead_code
from netglass.text import plural, quoted


def cut(
    draft: Draft,
    scope: Scope,
    inputs: Sequence[FoundValue],
    outputs: Sequence[FoundValue],
    touch_up: Callable[[], None] = lambda: None,
) -> None:
    """Keep what leads from `inputs` to `outputs`, all of which `scope` can see.

    Inputs of the graph that are needed besides stay inputs. `touch_up` runs before the account.
    """
    if scope.function:
        raise UsageError(
            f"can't cut inside {scope.root.address}: a function's types depend on who calls it",
            help="cut around a node that calls it",
        )
    graph, count = draft.graph, len(scope.nodes)
    nested = [each for each in scope.outwards() if each.holder][::-1]
    holders = [each.holder.node for each in nested if each.holder]
    inner_inputs = [
        FoundValue(draft.editor.graph(each), name)
        for each in nested
        for name in each.inputs
        if name not in each.initializers
    ]
    starts, ends, others = (
        {value: _declared(draft, value, role) for value in values}
        for role, values in (("inputs", inputs), ("outputs", outputs), ("inputs", inner_inputs))
    )
    _flatten(draft, nested, holders, [*starts.items(), *ends.items(), *others.items()])
    graph.inputs += others.values()
    old_inputs, asked = [value.name for value in graph.required_inputs], list(starts.values())
    _start_at(draft, asked)
    graph.outputs = list(ends.values())
    if draft.model.training_info:
        draft.model.training_info = []
        draft.say("removed the training graphs")
    draft.commit()
    remove_dead_code(draft.editor)
    _require_gone(draft, holders)
    _drop_unread_inputs(draft, asked)
    touch_up()
    draft.commit()
    _tidy(draft, old_inputs)
    whole = "" if nested else f" of {count:,}"
    draft.say(f"kept {len(graph.nodes):,}{whole} nodes and {plural(len(graph.weights), 'weight')}")
    for value in graph.required_inputs:
        _require_type(value)
        unasked = ", is needed too" if asked and value not in asked else ""
        draft.say(f"input {described(value)}{unasked}")
    for value in graph.outputs:
        draft.say(f"output {described(value)}")


def _declared(draft: Draft, value: FoundValue, role: str) -> ValueInfo:
    """What is already an input or output of the model stays as it was declared."""
    scope = value.graph.scope
    present: list[ValueInfo] = getattr(draft.graph, role) if scope.is_main else []
    kept = next((each for each in present if each.name == value.name), None)
    return kept or declaration(draft.analysis, scope, value.name)


def _flatten(
    draft: Draft,
    nested: list[Scope],
    holders: list[Node],
    declared: list[tuple[FoundValue, ValueInfo]],
) -> None:
    """Move what each of the nested subgraphs has into the main graph."""
    graph, editor = draft.graph, draft.editor
    for inner in nested:
        names = editor.graph(inner).unshadow()
        for found, value in declared:
            if found.graph.scope is inner:
                value.name = names.get(value.name, value.name)
    for inner, holder in zip(nested, holders, strict=True):
        body = inner.body
        assert isinstance(body, Graph)
        taken = {node.name for node in graph.nodes} - {""}
        for node in (each for each in body.nodes if each.name in taken):
            node.name = editor.names.nodes.fresh(node.name)
        at = next(at for at, node in enumerate(graph.nodes) if node is holder)
        graph.nodes[at:at] = body.nodes
        graph.inputs += (value for value in body.inputs if value.name in inner.initializers)
        graph.initializers += body.initializers
        graph.sparse_initializers += body.sparse_initializers
        graph.value_info += body.value_info


def _start_at(draft: Draft, inputs: list[ValueInfo]) -> None:
    graph, names = draft.graph, {value.name for value in inputs}
    graph.initializers = [each for each in graph.initializers if each.name not in names]
    graph.sparse_initializers = [w for w in graph.sparse_initializers if w.name not in names]
    graph.inputs = [*inputs, *(value for value in graph.inputs if value.name not in names)]
    for node in graph.nodes:
        # Such a node stays only if another of its outputs is needed.
        if not names.isdisjoint(node.outputs):
            fresh = draft.editor.fresh_name
            node.outputs = [fresh(name) if name in names else name for name in node.outputs]


def _require_gone(draft: Draft, holders: list[Node]) -> None:
    if kept := next((node for node in holders if node in draft.editor.main), None):
        raise UsageError(
            f"can't cut both inside {node_label(kept)} and after it",
            help="bring the inner values out with --add-outputs, then cut",
        )


def _drop_unread_inputs(draft: Draft, asked: list[ValueInfo]) -> None:
    main, kept = draft.editor.main, {value.name for value in asked}
    for name in [each for each in main.scope.inputs if not main.is_used(each) and each not in kept]:
        if name in main.scope.initializers:
            main.discard_weight(name)
        else:
            main.discard_input(name)


def _tidy(draft: Draft, old_inputs: list[str]) -> None:
    graph = draft.graph
    inputs = [value.name for value in graph.required_inputs]
    if not dialect_of(draft.model).is_compiled:  # Its runtime looks every value up in value_info.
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
