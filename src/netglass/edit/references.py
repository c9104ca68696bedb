"""Every place where a model mentions a value by name, and changing those names."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from netglass.build.names import Series
from netglass.edit.places import defined_names
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.graph import Body, Function, Graph, Node
from netglass.model.index import captures
from netglass.model.model import Model
from netglass.model.walk import subgraphs, walk, walk_body


def table_of(model: Model, node: Node) -> Attribute | None:
    """ESP-DL names a node's look-up table in an attribute, and not among its inputs."""
    found = node.attribute("lut") if model.format == "espdl" else None
    return found if found is not None and found.type is AttributeType.STRING else None


def table_name(table: Attribute) -> str:
    return str(table.value, "utf-8", "surrogateescape")


def training_graphs(model: Model) -> list[Graph]:
    """They see the values of the main graph, as its subgraphs do."""
    graphs = (
        each for info in model.training_info for each in (info.initialization, info.algorithm)
    )
    return [graph for graph in graphs if graph is not None]


def trained_names(model: Model) -> set[str]:
    """The values of the main graph that training reads or sets."""
    names = {name for graph in training_graphs(model) for name in captures(graph)}
    for info in model.training_info:
        names.update(info.initialization_binding, info.update_binding)
        names.update(info.update_binding.values())
    return names


def names_within(body: Body) -> Iterator[str]:
    """The values that a body and its subgraphs define."""
    return (name for visit in walk_body(body) for name in defined_names(visit.body))


def unused_names(model: Model) -> Series:
    """Gives out names that no value or node of the model has."""
    names = Series()
    for visit in walk(model, training=True):
        names.claimed.update(defined_names(visit.body), (node.name for node in visit.body.nodes))
    return names


def rename_values(model: Model, body: Body, names: Mapping[str, str]) -> None:
    """Change names wherever they mean the values that `body` knows by them."""
    inner = training_graphs(model) if body is model.graph else []
    for node in body.nodes:
        node.inputs = [names.get(name, name) for name in node.inputs]
        node.outputs = [names.get(name, name) for name in node.outputs]
        if node.attributes or node.device_configurations:
            _rename_in_settings(model, node, names)
            inner += (graph for _, _, graph in subgraphs(node))
    _rename_declared(body, names)
    for graph in inner:
        _rename_captured(model, graph, names)
    for info in model.training_info if body is model.graph else ():
        bound = info.initialization_binding.items()
        info.initialization_binding = {names.get(name, name): source for name, source in bound}
        bound = info.update_binding.items()
        info.update_binding = {names.get(name, name): names.get(to, to) for name, to in bound}


def _rename_in_settings(model: Model, node: Node, names: Mapping[str, str]) -> None:
    if (table := table_of(model, node)) and table_name(table) in names:
        table.value = names[table_name(table)].encode("utf-8", "surrogateescape")
    for configuration in node.device_configurations:
        for spec in configuration.sharding_specs:
            spec.tensor_name = names.get(spec.tensor_name, spec.tensor_name)


def _rename_declared(body: Body, names: Mapping[str, str]) -> None:
    for value in body.value_info:
        value.name = names.get(value.name, value.name)
    if isinstance(body, Function):
        body.inputs = [names.get(name, name) for name in body.inputs]
        body.outputs = [names.get(name, name) for name in body.outputs]
        return
    for value in (*body.inputs, *body.outputs):
        value.name = names.get(value.name, value.name)
    sparse = (each.values for each in body.sparse_initializers if each.values)
    for tensor in (*body.initializers, *sparse, *body.test_inputs, *body.test_outputs):
        tensor.name = names.get(tensor.name, tensor.name)
    for note in body.quantization_annotations:
        note.tensor_name = names.get(note.tensor_name, note.tensor_name)
        note.parameters = {key: names.get(name, name) for key, name in note.parameters.items()}


def _rename_captured(model: Model, graph: Graph, names: Mapping[str, str]) -> None:
    own = defined_names(graph)
    outer = {old: new for old, new in names.items() if old not in own}
    # A value of the subgraph's own must step aside, or it would hide the one of the new name.
    if hiding := [outer[old] for old in captures(graph) if outer.get(old) in own]:
        spare = unused_names(model)
        spare.claimed.update(names.values())
        outer |= {name: spare.fresh(name) for name in hiding}
    if outer:
        rename_values(model, graph, outer)


def forget_values(body: Body, names: set[str]) -> None:
    """Remove what a body says about values that it no longer has."""
    body.value_info = [value for value in body.value_info if value.name not in names]
    if isinstance(body, Graph):
        notes = body.quantization_annotations
        body.quantization_annotations = [each for each in notes if each.tensor_name not in names]
        body.test_outputs = [each for each in body.test_outputs if each.name not in names]


def remove_weights(graph: Graph, names: set[str]) -> None:
    """Remove initializers, and the inputs that stand for them."""
    graph.initializers = [each for each in graph.initializers if each.name not in names]
    graph.sparse_initializers = [w for w in graph.sparse_initializers if w.name not in names]
    graph.inputs = [value for value in graph.inputs if value.name not in names]
